"""Documents about linear models."""

from xml.etree import ElementTree

import numpy as np
import pytest
from linear_truth import Linear
from programs import needs
from typesetting import complaints

import doalg

NAMES = ["household income, 50% <b>", "price_of_fish_at_market", "quantity_sold_that_day", r"storms \input{x}"]
INCOME, PRICE, QUANTITY, STORMS = NAMES
MARKET = Linear(NAMES, [(INCOME, QUANTITY), (PRICE, QUANTITY), (QUANTITY, PRICE), (STORMS, PRICE)], [(PRICE, QUANTITY)])


def document(form):
    quoted = {name: '"' + name.replace("\\", "\\\\") + '"' for name in NAMES}
    edges = [f"{quoted[a]} -> {quoted[b]}" for a, b in MARKET.directed] + [f"{PRICE} <-> {QUANTITY}"]
    table = {name: column.tolist() for name, column in MARKET.sample(200, np.random.default_rng(0)).items()}
    asked = {"treatment": PRICE, "outcome": QUANTITY, "bias": True, "implied": [PRICE], "constraints": True}
    return doalg.ask("linear", graph="; ".join(edges), feedback=True, table=table, to=form, **asked)["output"]


@needs("pdflatex")
def test_a_document_typesets(tmp_path):
    text = document("latex")
    assert r"\input" not in text and "tikzpicture" in text
    assert complaints(text, tmp_path) == []


def test_a_page_is_well_formed_and_has_every_section():
    page = ElementTree.fromstring(document("html").removeprefix("<!DOCTYPE html>"))
    sections = ["Model", "Coefficients", "Effects and covariances", "Estimates", "Constraints", "References"]
    assert [heading.text for heading in page.iter("h2")] == sections
    assert INCOME in "".join(page.itertext())


@pytest.mark.parametrize("ask", [doalg.linear, lambda graph: doalg.identify(graph, "E[Y | do(X)]", assume="linear")])
def test_report_takes_a_model_or_an_answer(ask):
    text = doalg.report(ask("Z -> X -> Y; X <-> Y"))
    assert r"\frac{\text{cov}(Z, Y)}{\text{cov}(Z, X)}" in text and "almost all coefficients" in text


def test_the_estimate_of_a_linear_answer_has_its_number_and_its_assumption():
    z, hidden = np.random.default_rng(0).normal(size=(2, 200))
    graph, query = "Z -> X -> Y; X <-> Y", "E[Y | do(X=1)] - E[Y | do(X=0)]"
    table = {"Z": z, "X": z + hidden, "Y": 2 * z + 3 * hidden + np.cos(9 * z)}
    text = doalg.report(doalg.identify(graph, query, assume="linear"), table=table)
    slope = np.cov(z, table["Y"])[0, 1] / np.cov(z, table["X"])[0, 1]
    assert f"The estimate is ${slope:.4f}$" in text and "Assumes: each variable is a weighted sum" in text
