"""A private farm on this machine: Redis on a unix socket and real workers, run by a keeper process.

Whoever uses it holds a connection to the keeper. The kernel closes that however its owner ends, so the
farm stops with its last user, even after SIGKILL.
"""
