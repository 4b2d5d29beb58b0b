# The published Z-GCNET on PeMSD4, with the recipe of pems08.yaml.
data:
  class_path: datamodules.pems.PeMSDataModule
  init_args:
    name: pems04
    batch_size: 16
    topology:
      threshold: 0.5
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
