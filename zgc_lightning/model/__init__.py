"""The fitted model: a network with its scalers, bounds and calibration. No Lightning."""
