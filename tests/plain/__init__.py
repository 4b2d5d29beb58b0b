"""The networks written straight from their equations, as the reference for tests and benchmarks.

Each takes only a network's weights by name, the data's sizes and the options. None imports zgc.
"""
