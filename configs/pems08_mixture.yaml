# The default network on PeMSD8, wider and trained for longer.
data:
  class_path: datamodules.pems.PeMSDataModule
  init_args:
    name: pems08
    batch_size: 64
model:
  network: mixture
  options:
    hidden_size: 256
    dropout: 0.1
  averaging: 0
  optimiser:
    name: muon
    learning_rate: 0.006
    weight_decay: 0.1
    schedule: linear
trainer:
  max_epochs: 40
