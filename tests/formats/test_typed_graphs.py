"""Graph text as papers write it."""

import pytest

from doalg import DoalgError, Graph


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("X → M → Y, X ↔ Y", "X -> M -> Y; X <-> Y"),
        ("X→Y,Z→X\nY←Z,W→Z", "W -> Z -> X -> Y; Z -> Y"),
        ("Z → A\nA → Y", "Z -> A -> Y"),
        ('"Low dose" → Y, Z → Y\n"a → b" → Y, W → Y', '{"Low dose" Z "a → b" W} -> Y'),
        ("X -> Y,\n  Z -> {X Y}, X [exposure], Y [outcome]", "Z -> X -> Y; Z -> Y; X [exposure]; Y [outcome]"),
        ("dag { X → Y, Z }", "X -> Y; Z"),
        ("from,direction,to\nX,→,Y\nY,↔,Z", "X -> Y <-> Z"),
    ],
)
def test_read_as_meant(typed, meant):
    assert Graph(typed) == Graph(meant)


@pytest.mark.parametrize("typed", ["X -> A, B", "A, B → Y", "X -> A, B, C -> D"])
def test_a_comma_beside_a_bare_node_has_two_readings(typed):
    with pytest.raises(DoalgError, match=r"X -> \{A B\}.*X -> A; B") as caught:
        Graph(typed)
    assert (caught.value.field, caught.value.column) == ("graph", typed.index(",") + 1)
