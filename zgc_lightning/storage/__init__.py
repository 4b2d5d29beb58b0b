"""Run folders and checkpoints, of this format and of earlier ones."""
