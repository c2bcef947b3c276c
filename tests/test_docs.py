"""The manual's examples run: `pycon` blocks as doctests, and the `$ doalg` lines of `console` blocks."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

import doalg

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
BLOCK = re.compile(r"^```(pycon|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.name)
def test_examples(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "docs", "docs", ignore=shutil.ignore_patterns("*.md", "*.png"))
    names = {"doalg": doalg}
    for kind, block in BLOCK.findall(page.read_text("utf-8")):
        if kind == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            report = []
            doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append, clear_globs=False)
            assert not report, "".join(report)
            names = test.globs
            continue
        for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, expected = example.replace("\\\n", "").partition("\n")
            _, out, err = cli(*shlex.split(command.removeprefix("uv run ").removeprefix("doalg ")))
            assert doctest.OutputChecker().check_output(expected, out + err, FLAGS), f"{command}\n{out}{err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\(([\w./-]+\.\w+)(?:#[\w-]+)?\)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_architecture_names_files_that_exist():
    paths = re.findall(r"`(\w+/[\w/.]*)`", (ROOT / "docs/architecture.md").read_text("utf-8"))
    assert len(paths) > 20
    assert [path for path in paths if not ((ROOT / "doalg" / path).exists() or (ROOT / path).exists())] == []
