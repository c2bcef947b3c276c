"""A request for every operation and every kind of problem, about any study."""

import json
from collections.abc import Callable
from random import Random
from typing import Any

import doalg
from benchmarks.graphs import term
from benchmarks.shapes import Study

Request = dict[str, Any]
ROWS = 5_000


def _whole(study: Study) -> str:
    return study.text(every_treatment=True)


def _confounded(study: Study) -> str:
    return study.text(f"{study.treatment} <-> {study.outcome}")


def _effect(study: Study) -> str:
    return term([study.outcome], study.treatments, [])


def _identify(graph: str, query: str | None = None, **fields: Any) -> Request:
    return {"op": "identify", "graph": graph, "query": query, "proof": True, **fields}


def _experiment(study: Study) -> Request:
    others = [name for name in study.nodes if name != study.treatment]
    return _identify(_confounded(study), data=[term(study.nodes, [], []), term(others, [study.treatment], [])])


def _transport(study: Study) -> Request:
    graph = study.text("site [population]", *(f"site -> {name}" for name in study.covariates[::2]))
    others = [name for name in study.nodes if name != study.treatment]
    data = [term(others, [study.treatment], ["site=1"]), f"P*({', '.join(study.covariates)})"]
    return _identify(graph, f"P*({study.outcome} | do({study.treatment}))", data=data)


def _selection(study: Study) -> Request:
    graph = study.text("enrolled [selected]", *(f"{name} -> enrolled" for name in study.covariates[::2]))
    return _identify(graph, data=[term(study.nodes, [], ["enrolled=1"]), term(study.covariates, [], [])])


def _two_samples(study: Study) -> Request:
    """No sample has both the treatment and the outcome."""
    samples = [[name for name in study.nodes if name != absent] for absent in (study.treatment, study.outcome)]
    return _identify(study.text(), data=[term(sample, [], []) for sample in samples])


def _missing(study: Study) -> Request:
    """A quarter of the variables have gaps, at random."""
    cause = study.covariates[0]
    others = [name for name in study.nodes if name not in (cause, study.instrument, *study.treatments)]
    gaps = [*others[::4], study.outcome]
    return _identify(study.text(*(f"{cause} -> R_{name}" for name in gaps), every_treatment=True), missing=gaps)


def _self_censoring(study: Study) -> Request:
    """The outcome decides whether it is recorded, so there is no formula."""
    return _identify(study.text(f"{study.outcome} -> R_{study.outcome}"), missing=[study.outcome], proof=False)


def _compliers(study: Study) -> Request:
    assume = [f"binary({study.treatment})", f"monotone({study.instrument} -> {study.treatment})"]
    return _identify(_confounded(study), "LATE", assume=assume)


def _trends(study: Study) -> Request:
    graph = f"{_confounded(study)}\n{study.treatment} <-> earlier_event"
    return _identify(graph, "ATT", assume=[f"parallel(earlier_event, {study.outcome} | {', '.join(study.covariates)})"])


def _proxies(study: Study) -> Request:
    hidden = f"frailty [latent]; frailty -> {{{study.treatment} {study.outcome} flu_shot fracture}}"
    return _identify(study.text(hidden), "ATE", assume=["proxies(flu_shot, fracture)"])


def _cpdag(study: Study) -> str:
    return doalg.Graph(study._replace(confounded=[]).text()).equivalence_class().text()


def _pag(study: Study) -> str:
    return doalg.Graph(study.text(f"{study.instrument} <-> {study.treatment}")).equivalence_class().text()


def _series(study: Study) -> str:
    """Every variable also causes its own next value, and the outcome the next treatment."""
    lagged = [*((name, name) for name in study.nodes), (study.outcome, study.treatment)]
    return study.text(*(f"{a} -> {b} [lag=1]" for a, b in lagged))


def _stored(request: Request) -> Request:
    fields = dict(request)
    return {"op": "check", "answer": json.dumps(doalg.ask(fields.pop("op"), **fields))}


def _claim(study: Study) -> Request:
    answer = doalg.identify(_whole(study))
    return {"op": "verify", "graph": _whole(study), "claim": f"{answer.query.text()} = {answer.estimand.text()}"}


def _model(study: Study) -> str:
    causes: dict[str, list[str]] = {name: [] for name in study.nodes}
    for a, b in study.edges:
        causes[b].append(a)
    terms = {name: [f"{cause} / {len(own)}" for cause in own] for name, own in causes.items()}
    return "\n".join(f"{name} := {' + '.join([*own, 'Normal(0, 1)'])}" for name, own in terms.items())


def _table(study: Study, binary: bool = False, rows: int = ROWS) -> dict[str, list[Any]]:
    return {name: column.tolist() for name, column in study.table(rows, binary).items()}


def _estimate(study: Study, query: str = "ATE", **fields: Any) -> Request:
    return {"op": "estimate", "graph": study.text(), "query": query, "table": _table(study)} | fields


def _estimate_with_gaps(study: Study) -> Request:
    """The outcome and three covariates each lack about a tenth of their values."""
    gaps, table = [*study.covariates[1:4], study.outcome], _table(study)
    random = Random(0)
    table |= {name: [None if random.random() < 0.1 else value for value in table[name]] for name in gaps}
    graph = study.text(*(f"{study.covariates[0]} -> R_{name}" for name in gaps))
    return _estimate(study, graph=graph, table=table, missing=gaps)


def _estimate_in_panel(study: Study) -> Request:
    table = _table(study) | {"unit": [row // 10 for row in range(ROWS)], "period": [row % 10 for row in range(ROWS)]}
    query = " - ".join(f"E[{study.outcome}[t] | do({study.treatment}[t-1]={arm})]" for arm in (1, 0))
    return _estimate(study, query, graph=_series(study), table=table, unit="unit", time="period")


def _wrong_claim(study: Study) -> Request:
    """It adjusts for a mediator too."""
    names = [*study.covariates, study.mediators[0]]
    formula = f"sum_{{{', '.join(names)}}} {term([study.outcome], [], [study.treatment, *names])} {term(names, [], [])}"
    return {
        "op": "verify",
        "graph": study.text(),
        "claim": f"{term([study.outcome], [study.treatment], [])} = {formula}",
    }


def _asking(op: str, graph: Callable[[Study], str] = Study.text, **fields: Any) -> Callable[[Study], Request]:
    return lambda study: {"op": op, "graph": graph(study), **fields}


FEATURES: dict[str, Callable[[Study], Request]] = {
    "identify": _asking("identify", _whole),
    "identify, with proof": _asking("identify", _whole, proof=True),
    "identify, in LaTeX": _asking("identify", _whole, to="latex"),
    "identify, proof in potential outcomes": _asking("identify", _whole, proof=True, notation="potential"),
    "identify, influence function": _asking("identify", query="ATE", influence=True),
    "identify, 5 alternatives": _asking("identify", alternatives=5),
    "identify, a failure with advice": _asking("identify", _confounded),
    "identify, a counterexample": _asking("identify", _confounded, proof=True),
    "identify, conditional": lambda s: _identify(s.text(), term([s.outcome], s.treatments, s.covariates[:2])),
    "identify, a policy": lambda s: _identify(s.text(), f"E[{s.outcome} | do({s.treatment} = g({s.covariates[0]}))]"),
    "identify, an experiment": _experiment,
    "identify, transport": _transport,
    "identify, selection": _selection,
    "identify, two samples": _two_samples,
    "identify, missing values": _missing,
    "identify, missing not at random": _self_censoring,
    "identify, ATT": lambda s: _identify(s.text(), "ATT"),
    "identify, NDE": lambda s: _identify(s.text(), "NDE"),
    "identify, NDE of one mediator": lambda s: _identify(s.text(), "NDE", mediators=s.mediators[-1:]),
    "identify, IDE": lambda s: _identify(s.text(), "IDE"),
    "identify, PNS": lambda s: _identify(s.text(), "PNS"),
    "identify, LATE": _compliers,
    "identify, parallel trends": _trends,
    "identify, proxies": _proxies,
    "identify, linear": lambda s: _identify(_confounded(s), "ATE", assume=["linear"]),
    "identify, CPDAG": _asking("identify", _cpdag, proof=True),
    "identify, PAG": _asking("identify", _pag, proof=True),
    "identify, a failure in a PAG": lambda s: _identify(_pag(s), term([s.outcome], s.covariates[1:2], [])),
    "identify, series": lambda s: _identify(_series(s), f"P({s.outcome}[t] | do({s.treatment}[t-1]))"),
    "check, a proof": lambda s: _stored(_identify(_whole(s))),
    "check, a counterexample": lambda s: _stored(_identify(_confounded(s))),
    "explain": _asking("explain", _whole, evidence=True),
    "explain, a failure": _asking("explain", _confounded, evidence=True),
    "remedy": _asking("remedy", _confounded),
    "remedy, NDE": _asking("remedy", _confounded, query="NDE"),
    "rewrite": lambda s: {"op": "rewrite", "graph": s.text(), "expression": _effect(s)},
    "independent": lambda s: {
        "op": "independent",
        "graph": s.text(),
        "statement": f"{s.outcome}_{{{s.treatment}=1}} _||_ {s.treatment} | {', '.join(s.covariates)}",
    },
    "adjust": _asking("adjust"),
    "adjust, optimal": _asking("adjust", kind="optimal"),
    "adjust, smallest": _asking("adjust", kind="smallest"),
    "adjust, PAG": _asking("adjust", _pag),
    "adjust, series": lambda s: {
        "op": "adjust",
        "graph": _series(s),
        "treatment": [f"{s.treatment}[t-1]"],
        "outcome": [f"{s.outcome}[t]"],
        "kind": "optimal",
    },
    "frontdoor": _asking("frontdoor"),
    "instruments": _asking("instruments", _confounded),
    "paths": _asking("paths"),
    "separate": lambda s: {"op": "separate", "graph": s.text(), "first": [s.instrument], "kind": "minimal"},
    "implications": _asking("implications"),
    "implications, PAG": _asking("implications", _pag),
    "linear": _asking("linear", _confounded),
    "linear, constraints": _asking("linear", constraints=True),
    "members": _asking("members", _cpdag),
    "graph": _asking("graph"),
    "graph, to PAG": _asking("graph", equivalence_class=True),
    "graph, SWIG": lambda s: {"op": "graph", "graph": s.text(), "swig": s.treatments},
    "graph, as SVG": _asking("graph", to="svg"),
    "layout": _asking("layout"),
    "report": _asking("report", _whole),
    "report, in HTML with an estimate": lambda s: _estimate(s, op="report", to="html"),
    "verify": _claim,
    "verify, a wrong claim": _wrong_claim,
    "bounds": _asking("bounds", _confounded, query="ATE"),
    "bounds, from a table": lambda s: _estimate(s, op="bounds", graph=_confounded(s), table=_table(s, binary=True)),
    "simulate": lambda s: {"op": "simulate", "model": _model(s), "rows": ROWS},
    "estimate": _estimate,
    "estimate, ten times the rows": lambda s: _estimate(s, table=_table(s, rows=10 * ROWS)),
    "estimate, binary covariates": lambda s: _estimate(s, table=_table(s, binary=True)),
    "estimate, missing values": _estimate_with_gaps,
    "estimate, clusters": lambda s: _estimate(
        s, table=_table(s) | {"site": [row % 100 for row in range(ROWS)]}, cluster="site"
    ),
    "estimate, NDE": lambda s: _estimate(s, "NDE", mediators=s.mediators),
    "estimate, every treatment": lambda s: _estimate(s, f"E[{s.outcome} | do({'=1, '.join(s.treatments)}=1)]"),
    "estimate, a curve": lambda s: _estimate(s, given=s.covariates[:1]),
    "estimate, panel": _estimate_in_panel,
    "estimate, CPDAG": lambda s: _estimate(s, graph=_cpdag(s)),
    "estimate, with sensitivity and plots": lambda s: _estimate(s, sensitivity=True, to="html"),
    "linear, from a table": lambda s: {"op": "linear", "graph": s.text(), "table": _table(s)},
    "falsify": lambda s: {"op": "falsify", "graph": s.text(), "table": _table(s)},
}
