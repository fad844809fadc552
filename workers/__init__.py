"""Execution: browsers, encoders and the Celery tasks that drive them. No public API."""
