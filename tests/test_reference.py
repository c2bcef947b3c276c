"""docs/api.md is what the code gives, and the code describes all that it offers."""

import runpy
from pathlib import Path

import doalg

DOCS = Path(__file__).parent.parent / "docs"


def test_the_reference_is_whole_and_current():
    reference = runpy.run_path(str(DOCS / "reference.py"))["Reference"]()
    page = reference.page()
    assert set(reference.public) == set(doalg.__all__)
    assert reference.gaps == []
    assert page == (DOCS / "api.md").read_text("utf-8"), "Run: python -m docs.reference"

    del reference.listed["identify"].docstring.parsed[1].value[0]
    reference.listed["Bounds"]["lower"].docstring = None
    reference.page()
    assert reference.gaps == ["doalg.identify does not describe `graph`", "Bounds.lower is not described"]
