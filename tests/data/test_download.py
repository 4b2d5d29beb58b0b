from http.server import SimpleHTTPRequestHandler as Handler
from pathlib import Path

import pytest

from zgc_lightning import ZgcError
from zgc_lightning.data.download import Remote, blob_id, fetch, fetch_all

HELLO = "ce013625030ba8dba906f756967f9e9ca394464a"  # `echo hello | git hash-object --stdin`


def test_fetches_once(mirror):
    (mirror / "a").write_text("hello\n")
    fetch(Remote("a", HELLO), Path("new/a"))
    (mirror / "a").unlink()
    fetch(Remote("a", HELLO), Path("new/a"))
    assert Path("new/a").read_text() == "hello\n"


@pytest.mark.parametrize(("name", "reason"), [("a", "checksum"), ("absent", "404")])
def test_a_failure_says_where_to_put_the_file_and_leaves_nothing(mirror, name, reason):
    (mirror / "a").write_text("hell")
    with pytest.raises(ZgcError, match=f"{name} .*{reason}.*put it at new/a"):
        fetch(Remote(name, HELLO), Path("new/a"))
    assert not list(Path().glob("new/*"))


def test_a_folder_is_checked_as_a_whole(mirror):
    remotes = {Path("new", name): Remote(name, None) for name in "abc"}
    for name in "abc":
        (mirror / name).write_text("hello\n")
    with pytest.raises(ZgcError, match="checksum"):
        fetch_all(remotes, HELLO)
    assert not list(Path().glob("new/*"))
    fetch_all(remotes, blob_id(3 * HELLO.encode()))
    assert [path.read_text() for path in remotes] == ["hello\n"] * 3


def test_finished_files_are_kept_and_a_busy_server_gets_another_try(mirror, monkeypatch):
    remotes, serve, busy = {Path("new", name): Remote(name, None) for name in "abc"}, Handler.do_GET, ["/b"]
    monkeypatch.setattr(
        Handler,
        "do_GET",
        lambda self: self.send_error(429) if self.path in busy and busy.pop() else serve(self),
    )
    for name in "ab":
        (mirror / name).write_text("hello\n")
    with pytest.raises(ZgcError, match="404"):
        fetch_all(remotes, blob_id(3 * HELLO.encode()))
    assert (busy, sorted(path.name for path in Path("new").iterdir())) == ([], ["a", "b"])
    (mirror / "a").rename(mirror / "c")
    fetch_all(remotes, blob_id(3 * HELLO.encode()))
    assert Path("new/c").read_text() == "hello\n"
