# The next 24 hours of PeMSD8, with the network of pems08_plus.yaml.
data:
  class_path: datamodules.pems.PeMSDataModule
  init_args:
    name: pems08
    horizon: 288
    batch_size: 16
    topology:
      threshold: 0.3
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
  max_epochs: 3
  limit_train_batches: 250
