"""How the text of each format opens, and which module reads it."""

import re
from importlib import import_module

from doalg.graph.mixed import MixedGraph

_COMMENTS = r"(?:\s++|(?:#|//).*+|/\*(?s:.*?)\*/)*+"
_TITLE = r'(?:\s+(?:[\w.]+|"[^"]*"))?'
WRAPPER = rf"(?:(?:strict\s+)?digraph{_TITLE}|dag|pdag|mag|pag)[ \t]*\{{"
# After any front matter and directives.
MERMAID = (
    r"\s*+(?:---\n(?s:.*?)\n[ \t]*+---)?+(?:\s++|%%\{(?s:.*?)(?:\}%%|\Z)|%%.*+)*+"
    r"(?:flowchart(?:-elk)?|graph)(?:[ \t]++(?:LR|RL|TB|TD|BT)\b(?!\s*+\{)|(?=[ \t]*+\n(?s:.*?)-->))"
)
_XML = r"(?s:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?:\[[^\]]*+\]|[^>\[])*+>)*+"
# Each with the module that reads it.
_OPENINGS = (
    (_COMMENTS + r"(?:dag|pdag|mag|pag)\s*\{", "dagitty"),
    (_COMMENTS + rf"(?:strict\s+)?(?:di)?graph{_TITLE}\s*\{{", "dot"),
    (_COMMENTS + r'(?:\w+[ \t]+(?:"[^"]*"|[\d.]+)\s*)*+graph\s*\[\s*\w+(?:\s*\[|\s+["\d])', "gml"),
    (_XML + r"<(?:smile|BIF)\b", "bayes_nets"),
    (r"\s*<(?:\?xml|!|(?:\w+:)?graphml)", "graphml"),
    (r'\s*\{\s*"\w*"\s*:', "graph_json"),
    (r"(?:.*\n){0,20}?\s*Graph Nodes:", "tetrad"),
    (r"(?:.*\n){0,20}?\s*<NODES>", "causalfusion"),
    (MERMAID, "mermaid"),
    (_COMMENTS + r'(?:\[|"\[[^"]*+"\s*\Z)', "bnlearn"),
    (
        r"(?:\s++|(?:[#%]|//).*+|/\*(?s:.*?)\*/)*+"
        r'(?:(?:network|class|variable|(?:discrete\s+|continuous\s+)?node)\s+(?:[\w.-]+|"[^"]*")\s*\{'
        r'|net\s*\{|belief\s+network\s+")',
        "bayes_nets",
    ),
    (
        r"(?:\s++|[#!].*+|(?:group|level) *+:.*+)*+(?:efa\(.*|[\w.]++(?:\s*+\+\s*+[\w.]++)*+\s*+)(?:= *+|<)?~",
        "lavaan",
    ),
)


def format_of(text: str) -> str | None:
    """The name of the module that reads `text`, if the way it opens says so."""
    return next((module for opening, module in _OPENINGS if re.match(opening, text, re.IGNORECASE)), None)


def read_as(form: str, text: str) -> MixedGraph:
    """By the module of that name, which is imported only now."""
    graph: MixedGraph = import_module(f"{__package__}.{form}").read(text)
    return graph
