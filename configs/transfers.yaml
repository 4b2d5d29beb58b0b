# Daily token networks from a raw transfer list:
#   zgc fit --config configs/transfers.yaml --data.transfers transfers.txt [--data.prices prices.csv]
data:
  class_path: datamodules.transfers.TransferDataModule
  init_args:
    batch_size: 8
    topology:
      dimensions: [0]
model:
  network: zgcnet
  adaptive: true
  options:
    hidden_size: 16
    supports: 3
  optimiser:
    name: adam
    learning_rate: 0.001
    schedule: steps
trainer:
  max_epochs: 100
patience: 10
