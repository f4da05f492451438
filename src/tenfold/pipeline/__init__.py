"""The life of a run: its lock, record, result, pages and alert."""
