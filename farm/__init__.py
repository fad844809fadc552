"""What a job is, where state lives, and the producers."""
