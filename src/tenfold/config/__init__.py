"""The project and its settings. Light to import."""
