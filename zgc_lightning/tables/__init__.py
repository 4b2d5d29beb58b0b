"""Users' own CSV and Parquet files: readings and graphs in, forecasts out."""
