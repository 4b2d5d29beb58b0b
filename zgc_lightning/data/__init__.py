"""From a `GraphSeries` to batches of windows."""
