"""`python -m zgc_lightning` is the `zgc` command, which is how `torchrun` starts it."""

from zgc_lightning.cli.main import main

main()
