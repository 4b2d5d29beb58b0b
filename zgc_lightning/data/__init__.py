"""Series, graphs, splits and downloads."""
