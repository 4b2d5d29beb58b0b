#!/bin/sh
# Set up, then fit and test Z-GCNET on a simulated road network.
set -eu
cd "$(dirname "$0")/.."
scripts/setup.sh
.venv/bin/zgc fit --config configs/demo.yaml
.venv/bin/zgc test --ckpt_path best
