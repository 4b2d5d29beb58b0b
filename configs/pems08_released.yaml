# The authors' own training recipe for PeMSD8. pems08.yaml trains the same network much sooner.
data:
  class_path: datamodules.pems.PeMSDataModule
  init_args:
    name: pems08
    batch_size: 8
    topology:
      threshold: 0.3
model:
  network: zgcnet
  averaging: 0
  optimiser:
    name: adam
    learning_rate: 0.003
    schedule: steps
    milestones: [110, 120, 130, 135, 140, 145, 150, 155, 160]
    cut: 0.3
trainer:
  max_epochs: 300
patience: 100
