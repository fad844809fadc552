"""The server: the HTTP API, the pages, and the work that it does between requests."""
