"""Where data lives: files, folders of parts, object stores and databases, behind one interface."""
