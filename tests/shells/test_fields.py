"""An error in an option names that option as its field, in words that hold in every interface."""

import pytest

import doalg
from doalg.operations import operation
from doalg.operations.parameters import parameters_of

GRAPH = "Z -> X -> M -> Y; Z -> Y; X [exposure]; Y [outcome]"
LISTS = [
    (op, name)
    for op in ("adjust", "frontdoor", "instruments", "paths", "separate", "graph", "remedy")
    for name, parameter in parameters_of(operation(op).request).items()
    if parameter.kind == "names" and name != "missing" and (op, name) != ("remedy", "given")
]


def refusal(op, **fields):
    with pytest.raises(doalg.DoalgError) as caught:
        doalg.ask(op, **{"graph": GRAPH} | fields)
    assert "--" not in str(caught.value)
    return caught.value


@pytest.mark.parametrize(("op", "name"), LISTS)
def test_an_unknown_node_is_in_the_list_that_names_it(op, name):
    assert refusal(op, **{name: ["Q=2" if name == "cost" else "Q"]}).field == name


@pytest.mark.parametrize(
    ("op", "fields", "name"),
    [
        ("adjust", {"graph": "X -> Y"}, "treatment"),
        ("adjust", {"treatment": "Y"}, "treatment"),
        ("adjust", {"outcome": "X"}, "outcome"),
        ("adjust", {"control": "X"}, "control"),
        ("adjust", {"cost": "Z=-1"}, "cost"),
        ("adjust", {"kind": "all", "given": "Z"}, "given"),
        ("paths", {"second": []}, "second"),
        ("separate", {"given": "X"}, "given"),
        ("separate", {"kind": "test", "forbid": "Z"}, "forbid"),
        ("identify", {"symbol": "Q=A"}, "symbol"),
        ("remedy", {"most": 0}, "most"),
        ("remedy", {"budget": 0}, "budget"),
        ("bounds", {"tolerance": 2}, "tolerance"),
        ("graph", {"path": "X -> Z"}, "path"),
        ("graph", {"latent": "Z", "project": True, "highlight": "Z"}, "highlight"),
    ],
)
def test_a_bad_value_is_in_its_option(op, fields, name):
    assert refusal(op, **fields).field == name
