"""Data checks. The only importer of Great Expectations."""
