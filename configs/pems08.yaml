# The published Z-GCNET on PeMSD8, with a recipe that needs 4 epochs instead of 300.
data:
  class_path: datamodules.pems.PeMSDataModule
  init_args:
    name: pems08
    batch_size: 16
    topology:
      threshold: 0.3
model:
  network: zgcnet
  options:
    init: scaled
  optimiser:
    name: muon
    learning_rate: 0.012
    weight_decay: 0.05
    schedule: linear
trainer:
  max_epochs: 4
