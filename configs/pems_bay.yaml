# The published Z-GCNET on PEMS-BAY, with the recipe of pems08.yaml.
# The usual scores at 15, 30 and 60 minutes are steps 3, 6 and 12 of the test table.
data:
  class_path: datamodules.speeds.SpeedDataModule
  init_args:
    name: pems-bay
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
