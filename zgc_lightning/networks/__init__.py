"""Plain `nn.Module`s that map `Inputs` to `(batch, horizon, nodes, targets)`."""
