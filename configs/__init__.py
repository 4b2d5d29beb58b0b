"""The shipped configs, installed as `zgc_lightning.configs`."""
