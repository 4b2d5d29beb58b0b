"""One plugin for each data source, registered under the entry point group `zgc.datamodules`."""
