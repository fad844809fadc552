"""Driving Chromium: processes, contexts, steps and the two clocks."""
