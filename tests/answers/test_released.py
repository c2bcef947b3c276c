"""What a release stored opens whole in every later one. format-1.jsonl was written by 0.1.0, and is never rewritten."""

import json
from pathlib import Path

import pytest

import doalg

STORED = [json.loads(line) for line in (Path(__file__).parent / "format-1.jsonl").read_text("utf-8").splitlines()]


def holds(new, old):
    """Whether `new` has all that `old` has."""
    if isinstance(old, dict):
        return all(name in new and holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("stored", STORED, ids=lambda stored: stored["query"][:30])
def test_a_stored_answer_loads_whole_and_checks(stored):
    assert doalg.check(stored)
    again = doalg.load(stored).to_json(certificate=True)
    # These only describe the answer, and are worded afresh.
    for name in stored.keys() - {"latex", "assumptions", "notes"}:
        assert holds(again[name], stored[name]), name
