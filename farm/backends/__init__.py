"""Where state lives: job records in Redis, the Celery queue and the object store."""
