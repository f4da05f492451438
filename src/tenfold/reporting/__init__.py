"""Stored tables to pages and text."""
