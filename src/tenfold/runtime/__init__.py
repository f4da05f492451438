"""Where flows run: the project's Prefect server, task runners and schedules."""
