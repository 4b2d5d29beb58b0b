# Z-GCNET on a small SIMULATED road network. It needs no download and no login.
data:
  class_path: datamodules.demo.DemoDataModule
  init_args:
    batch_size: 32
model:
  network: zgcnet
  options:
    hidden_size: 32
    init: scaled
  optimiser:
    name: muon
    learning_rate: 0.01
trainer:
  max_epochs: 12
