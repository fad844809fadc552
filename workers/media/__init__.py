"""Turning frames into files, and comparing them."""
