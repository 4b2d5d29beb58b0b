# The next 7 closing prices of Decentraland, with the paper's network for tokens under a graph-level readout.
data:
  class_path: datamodules.tokens.TokenDataModule
  init_args:
    name: decentraland
    batch_size: 8
    topology:
      dimensions: [0]
model:
  network: zgcnet
  adaptive: true
  options:
    hidden_size: 16
    supports: 3
  optimiser:
    name: adam
    learning_rate: 0.001
    schedule: steps
trainer:
  max_epochs: 100
patience: 10
