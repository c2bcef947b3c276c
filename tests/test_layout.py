"""A name leads to one file or one type, and the modules of a package import each other one way."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def statements(path):
    """Without those for the type checker alone, which `lint-imports` passes over too."""
    body = ast.parse(path.read_bytes()).body
    return [top for top in body if not (isinstance(top, ast.If) and ast.unparse(top.test) == "TYPE_CHECKING")]


@pytest.fixture(scope="module")
def modules():
    """The nodes of each module's syntax tree, by the parts of the module's name."""
    found = {}
    for path in ROOT.glob("doalg/**/*.py"):
        name = path.parent if path.stem == "__init__" else path.with_suffix("")
        found[name.relative_to(ROOT).parts] = [n for top in statements(path) for n in ast.walk(top)]
    assert ("doalg", "graph", "diagram") in found
    return found


def repeated(named):
    homes = defaultdict(list)
    for name, module in named:
        homes[name].append(".".join(module))
    return {name: places for name, places in homes.items() if len(places) > 1}


def imported(node):
    """The modules that a statement may name."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    return []


def test_each_file_name_is_used_once():
    # An operation's file is named for its command, as the file that does the work often is.
    paths = [path.relative_to(ROOT) for path in ROOT.glob("doalg/**/[!_]*.py") if path.parent.name != "operations"]
    assert paths
    assert repeated((path.stem, path.parts) for path in paths) == {}


def test_each_class_name_is_used_once(modules):
    classes = [(n.name, module) for module, nodes in modules.items() for n in nodes if isinstance(n, ast.ClassDef)]
    assert repeated(classes) == {}


def test_no_package_has_an_import_cycle(modules):
    """Imports inside a function count too. `lint-imports` checks those between packages."""
    order = TopologicalSorter()
    for module, nodes in modules.items():
        targets = {tuple(name.split(".")) for node in nodes for name in imported(node)}
        order.add(module, *(target for target in targets if target in modules and target[:2] == module[:2]))
    order.prepare()
