"""Users' own files and DataFrames: readings and graphs in, forecasts out."""
