"""A request with a timeout is answered in another process, and means there what it means here."""

from pathlib import Path

import pytest

import doalg

EFFECT = "P(Y | do(X))"


def test_a_file_is_found_from_the_directory_of_each_call(tmp_path, monkeypatch):
    for status, graph in {"identified": "X -> Y", "not identifiable": "X -> Y; X <-> Y"}.items():
        (tmp_path / status).mkdir()
        monkeypatch.chdir(tmp_path / status)
        Path("graph.txt").write_text(graph)
        assert doalg.ask("identify", graph=Path("graph.txt"), query=EFFECT, timeout=60)["status"] == status


def test_what_cannot_be_sent_is_refused():
    with pytest.raises(doalg.DoalgError, match="leave `timeout` out") as caught:
        doalg.ask("identify", graph=(edge for edge in [("X", "Y")]), query=EFFECT, timeout=60)
    assert caught.value.field == "timeout"
