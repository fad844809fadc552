"""What producers can do with a farm. The CLI, the client and the API are shells over these."""
