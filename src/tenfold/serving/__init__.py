"""Using a stored model: in memory, on a file, on a schedule, or exported."""
