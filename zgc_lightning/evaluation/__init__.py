"""Scores, backtests, anomalies, gaps, and what each input is worth."""
