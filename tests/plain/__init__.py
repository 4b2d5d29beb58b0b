"""The networks written straight from their equations, as the reference for tests and benchmarks."""
