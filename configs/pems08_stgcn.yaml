# STGCN on PeMSD8, with blocks of (64, 16, 64) channels and a direct 12-step head.
data:
  class_path: datamodules.pems.PeMSDataModule
  init_args:
    name: pems08
    batch_size: 16
model:
  network: stgcn
  options:
    dropout: 0.1
  optimiser:
    name: muon
    learning_rate: 0.01
    weight_decay: 0.1
    schedule: linear
trainer:
  max_epochs: 6
