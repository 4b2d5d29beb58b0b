# Daily cases in England's regions, on mobility graphs that change every day, with the default network.
data:
  class_path: datamodules.england_covid.EnglandCovidDataModule
  init_args:
    window: 7
    horizon: 3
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
