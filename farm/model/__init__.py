"""Types and their validation. Nothing here does I/O."""
