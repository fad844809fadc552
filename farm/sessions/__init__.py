"""The caller's side of a browser session."""
