# The improved Z-GCNET of pems08_plus.yaml without history: it sees the last hour and the calendar.
data:
  class_path: datamodules.pems.PeMSDataModule
  init_args:
    name: pems08
    batch_size: 16
    topology:
      threshold: 0.3
      hops: 1
model:
  network: zgcnet
  options:
    init: scaled
    layers: 1
    hidden_size: 8
    head_blocks: 3
    harmonics: 48
    dropout: 0.3
  optimiser:
    name: muon
    learning_rate: 0.008
    weight_decay: 0.25
    schedule: linear
trainer:
  max_epochs: 14
