"""Estimators over compiled kernels. No files, no Prefect."""
