# Your own readings, with the network and the recipe of pems08_plus.yaml:
#   zgc fit --config configs/table.yaml --data.readings readings.csv [--data.graph edges.csv]
data:
  class_path: datamodules.table.TableDataModule
  init_args:
    window: 12
    horizon: 12
    batch_size: 16
model:
  network: zgcnet
  options:
    init: scaled
    layers: 1
    hidden_size: 8
    head_blocks: 3
    history: true
    dropout: 0.1
  optimiser:
    name: muon
    learning_rate: 0.008
    weight_decay: 0.25
    schedule: linear
trainer:
  max_epochs: 6
