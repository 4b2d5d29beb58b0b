"""Timings of zgc and its peers, side by side. Run `python -m benchmarks` in the checkout."""
