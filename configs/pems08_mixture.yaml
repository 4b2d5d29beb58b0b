# The default network on PeMSD8, trained for longer.
data:
  class_path: datamodules.pems.PeMSDataModule
  init_args:
    name: pems08
    batch_size: 64
model:
  network: mixture
  averaging: 0
  optimiser:
    name: muon
    learning_rate: 0.012
    weight_decay: 0.1
    schedule: linear
trainer:
  max_epochs: 24
