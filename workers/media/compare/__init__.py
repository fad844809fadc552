"""Holding takes against a baseline. Wherever there is a list of takes, the baseline comes first."""
