"""One declaration for each operation: every option reaches the command line, a request and Python."""

import inspect
import json
import time
from pathlib import Path

import pytest
from endless import ENDLESS
from schemas import ANSWERS, conforming

import doalg
from doalg.errors import ParseError, QueryError, TimeLimitError
from doalg.operations import SUMMARIES, operation
from doalg.operations.parameters import parameters_of
from doalg.shells import batch
from doalg.shells.reference import reference

MEDIATED = "X -> M -> Y; X -> Y; C -> {X M Y}; X [exposure]; Y [outcome]"
# For each Python function, its operation, and the parameters that have no field of their name. Those take Python
# objects, or are spelled in the request as text.
FUNCTIONS = [
    (doalg.identify, "identify", ""),
    (doalg.quantity, "identify", "name"),
    (doalg.Notation, "identify", "symbols sets periods populations exposures"),
    (doalg.verify, "verify", "formula"),
    (doalg.rewrite, "rewrite", ""),
    (doalg.independent, "independent", ""),
    (doalg.bounds, "bounds", "outcome_range"),
    (doalg.estimate, "estimate", "learner propensity"),
    (doalg.falsify, "falsify", ""),
    (doalg.report, "report", "answer path to notation options"),
    (doalg.Graph.adjustment, "adjust", ""),
    (doalg.Graph.frontdoor, "frontdoor", ""),
    (doalg.Graph.instruments, "instruments", ""),
    (doalg.Graph.paths, "paths", ""),
    (doalg.Graph.separators, "separate", ""),
    (doalg.Graph.independences, "implications", ""),
    (doalg.Graph.count_members, "members", ""),
    (doalg.Graph.draw, "graph", "hedge symbols sets"),
]


def request(**fields):
    return json.loads(batch.answer(json.dumps(fields).encode()))


@pytest.mark.parametrize(("function", "name", "others"), FUNCTIONS, ids=lambda each: getattr(each, "__name__", ""))
def test_every_option_of_a_function_is_a_field_with_the_same_default(function, name, others):
    fields = {parameter.attribute: parameter for parameter in parameters_of(operation(name).request).values()}
    declared = inspect.signature(function).parameters
    assert set(declared) - set(fields) - {"self", "graph"} == set(others.split())
    for key, parameter in declared.items():
        if key in fields and not fields[key].required and parameter.default is not parameter.empty:
            assert (parameter.default or None) == (fields[key].default or None), key


@pytest.mark.parametrize("name", SUMMARIES)
def test_every_field_is_an_argument_of_the_command(name, cli, capsys):
    with pytest.raises(SystemExit):
        cli(name, "--help")
    shown = capsys.readouterr().out
    for field, parameter in parameters_of(operation(name).request).items():
        assert (field.upper() if parameter.positional else "--" + field.replace("_", "-")) in shown


def test_the_reference_is_what_the_requests_give():
    written = (Path(__file__).parents[2] / "docs/commands.md").read_text("utf-8")
    assert written == reference() + "\n", "Run: python -m doalg.shells.reference > docs/commands.md"


def test_a_path_specific_effect_is_the_same_in_all_three_interfaces(cli):
    options = {"paths": ["X -> M -> Y"], "treated": 2, "control": "none"}
    expected = doalg.identify(MEDIATED, doalg.quantity(MEDIATED, "PSE", **options)).to_json()
    words = ["--paths", "X -> M -> Y", "--treated", "2", "--control", "none", "--to", "json"]
    answers = [
        json.loads(cli("identify", MEDIATED, "PSE", *words)[1]),
        request(graph=MEDIATED, query="PSE", **options),
        doalg.ask("identify", graph=doalg.Graph(MEDIATED), query="PSE", **options),
    ]
    assert expected["status"] == "identified"
    assert all(conforming(answer) == expected | {"op": "identify"} for answer in answers)


@pytest.mark.parametrize(
    ("fields", "blamed"),
    [
        ({"query": "P(Y | do(X))", "treated": 2}, "treated"),
        ({"query": "ATE", "paths": ["X -> Y"]}, "paths"),
        ({"query": "ATT", "mediators": ["M"]}, "mediators"),
    ],
)
def test_an_option_that_would_change_nothing_is_refused(fields, blamed):
    with pytest.raises(QueryError) as caught:
        doalg.ask("identify", graph=MEDIATED, **fields)
    assert caught.value.field == blamed


def test_each_step_of_a_proof_has_its_latex():
    (chain,) = request(graph="Z -> X -> Y; Z -> Y", query="P(Y | do(X))", certificate=True)["proof"]
    assert chain["latex"] == r"P(y \mid \mathrm{do}(x))"
    assert chain["steps"][-1]["latex"] == doalg.identify("Z -> X -> Y; Z -> Y", "P(Y | do(X))").estimand.latex()
    assert all((r"\perp" in step["reason"]) == ("independence" in step) for step in chain["steps"])


def test_a_request_stops_at_its_timeout_and_the_next_is_answered(cli):
    started = time.monotonic()
    ANSWERS.validate(late := request(op="paths", **ENDLESS, timeout=0.2))
    assert (late["code"], late["field"]) == ("timeout", "timeout")
    with pytest.raises(TimeLimitError):
        doalg.ask("paths", **ENDLESS, timeout=0.2)
    options = [word for name in ("first", "second", "limit") for word in (f"--{name}", ENDLESS[name])]
    status, _, err = cli("paths", ENDLESS["graph"], *options, "--timeout", 0.2)
    assert (status, "timeout of 0.2 seconds" in err) == (2, True)
    assert time.monotonic() - started < 60
    assert request(graph=MEDIATED, timeout=60) == request(graph=MEDIATED)
    assert request(graph="X ->", timeout=60) == request(graph="X ->")


@pytest.mark.parametrize("timeout", [0, -1, 1e300, "soon", True])
def test_a_timeout_is_a_positive_number(timeout):
    with pytest.raises(ParseError) as caught:
        doalg.ask("identify", graph=MEDIATED, timeout=timeout)
    assert caught.value.field == "timeout"


def test_an_option_takes_several_nodes_at_once_unless_they_are_one():
    graph = '{A B "A,B" C} -> {X Y}; X -> Y; X [exposure]; Y [outcome]'
    assert request(op="adjust", graph=graph, given=['B, C,"A,B"', "A"])["status"] == "valid"
    assert request(op="separate", graph=graph, first="A,B", second="B,C")["first"] == ["A,B"]
    assert request(op="graph", graph='X -> "A,B"', latent="A,B")["latent"] == ["A,B"]
    assert request(op="graph", graph=graph, latent="B,C")["latent"] == ["B", "C"]


def test_no_causal_path_in_a_matrix_mentions_the_other_convention():
    fields = {"graph": ",X,Y\nX,0,0\nY,1,0\n", "first": "X", "second": "Y", "kind": "causal", "to": "text"}
    assert 'rows="effects"' in doalg.ask("paths", **fields)["output"]
    assert not doalg.ask("paths", **fields, rows="causes")["notes"]


def test_an_influence_function_uses_its_answers_legend():
    study = Path(__file__).parents[2] / "docs" / "nights.dagitty"
    for form in ("text", "latex"):
        shown = doalg.ask("identify", graph=study, query="ATE", influence=True, to=form)["output"]
        assert shown.lower().count("chronotype") == 1
