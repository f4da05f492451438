"""What `tenfold serve` does: one deployment for each schedule, and a process for each run."""
