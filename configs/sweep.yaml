# A W&B sweep, not a config for `zgc fit`:
#   wandb sweep configs/sweep.yaml
#   wandb agent SWEEP_ID
command: ["${interpreter}", "-m", "zgc_lightning", "fit", "--config=configs/demo.yaml", "${args}"]
method: bayes
run_cap: 20
metric:
  name: val_mae
  goal: minimize
parameters:
  model.optimiser.learning_rate:
    distribution: log_uniform_values
    min: 0.001
    max: 0.02
  model.options.hidden_size:
    values: [16, 32, 64]
  data.topology.threshold:
    values: [0.1, 0.3, 0.5]
