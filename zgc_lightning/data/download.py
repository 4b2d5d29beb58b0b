"""Pinned downloads."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.client import HTTPException
from os import environ
from pathlib import Path
from urllib.request import urlopen

from tqdm import tqdm

from zgc_lightning import files, limits
from zgc_lightning.errors import ZgcError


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


def blob_id(content: bytes) -> str:
    """The hash that git gives a file."""
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def fetch(remote: Remote, target: Path) -> None:
    """Download a file, unless one is already in its place."""
    if not target.exists():
        _store({target: _get(remote, target, progress=True)})


def fetch_all(remotes: dict[Path, Remote], checksum: str) -> None:
    """Download the missing ones of many small files. `checksum` is the blob id of all their blob ids."""
    missing = [target for target in remotes if not target.exists()]
    if not missing:
        return
    contents = {missing[0]: _get(remotes[missing[0]], missing[0])}  # fail at once if offline
    rest = [target for target in remotes if target not in contents]
    with ThreadPoolExecutor(8) as pool:
        fetched = pool.map(lambda target: _get(remotes[target], target), rest)
        contents.update(zip(rest, tqdm(fetched, missing[0].parent.name, len(rest), unit="file"), strict=True))
    if blob_id("".join(blob_id(contents[target]) for target in remotes).encode()) != checksum:
        raise _failure(remotes[missing[0]], missing[0], "the checksum of its folder is wrong")
    _store({target: contents[target] for target in missing})


def _get(remote: Remote, target: Path, progress: bool = False) -> bytes:
    content = bytearray()
    try:
        with (
            urlopen(remote.url, timeout=30) as response,
            tqdm(
                desc=target.name, total=response.length, unit="B", unit_scale=True, disable=not progress
            ) as bar,
        ):
            while block := response.read(2**20):
                content += block
                bar.update(len(block))
                limits.require_at_most(len(content), 2**30, "bytes", "The server sent the wrong file.")
    except (OSError, HTTPException) as error:
        raise _failure(remote, target, str(error)) from None
    if remote.blob not in (None, blob_id(bytes(content))):
        raise _failure(remote, target, "its checksum is wrong")
    return bytes(content)


def _store(contents: dict[Path, bytes]) -> None:
    for target, content in contents.items():
        with files.atomic(target) as file:
            file.write(content)


def _failure(remote: Remote, target: Path, reason: str) -> ZgcError:
    return ZgcError(
        f"Could not download {remote.url} ({reason}). Get the file yourself and put it at {target}."
    )
