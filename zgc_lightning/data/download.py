"""Pinned downloads."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import environ
from pathlib import Path
from typing import Any

from tqdm import tqdm

from zgc_lightning.errors import ZgcError

RETRIES = 5  # after pauses of 1, 2, 3, ... seconds


@dataclass(frozen=True)
class Remote:
    """A file in a GitHub repository.

    Args:
        address: `OWNER/REPOSITORY/COMMIT/PATH`.
        blob: Its git blob id. It may be None where a whole folder is checked together.
    """

    address: str
    blob: str | None

    @property
    def url(self) -> str:
        """Where it is fetched. `ZGC_MIRROR` names another server with the same paths."""
        return f"{environ.get('ZGC_MIRROR', 'https://raw.githubusercontent.com').rstrip('/')}/{self.address}"


class _Hopeless(Exception):
    """A failure that another try would not mend."""


def blob_id(content: bytes) -> str:
    """The hash that git gives a file."""
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def fetch(remote: Remote, target: Path, progress: bool = True) -> None:
    """Download a file, unless it is there. A busy server and a broken transfer get more tries."""
    if target.exists():
        return
    import pooch
    import requests

    def download(url: str, partial: str, _: Any) -> None:
        try:
            pooch.HTTPDownloader(progressbar=progress, chunk_size=2**16)(url, partial, None)
        except requests.RequestException as error:
            status = error.response.status_code if error.response is not None else None
            if isinstance(error, requests.ConnectionError) or (status and status < 500 and status != 429):
                raise _Hopeless(status or "no connection") from None
            raise
        if remote.blob not in (None, blob_id(Path(partial).read_bytes())):
            raise _Hopeless("its checksum is wrong")

    pooch.get_logger().setLevel("WARNING")
    source = pooch.Pooch(
        target.parent, "", {target.name: None}, {target.name: remote.url}, retry_if_failed=RETRIES
    )
    try:
        source.fetch(target.name, downloader=download)
    except (_Hopeless, requests.RequestException) as error:
        raise _failure(remote, target, str(error)) from None


def fetch_all(remotes: dict[Path, Remote], checksum: str) -> None:
    """Download the missing ones of many small files, and keep each as it comes.

    `checksum` is the blob id of all their blob ids, and is checked when the last has come.
    """
    if not (missing := [target for target in remotes if not target.exists()]):
        return
    fetch(remotes[missing[0]], missing[0], progress=False)  # fail at once if offline
    with ThreadPoolExecutor(4) as pool:
        list(
            tqdm(
                pool.map(lambda target: fetch(remotes[target], target, False), missing),
                missing[0].parent.name,
                len(missing),
                unit="file",
            )
        )
    if blob_id("".join(blob_id(target.read_bytes()) for target in remotes).encode()) != checksum:
        for target in missing:
            target.unlink()
        raise ZgcError(
            f"The checksum of the files in {missing[0].parent} is wrong. Delete that folder, and try again."
        )


def _failure(remote: Remote, target: Path, reason: str) -> ZgcError:
    return ZgcError(
        f"Could not download {remote.url} ({reason}). Get the file yourself and put it at {target}."
    )
