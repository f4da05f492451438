"""The order of the stages, as ordinary Prefect flows."""
