"""Text in the encodings that people save, and files that keep their permissions."""

import os
import struct
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doalg.disk import decoded, read_text, write_text
from doalg.errors import FileError

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_any_text_in_unicode_comes_back(text):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert decoded(text.encode(encoding), "file") == text


@pytest.mark.parametrize("word", ["café", "Größe", "é", "€", "×", "“São”", "Œ"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("before", [0, 50_000])
def test_one_accent_decides_wherever_it_stands(tmp_path, word, encoding, before):
    (path := tmp_path / "graph.txt").write_bytes(("A -> B\r\n" * before + word).encode(encoding))
    assert read_text(path) == "A -> B\n" * before + word


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0", b"X -> \x81\x8d", "X -> Y".encode("utf-16-le")])
def test_what_is_not_text_is_refused(data):
    with pytest.raises(FileError, match="is not text"):
        decoded(data, "file")


@posix
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o755, 0o400])
def test_a_file_keeps_its_mode_and_its_draft_is_never_wider(tmp_path, monkeypatch, mode):
    (path := tmp_path / "out.txt").touch()
    path.chmod(mode)
    drafts, chmod = [], os.chmod
    monkeypatch.setattr(os, "chmod", lambda name, new: (drafts.append(os.stat(name).st_mode), chmod(name, new)))
    write_text(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", mode)
    assert [draft & 0o777 & ~mode for draft in drafts] == [0]
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_keeps_its_access_list(tmp_path):
    (path := tmp_path / "out.txt").touch()
    # Its owner and user 1234 may write it, and its group may not read it.
    entries = [(1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    rights = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path, "system.posix_acl_access", rights)
    except (AttributeError, OSError):
        pytest.skip("this file system has no access lists")
    write_text(path, "new")
    assert os.getxattr(path, "system.posix_acl_access") == rights


@posix
def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    write_text(tmp_path / "new", "")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode
