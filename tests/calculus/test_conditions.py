"""A law never brings in conditions that few values make impossible."""

import pytest

from doalg import parse
from doalg.api.graph import as_diagram
from doalg.calculus.world_laws import WORLD_LAWS
from doalg.errors import ProofError


def test_one_variable_is_not_given_in_several_worlds():
    graph, law = as_diagram("A -> B -> Y"), WORLD_LAWS["standardisation"]
    assert law(graph, parse("P(Y)"), (parse("P(B_{A=0})").of,)) == parse("sum_{B} P(Y | B_{A=0}) P(B_{A=0})")
    # With a binary A, B cannot differ from both.
    with pytest.raises(ProofError, match="impossible"):
        law(graph, parse("P(Y | B=2)"), (parse("P(B_{A=0}=b, B_{A=1}=b')").of,))
