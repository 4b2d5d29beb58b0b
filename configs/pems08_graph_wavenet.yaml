# Graph WaveNet on PeMSD8, at its published sizes.
data:
  class_path: datamodules.pems.PeMSDataModule
  init_args:
    name: pems08
    batch_size: 16
model:
  network: graph_wavenet
  optimiser:
    name: muon
    learning_rate: 0.01
    weight_decay: 0.01
    decay_embeddings: false
    schedule: linear
trainer:
  max_epochs: 13
