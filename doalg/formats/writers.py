"""A graph as text: on one line, and for DAGitty, Graphviz and Mermaid."""

import re
from collections.abc import Callable

from doalg.errors import GraphError
from doalg.graph.classes import GraphClass, WrittenGraph, edge_text, sign_of
from doalg.graph.diagram import NamedNodes
from doalg.graph.lags import LaggedEdge, LaggedGraph
from doalg.graph.links import links_of, within_a_period
from doalg.render.text import quoted

_WORD = re.compile(r"\w+")
_DOT_ENDS = {
    "-->": "",
    "<->": " [dir=both,style=dashed,constraint=false]",
    "---": " [dir=none]",
    "o->": " [dir=both,arrowtail=odot]",
    "o-o": " [dir=both,arrowtail=odot,arrowhead=odot]",
    "o--": " [dir=back,arrowtail=odot]",
}
_MERMAID_ENDS = {"-->": "-->", "<->": "<-.->", "---": "---", "o-o": "o--o"}


def _bare(name: str) -> str:
    return name if name.isalnum() or _WORD.fullmatch(name) else quoted(name)


def _ascii(name: str) -> str:
    """DAGitty takes only ASCII without quotes."""
    return _bare(name) if name.isascii() else quoted(name)


def _number(value: float) -> str:
    """Exact, and with no exponent, which DAGitty would misread."""
    text = repr(value + 0.0)
    if "e" in text:
        from decimal import Decimal

        return format(Decimal(text), "f")
    return text.removesuffix(".0")


def _attributes(graph: NamedNodes, mark: Callable[[str], str], pos: Callable[[float, float], str]) -> dict[str, str]:
    attrs: dict[str, list[str]] = {}
    for kind, names in graph.marks.items():
        for name in names:
            attrs.setdefault(name, []).append(mark(kind))
    for name, position in graph.positions.items():
        attrs.setdefault(name, []).append(f'pos="{pos(*position)}"')
    return {name: f" [{','.join(words)}]" for name, words in attrs.items()}


def _dagitty_attributes(graph: NamedNodes) -> dict[str, str]:
    return _attributes(graph, str, lambda x, y: f"{_number(x)},{_number(y)}")


def _node_statements(graph: NamedNodes, joined: set[str]) -> list[str]:
    """For the nodes that have attributes, and those that no edge names."""
    attributes = _dagitty_attributes(graph)
    return [_bare(name) + attributes.get(name, "") for name in graph.nodes if name in attributes or name not in joined]


def _class_line(graph: GraphClass) -> str:
    joined = {name for link in graph.links for name in link[::2]}
    pieces = [f"{_bare(a)} {sign_of(ends)} {_bare(b)}" for a, ends, b in graph.links]
    pieces += _node_statements(graph, joined)
    return f"{graph.kind} {{ {'; '.join(pieces)} }}"


def _lagged_line(graph: LaggedGraph) -> str:
    edges = graph.all_edges
    joined = {name for edge in edges for name in (edge.earlier, edge.later)}
    pieces = [_lagged_text(edge, _bare) for edge in edges]
    pieces += _node_statements(graph, joined)
    text = "; ".join(pieces)
    return text if text.isprintable() and not text.startswith('"') else f"dag {{ {text} }}"


def _lagged_text(edge: LaggedEdge, name: Callable[[str], str]) -> str:
    link = f"{name(edge.earlier)} {sign_of(edge.ends)} {name(edge.later)}"
    return f"{link} [lag={edge.lag}]" if edge.lag else link


def one_line(graph: WrittenGraph) -> str:
    if isinstance(graph, GraphClass):
        return _class_line(graph)
    if isinstance(graph, LaggedGraph):
        return _lagged_line(graph)
    names, attributes = list(map(_bare, graph.nodes)), _dagitty_attributes(graph)
    parents, children, siblings = graph.edges.parents, graph.edges.children, graph.edges.siblings
    pieces = []
    last = None
    for node, ends in enumerate(children):
        for child in ends:
            pieces.append(f" -> {names[child]}" if node == last else f"; {names[node]} -> {names[child]}")
            last = child
    pieces += [f"; {names[a]} <-> {names[b]}" for a, ends in enumerate(siblings) for b in ends if a < b]
    pieces += [
        f"; {names[node]}{attributes.get(name, '')}"
        for node, name in enumerate(graph.nodes)
        if name in attributes or not (parents[node] or children[node] or siblings[node])
    ]
    text = "".join(pieces)[2:]
    # With no arrow, or with a line break in a name, quoted names could pass for another format.
    doubtful = not text.isprintable() or (text.startswith('"') and not any(children) and not any(siblings))
    return f"dag {{ {text} }}" if doubtful else text


def dagitty(written: WrittenGraph) -> str:
    graph, lagged = within_a_period(written)
    attributes = _dagitty_attributes(graph)
    lines = [_ascii(name) + attributes.get(name, "") for name in graph.nodes]
    lines += [f"{_ascii(a)} {sign_of(ends)} {_ascii(b)}" for a, ends, b in links_of(graph)]
    lines += [_lagged_text(edge, _ascii) for edge in lagged]
    return "\n".join([f"{graph.kind} {{", *lines, "}"])


def _dot_label(name: str) -> str:
    """Graphviz would show a name of its own for one that starts with %, and decode what looks like an entity."""
    return f" [label={quoted(name.replace('&', '&amp;'))}]" if re.search(r"^%|&.+;", name) else ""


def dot(written: WrittenGraph) -> str:
    """With DoWhy's observed="no" for a hidden node. In Graphviz y grows upwards."""
    from doalg.formats.vocabulary import HIDDEN_LABEL

    graph, lagged = within_a_period(written)
    attributes = _attributes(
        graph,
        lambda mark: 'observed="no",style=dashed' if mark == "latent" else f"{mark}=true",
        lambda x, y: f"{_number(x)},{_number(-y)}!",
    )
    for name in graph.observed:
        if HIDDEN_LABEL.search(name.lower()):
            attributes[name] = attributes.get(name, "") + ' [observed="yes"]'
    lines = [quoted(name) + attributes.get(name, "") + _dot_label(name) for name in graph.nodes]
    lines += [f"{quoted(a)} -> {quoted(b)}{_DOT_ENDS[ends]}" for a, ends, b in links_of(graph)]
    lines += [
        f'{quoted(a)} -> {quoted(b)}{_DOT_ENDS[ends]} [lag={lag},label="lag {lag}"]' for a, ends, b, lag in lagged
    ]
    if graph.kind != "dag":
        lines.insert(0, f"class={graph.kind}")
    return "\n".join(["digraph {", *(f"  {line};" for line in lines), "}"])


def mermaid(written: WrittenGraph) -> str:
    """A flowchart. Names are labels, with each sign written as an entity, so that none is read as markup."""
    from doalg.draw.style import FILLS
    from doalg.formats.vocabulary import HIDDEN_LABEL

    graph, lagged = within_a_period(written)
    index = graph.index
    labels = [re.sub(r"[^\w .,-]|(?<![^\W_])_|_(?![^\W_])", lambda sign: f"#{ord(sign[0])};", n) for n in graph.nodes]
    lines = [f'n{node}(["{label}"])' for node, label in enumerate(labels)]
    for a, ends, b in links_of(graph):
        if ends not in _MERMAID_ENDS:
            raise GraphError(
                f"Mermaid cannot draw {edge_text((a, ends, b))}, which has a circle at one end only. "
                "Ask for SVG, TikZ, DOT or DAGitty."
            )
        lines.append(f"n{index[a]} {_MERMAID_ENDS[ends]} n{index[b]}")
    lines += [f"n{index[a]} {_MERMAID_ENDS[ends]}|lag {lag}| n{index[b]}" for a, ends, b, lag in lagged]
    if graph.kind != "dag":
        lines.append(f"%% class: {graph.kind}")
    # A name such as "Unmeasured cost" would otherwise read back as hidden.
    lines += [f"class n{index[name]} observed" for name in graph.observed if HIDDEN_LABEL.search(name.lower())]
    for mark, names in graph.marks.items():
        if names:
            style = "stroke-dasharray:4 3" if mark == "latent" else f"fill:{FILLS[mark]}"
            nodes = ",".join(f"n{node}" for node in sorted(graph.numbers(names)))
            lines += [f"classDef {mark} {style}", f"class {nodes} {mark}"]
    return "\n  ".join(["flowchart LR", *lines])
