"""The slot's side of a browser session."""
