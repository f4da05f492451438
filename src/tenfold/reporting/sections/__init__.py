"""The sections of a run's page. Each module turns stored tables into `blocks(run)`."""
