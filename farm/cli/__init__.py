"""The `farm` command: a thin shell over `Client`.

A command's module imports only Click at the top, and the rest in the command's body, so that
`farm --help` and every command start fast.
"""
