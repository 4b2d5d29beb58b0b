"""Weights & Biases: online for a user who is logged in, and otherwise offline, with no prompt."""

import os
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import WandbLogger
from lightning.pytorch.utilities import rank_zero_only

from zgc_lightning import files
from zgc_lightning.runs import Run


def is_online() -> bool:
    """Whether there are credentials, and `WANDB_MODE` allows their use."""
    import wandb
    from wandb.sdk.lib import wbauth

    settings = wandb.Settings()
    settings.update_from_system_settings()
    settings.update_from_env_vars(dict(os.environ))
    return settings.mode in ("online", "shared") and bool(
        settings.api_key or settings.identity_token_file or wbauth.read_netrc_auth(host=settings.base_url)
    )


class RunLogger(WandbLogger):
    """Keeps its id in the run folder, so that later commands continue the same W&B run."""

    def __init__(self, run: Run, **options: Any) -> None:
        self.id_file = run.folder / "wandb_id.txt"
        known = self.id_file.read_text().strip() if self.id_file.is_file() else os.environ.get("WANDB_RUN_ID")
        super().__init__(run.folder.name, run.folder, id=known or run.folder.name, **options)
        del self._wandb_init["anonymous"]  # W&B warns about it, whatever its value

    @rank_zero_only
    def remember(self) -> None:
        """Write the id down."""
        files.write_text(self.id_file, f"{self.version}\n")


def logger(run: Run, config: dict[str, Any] | None = None) -> RunLogger:
    """The logger of a run."""
    import wandb

    online = is_online()
    disabled = os.environ.get("WANDB_MODE") == "disabled"
    return RunLogger(
        run,
        project=os.environ.get("WANDB_PROJECT", "zgc"),
        config=config,
        mode="online" if online else "disabled" if disabled else "offline",
        resume="allow" if online else None,
        settings=wandb.Settings(silent=not online, console="off", git_root=str(Path.cwd())),
    )
