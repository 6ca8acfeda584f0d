"""Timings and scores. Each module runs as `python -m benchmarks.NAME`."""
