"""The `zgc` command and its run folders."""
