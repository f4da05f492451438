"""What each stage computes, and the key under which it is reused. It knows nothing of Prefect."""
