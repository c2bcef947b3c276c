"""A report's figure, with its caption and what the graph's marks mean."""

from collections.abc import Collection

from doalg.draw.highlight import PLAIN, Highlight, edges_of
from doalg.graph.any_member import as_written
from doalg.graph.windows import Window
from doalg.render.alphabet import roles_in
from doalg.render.lines import PieceRow
from doalg.reports.figure import Figure, figure
from doalg.reports.page import Text
from doalg.reports.report_writer import ReportWriter

_ANCESTRAL = "An arrowhead says that its node is no ancestor of the other, and a tail that it is one."
_CAPTIONS = {
    "dag": "The causal graph.",
    "pdag": "The class of graphs, as a partly directed graph. An edge without an arrowhead has an unknown direction.",
    "mag": f"The class of graphs, as a maximal ancestral graph. {_ANCESTRAL}",
    "pag": f"The class of graphs, as a partial ancestral graph. {_ANCESTRAL} A circle leaves that open.",
}


def write_figure(
    writer: ReportWriter, highlight: Highlight, mentioned: Collection[str], adjusted: Collection[str] = ()
) -> None:
    """A graph that is too large is cut down to the query's variables and those `mentioned`."""
    graph, page = writer.graph, writer.page
    treatments = [name for name, role in roles_in(writer.problem).items() if role == "treatment"]
    # What the user's file marks as adjusted is a plan. The figure shows what this answer does.
    marked = graph.marked(exposure=treatments, outcome=writer.problem.outcomes, adjusted=adjusted)
    wanted = {*mentioned, *writer.problem.variables}.intersection(graph.nodes)
    if drawn := figure(writer.problem._replace(graph=marked), writer.show.notation, highlight, wanted, writer.asked):
        page.figure(drawn.scene, drawn.height, _caption(writer, drawn, highlight))
    else:
        edges = len(edges_of(as_written(graph)))
        page.paragraph(f"The graph, with {len(graph.nodes):,} nodes and {edges:,} edges, is too large to draw.")
    marks = [
        ("The data do not include ", () if drawn and graph.latent <= set(drawn.graph.nodes) else graph.latent),
        ("A unit is in the sample when it has the value 1 of ", graph.selected),
        ("The target population, whose distribution has a star, has the value 0 of ", graph.population),
    ]
    if sentences := [part for meaning, names in marks if names for part in (meaning, *writer.names(names), ". ")]:
        page.paragraph(*sentences)


def _caption(writer: ReportWriter, drawn: Figure, highlight: Highlight) -> Text:
    graph, known = drawn.graph, dict(writer.show.notation.symbols)
    show = type(writer.show)(drawn.notation, (), graph.nodes)
    symbols, sets = dict(drawn.notation.symbols), dict(drawn.notation.sets)
    shown = set(graph.nodes).union(*(sets[name] for name in graph.nodes if name in sets))
    text: list[str | PieceRow] = [_CAPTIONS[writer.kind]]
    if isinstance(writer.graph, Window):
        text = [f"The causal graph in {writer.graph.stretch}. Its edges repeat in every period."]
    if left_out := len(set(writer.graph.nodes) - shown):
        others = "one other node" if left_out == 1 else f"{left_out:,} other nodes"
        cut = f"paths through {others} are drawn as edges" if writer.kind == "dag" else f"it is shown without {others}"
        text += [f" It is too large to draw whole, so {cut}."]
    if any(name in sets for name in graph.nodes):
        text += [" A bold node is a set, and has each edge that any of its members has."]
    if graph.bidirected and writer.kind == "dag":
        cause = "common cause that is hidden or not drawn" if left_out else "hidden common cause"
        text += [f" A two-headed edge stands for a {cause}."]
    if highlight != PLAIN:
        text += [" The hedge is highlighted." if writer.kind == "dag" else " The edges to blame are highlighted."]
    unexplained = [name for name in graph.nodes if name in symbols and name not in known]
    for name, members in sets.items():
        if all(symbols.get(var) == f"{name}{i}" and var in graph.index for i, var in enumerate(members, 1)):
            first, last = show.node(members[0]), show.node(members[-1])
            text += [" ", first, " to ", last, " are the members of ", show.node(name), ", in order."]
            unexplained = [var for var in unexplained if var not in members]
    told = {name for _, name in writer.show.explained()}
    entries = [(symbol, name) for symbol, name in show.explained(unexplained) if name not in told]
    for number, (symbol, name) in enumerate(entries, 1):
        text += [" ", symbol, f":\u00a0{name}{'.' if number == len(entries) else ';'}"]
    return text
