# Your own readings, with the default network:
#   zgc fit --config configs/table.yaml --data.readings readings.csv [--data.graph edges.csv]
data:
  class_path: datamodules.table.TableDataModule
  init_args:
    window: null
    horizon: 12
    overlap: true
model:
  network: mixture
  averaging: 0
  adaptive: true
  optimiser:
    name: muon
    learning_rate: 0.012
    weight_decay: 0.3
    schedule: linear
trainer:
  max_epochs: 2
