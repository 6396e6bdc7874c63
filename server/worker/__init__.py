"""What Celery runs: the live engine, and the slower jobs."""
