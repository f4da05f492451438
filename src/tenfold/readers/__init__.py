"""Users' files to typed tables, one module a format."""
