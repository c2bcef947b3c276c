"""The scan of everyday queries, held against the grammar."""

import subprocess
import sys

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from doalg.syntax.everyday_queries import scan_query
from doalg.syntax.queries import parse_expression

NAMES = st.sampled_from(["X", "x", "Y1", "blood_pressure", "do", "undo", "P", "E", "where", "sum_", "True", "e5"])
EVENTS = st.lists(st.tuples(NAMES, st.sampled_from(["", "=1", " = 0", "=007"])).map("".join), min_size=1, max_size=3)
LISTS = EVENTS.map(", ".join)
CONDITIONS = st.lists(LISTS | LISTS.map("do({})".format), min_size=1, max_size=3).map(
    lambda each: " | " + ",".join(each)
)
TERMS = st.builds("P({}{})".format, LISTS, st.just("") | CONDITIONS) | st.builds("E[{}{}]".format, NAMES, CONDITIONS)


@st.composite
def nearly_everyday_texts(draw):
    text = draw(st.sampled_from([" - ", "+"])).join(draw(st.lists(TERMS, min_size=1, max_size=3)))
    at = draw(st.integers(0, len(text)))
    slip = draw(st.sampled_from(["", *" -+()[]|,=.1_{*'é\n"]))
    return text[:at] + slip + text[at + draw(st.integers(0, 1)) :] if draw(st.booleans()) else text


@settings(max_examples=100)
@given(nearly_everyday_texts())
def test_the_scan_reads_what_the_grammar_reads(text):
    assume(tree := scan_query(text))
    assert repr(tree) == repr(parse_expression(text))


@pytest.mark.parametrize("query", ["P(Y | do(X))", "E[Y | do(X=1)] - E[Y | do(X=0)]"])
def test_an_everyday_question_loads_no_parser(query):
    program = f"import sys, doalg; print(doalg.identify('X -> M -> Y; X <-> Y', {query!r}), *sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "doalg.syntax.everyday_queries" in loaded and "lark" not in loaded
