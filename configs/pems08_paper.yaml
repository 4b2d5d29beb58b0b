# Z-GCNET on PeMSD8 as the paper writes it, wherever the paper and its code differ.
data:
  class_path: datamodules.pems.PeMSDataModule
  init_args:
    name: pems08
    batch_size: 16
    topology:
      threshold: 0.3
      edge_rule: paper
      convention: paper
      image: paper
model:
  network: zgcnet
  scaling: minmax
  options:
    init: scaled
    temporal_powers: true
    gru: paper
  optimiser:
    name: muon
    learning_rate: 0.012
    weight_decay: 0.05
    schedule: linear
trainer:
  max_epochs: 4
