"""Clips per minute, beside other recorders: python -m benchmarks.throughput --help"""
