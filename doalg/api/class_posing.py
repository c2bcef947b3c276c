"""Posing a problem on a graph that may be a class. What has no meaning there, or no method yet, is refused by name."""

from collections.abc import Iterable

from doalg.api.assuming import Assumed, assumed_texts, hypotheses_in
from doalg.api.graph import written_graph
from doalg.api.posing import DataSource, missing_entries, pose
from doalg.errors import GraphError, QueryError, about, listed
from doalg.expr.tree import Expr, Term
from doalg.expr.walk import map_terms
from doalg.graph.any_member import AnyMember, any_member
from doalg.graph.lags import LaggedGraph
from doalg.graph.mixed import CLASSES
from doalg.problem import Problem, Sources
from doalg.render.display import display
from doalg.render.subscripts import as_intervention, in_one_world
from doalg.render.text import hypothesis_text


def pose_anywhere(
    graph: object,
    query: object = None,
    data: DataSource = None,
    missing: str | Iterable[str] = (),
    assume: Assumed = (),
) -> Problem:
    """As `pose`, which refuses a class and lags. In a class, a potential outcome such as Y(x) is spelled with do()."""
    written, assume = written_graph(graph), assumed_texts(assume)
    if isinstance(written, LaggedGraph):
        from doalg.api.series_posing import pose_in_series

        return pose_in_series(written, query, data, missing, assume)
    diagram = any_member(written)
    if not isinstance(diagram, AnyMember):
        return pose(diagram, query, data, missing, assume)
    require_plain(diagram, missing, assume)
    problem = pose(diagram, query, data, (), assume)
    require_whole_laws(diagram, problem.sources)
    with about("query"):
        return problem._replace(query=with_actions(diagram, problem.query))


def _one_diagram(graph: AnyMember) -> str:
    return f"one causal diagram, but the graph is {CLASSES[graph.whole.kind]}. Ask it of one of its `members`."


def require_plain(graph: AnyMember, missing: str | Iterable[str] = (), assume: Assumed = ()) -> None:
    """No value is missing, and only domains are assumed. In a MAG or a PAG, every node is measured."""
    if graph.latent and graph.whole.kind != "pdag":
        raise GraphError(
            f"{min(graph.latent)} is marked latent, but an effect in {CLASSES[graph.whole.kind]} needs all its nodes "
            "measured. Remove the mark, or give the PAG of the measured nodes.",
            "graph",
        )
    if entries := missing_entries(missing):
        raise QueryError(
            f"Recovery from the missing values of {listed(entries)} needs {_one_diagram(graph)}", "missing"
        )
    for text in assumed_texts(assume):
        with about("assume", text):
            for hypothesis in hypotheses_in(graph, text):
                if hypothesis.kind not in ("binary", "continuous"):
                    raise QueryError(f"Assuming {hypothesis_text(hypothesis)} needs {_one_diagram(graph)}")


def require_whole_laws(graph: AnyMember, sources: Sources) -> None:
    """The observed law or, in a MAG or a PAG, experiments that record every node."""
    if sources.observational:
        return
    if sources.all_experiments or graph.whole.kind == "pdag":
        raise QueryError(f"Identification from these data needs {_one_diagram(graph)}", "data")
    for source in sources.listed:
        if source.given or len(source.events) < len(graph.nodes) or not all(event.symbol for event in source.events):
            raise QueryError(
                f"{display(source)} is not a law of all the nodes, at all values and without conditions. "
                f"Identification from it needs {_one_diagram(graph)}",
                "data",
            )


def with_actions(graph: AnyMember, expr: Expr) -> Expr:
    """With do() for the subscripts of each term, which must be of one world in every member."""

    def ordinary(term: Term) -> Term:
        if not term.counterfactual:
            return term
        joined = in_one_world(term, graph)
        if not isinstance(joined, Term) or (joined := as_intervention(joined)).counterfactual:
            raise QueryError(
                f"{display(term)} may span several worlds. Such a counterfactual needs {_one_diagram(graph)}"
            )
        return joined

    return map_terms(expr, ordinary)
