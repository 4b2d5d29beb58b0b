# Raw Caltrans PeMS exports, with the network of pems08_plus.yaml:
#   zgc fit --config configs/caltrans.yaml --data.readings 'd04_text_station_5min_*' \
#     --data.metadata d04_text_meta_2024_01_01.txt
data:
  class_path: datamodules.caltrans.CaltransDataModule
  init_args:
    batch_size: 16
model:
  network: zgcnet
  adaptive: true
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
