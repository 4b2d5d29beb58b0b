"""From settings to a fitted model, on Lightning."""
