"""Text in the encodings that people save, and files that keep their permissions."""

import os
import struct
import subprocess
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


@pytest.mark.parametrize("word", ["café", "Größe", "é", "€", "×", "“São”", "Œ", "„groß“", "«\xa0café\xa0»"])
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


def test_a_file_gains_no_access_list_from_its_folder(tmp_path):
    (path := tmp_path / "out.txt").touch()
    give_access_list(tmp_path, "default")
    write_text(path, "new")
    assert "system.posix_acl_access" not in os.listxattr(path)


def test_a_file_keeps_its_access_list(tmp_path):
    (path := tmp_path / "out.txt").touch()
    rights = give_access_list(path, "access")
    write_text(path, "new")
    assert os.getxattr(path, "system.posix_acl_access") == rights


def give_access_list(path, kind):
    # Its owner and user 1234 may write it, and its group may not read it.
    entries = [(1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    rights = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path, f"system.posix_acl_{kind}", rights)
    except (AttributeError, OSError):
        pytest.skip("this file system has no access lists")
    return rights


@posix
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_output_that_the_shell_appends_erases_nothing(tmp_path, name):
    (log := tmp_path / "log").write_text("earlier\n")
    with open(log, "ab") as output:
        subprocess.run([sys.executable, "-m", "doalg", "graph", "X -> Y", "-o", name], stdout=output, check=True)
    assert log.read_text() == "earlier\nX -> Y\n"


@pytest.mark.parametrize("word", ["Zürich", "€", "Москва", "東京"])
def test_two_encodings_in_one_file_are_refused(word):
    with pytest.raises(FileError, match=r"line 2 is not UTF-8|is not text"):
        decoded(f"{word}\n".encode() + "Zürich".encode("cp1252"), "file")


@posix
def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    write_text(tmp_path / "new", "")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode
