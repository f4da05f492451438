"""What each stage does and when it is reused, without Prefect."""
