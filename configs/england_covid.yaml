# Daily cases in England's regions, on mobility graphs that change every day.
data:
  class_path: datamodules.england_covid.EnglandCovidDataModule
  init_args:
    window: 7
    horizon: 3
    batch_size: 4
    topology:
      dimensions: [0, 1]
model:
  network: zgcnet
  options:
    init: scaled
    layers: 1
    hidden_size: 8
    head_blocks: 3
    dropout: 0.1
  optimiser:
    name: muon
    learning_rate: 0.008
    weight_decay: 0.25
    schedule: linear
trainer:
  max_epochs: 20
