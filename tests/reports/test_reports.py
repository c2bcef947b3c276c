"""Reports say what the answer says, compile without overfull lines, and need no network."""

import json
import re
import subprocess
from html.parser import HTMLParser

import pytest
from programs import needs
from schemas import conforming
from typesetting import complaints

import doalg
from doalg import DoalgError, Notation
from doalg.render.text import name_text
from doalg.reports import findings
from doalg.shells import batch

FRONT_DOOR = "X -> M -> Y; X <-> Y"
EFFECT = "P(Y | do(X))"
QUESTION = "How often, in the last twelve months, did you eat fruit or vegetables with your evening meal?"
HOSTILE = {"X": "<script>50% dose</script>", "Y": r"\input{x} & $_#", "Z": "Größe, Возраст, 血圧", "W": "W" * 80}
CHAIN = (
    " -> ".join(["X", *(f"M{i}" for i in range(12)), "Y"])
    + "; X <-> Y; "
    + "; ".join(f"M{i} <-> M{i + 2}" for i in range(10))
)
COVARIATES = "X -> Y; " + "; ".join(f"X <- Covariate_{i} -> Y" for i in range(30))


def renamed(names, *texts):
    return [re.sub(r"\b[A-Z]\b(?![(\[])", lambda m: name_text(names.get(m[0], m[0])), text) for text in texts]


# Each is the arguments of identify, and a notation.
CASES = {
    "front-door": ([FRONT_DOOR, EFFECT], {}),
    "napkin": (["W -> Z -> X -> Y; W <-> X; W <-> Y", EFFECT], {"width": 345}),
    "contrast": (
        renamed({"X": "Statin dose", "Y": "Blood pressure"}, "Z -> X -> Y; Z -> Y", "E[Y | do(X=1)] - E[Y | do(X=0)]"),
        {"style": "potential", "expectations": True, "symbols": {"Blood pressure": "B"}},
    ),
    "integrals": ([FRONT_DOOR + "; Z -> X; Z -> Y", "P(Y | do(X), Z)"], {"continuous": True, "style": "subscript"}),
    "mediation": (["X -> M -> Y; X -> Y; C -> {X M Y}", "E[Y_{X=1, M_{X=0}}] - E[Y_{X=0}]"], {}),
    "policy": (["Z -> X -> Y; Z -> Y", "E[Y | do(X ~ pi(Z))]"], {}),
    "transport": (
        ["T -> Z -> Y; X -> Y; X <-> Y; T [population]", "P*(Y | do(X))", ["P(Y, Z | do(X), T=1)", "P*(Z)"]],
        {},
    ),
    "chain": ([CHAIN, EFFECT], {"width": 240}),
    "covariates": ([COVARIATES, EFFECT], {}),
    "hostile": (renamed(HOSTILE, "W -> Z -> X -> Y; W <-> X; W <-> Y", EFFECT), {}),
    "instrument": (["Z -> X -> Y; X <- U -> Y; U [latent]", "E[Y | do(X=1)] - E[Y | do(X=0)]"], {}),
    "hostile-hedge": (renamed(HOSTILE | {"M": QUESTION}, "W -> Z -> X -> M -> Y; X <-> M", EFFECT), {"width": 345}),
    "worlds": (["X -> Y", "P(Y_{X=1}=1, Y_{X=0}=0)"], {}),
    "selection": (["X -> Y -> S; S [selected]", EFFECT], {}),
}


def written(case, form):
    arguments, choices = CASES[case]
    return doalg.report(doalg.identify(*arguments), to=form, notation=Notation(**choices))


class Reader(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data.replace("\xa0", " ")


@needs("pdflatex")
@pytest.mark.parametrize("case", CASES)
def test_latex_compiles_and_fits(case, tmp_path):
    assert not complaints(written(case, "latex"), tmp_path)


@pytest.mark.parametrize("case", CASES)
def test_html_stands_alone(case):
    html = written(case, "html")
    page = Reader(html)
    assert {"math", "svg"} <= page.tags
    assert not page.tags & {"script", "link", "img", "iframe"}
    assert not page.attributes & {"src", "href"}
    assert "url(" not in html and "@import" not in html


def test_an_identified_report_has_the_estimand_and_every_step():
    answer = doalg.identify(FRONT_DOOR, EFFECT)
    document = doalg.report(answer)
    assert answer.latex() in document
    assert re.findall(r"\\text\{(rule \d|total probability)", document) == [s.law or s.rule for s in answer.proof.steps]
    assert all(f"{assumption.name.capitalize()}." in document for assumption in answer.assumptions)
    assert "Biometrika" in document and "Nested counterfactual" not in document
    assert "Nested counterfactual" in written("mediation", "latex")
    assert "data-fusion" in written("transport", "latex")


def test_a_failure_has_the_hedge_the_models_and_the_remedies():
    answer = doalg.identify(CASES["instrument"][0][0], "P(Y=1 | do(X=1))")
    text = Reader(doalg.report(answer, to="html")).text
    assert "Hidden common causes link X and Y" in text
    assert "Measure U." in text and "Use Z as an instrument" in text
    evidence = answer.counterexample.to_json()
    assert "is {} in the first and {} in the second".format(*evidence["values"]) in text
    shared, *own = re.split("In the (?:first|second):", text.split("In both:")[1].split("Yet ")[0])
    models = [doalg.SCM(shared + lines) for lines in own]
    assert [str(model.evaluate(answer.query)) for model in models] == evidence["values"]


def test_names_stay_text():
    text = Reader(written("hostile", "html")).text
    assert all(HOSTILE[name] in text for name in "XYZ")
    assert r"\input" not in written("hostile", "latex")


def test_what_is_too_large_is_left_out_and_said_to_be(monkeypatch):
    monkeypatch.setattr(findings, "MOST_PROOF_NODES", 5)
    text = Reader(
        doalg.report(doalg.identify(FRONT_DOOR + "; V" + "; V".join(map(str, range(400))), EFFECT), to="html")
    ).text
    assert "too large to draw whole, so paths through 400 other nodes" in text
    assert "has 7 steps" in text and "rule 2" not in text


def test_the_file_ending_picks_the_format(cli, tmp_path):
    answer = doalg.identify(FRONT_DOOR, EFFECT)
    for name, start in ("a.tex", r"\documentclass"), ("a.html", "<!DOCTYPE html>"):
        assert cli("report", FRONT_DOOR, EFFECT, "-o", tmp_path / name) == (0, "", "")
        text = doalg.report(answer, tmp_path / name.upper())
        assert text.startswith(start)
        assert (tmp_path / name).read_text("utf-8") == (tmp_path / name.upper()).read_text("utf-8") == text
    for bad in {"path": tmp_path / "a.pdf"}, {"to": "pdf"}, {"notation": "do"}, {"notation": Notation(continuous="Q")}:
        with pytest.raises(DoalgError):
            doalg.report(answer, **bad)
    assert not (tmp_path / "a.pdf").exists()


def test_json_follows_its_schema(cli):
    status, out, _ = cli("report", "X -> Y; X <-> Y", EFFECT, "--to", "json", "--title", "A & B")
    fields = conforming(json.loads(out))
    assert (status, fields["status"]) == (1, "not identifiable")
    assert r"\section*{A \& B}" in fields["latex"]
    request = {"op": "report", "graph": "X -> Y", "query": EFFECT, "title": "A & B", "to": "html"}
    assert "<h1>A &amp; B</h1>" in json.loads(batch.answer(json.dumps(request).encode()))["output"]


@needs("chromium")
def test_no_display_overflows_in_a_browser(tmp_path):
    pages = [written(case, "html") for case in ("front-door", "covariates", "hostile")]
    bodies = "".join(page.split("<body>")[1].split("</body>")[0] for page in pages[1:])
    probe = """<script>document.title = "widest " + Math.max(...[...document.querySelectorAll("p, .display")].map(
        e => e.scrollWidth - e.clientWidth))</script>"""
    (tmp_path / "page.html").write_text(pages[0].replace("</body>", bodies + probe + "</body>"), "utf-8")
    options = ["--headless", "--no-sandbox", "--window-size=1200,900", f"--user-data-dir={tmp_path}/profile"]
    command = ["chromium", *options, "--disable-background-networking", "--dump-dom", str(tmp_path / "page.html")]
    assert "<title>widest 0</title>" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_report_reads_the_indicators_off_the_empty_cells(tmp_path):
    answer = doalg.identify("X -> Y; X -> R_Y", "E[Y]", missing="Y")
    table = {"X": [0] * 40 + [1] * 40, "Y": [0, 1, None, None] * 10 + [1] * 40}
    doalg.report(answer, tmp_path / "gaps.html", table=table)
    assert "0.75" in (tmp_path / "gaps.html").read_text()
