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
    assert not Path("new").exists()


def test_a_folder_is_checked_as_a_whole(mirror):
    remotes = {Path("new", name): Remote(name, None) for name in "abc"}
    for name in "abc":
        (mirror / name).write_text("hello\n")
    with pytest.raises(ZgcError, match="checksum"):
        fetch_all(remotes, HELLO)
    assert not Path("new").exists()
    fetch_all(remotes, blob_id(3 * HELLO.encode()))
    assert [path.read_text() for path in remotes] == ["hello\n"] * 3
