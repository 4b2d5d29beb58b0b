"""What the forecaster is made of: scaling, scores, intervals, optimisers and checkpoints."""
