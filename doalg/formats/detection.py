"""Telling a graph's format from its text. Only the reader that is needed is imported."""

import re

from doalg import limits
from doalg.disk import Readable, name_of, read_text
from doalg.errors import FileError, GraphError, ParseError
from doalg.formats.openings import format_of, read_as
from doalg.formats.settings import ReadSettings
from doalg.graph.mixed import MixedGraph
from doalg.syntax.graphs import scan_graph

_ENDINGS = "dagitty|dag|dot|gv|gml|graphml|xml|json|txt|csv|tsv|xlsx?|dta|sav|rds|bif|xdsl|mmd|[rq]?md|ipynb"
_FILE_NAME = rf"(?i)\s*[\w./\\:~ -]+\.(?:{_ENDINGS})\s*"
_LEGACY = r"(?:\s++|#.*+)*+[^\n,;]{0,200}\S[ \t]++(?:[0-9]++|[EOAU]{1,4})(?:[ \t]++@\S++)?[ \t]*+\n\s*+\S"
# An arrow after a name, unlike one in a cell of its own.
_GRAPH_TEXT = r'->|<-|[\[{]|(?:(?<=\w)|(?<=[\w"] ))[→←↔]'
_ARROW_HEADER = r'(?i)\s*(?:""[,;\t]|[,;\t])?\W?(?:from|source|cause|name)\W?[,;\t][^\n<>]+\n'
# A cell of tigramite's matrix, which has no name beside it, and none in quotes round it.
_LINK_CELL = r'(?:[^{}[\]<>"]|"[^"]*+")*?[,;\t]"?(?:-->|<--|o-[o>]|<-o)"?[,;\n]'
# R's write.table puts spaces between cells, and quotes round the names unless it is told not to.
_SPACED = (
    r'(?i)\s*(?:"[^"\n]*+"(?: "[^"\n]*+")++ *\n|from to\b[\w. ]*+\n|[\w.]++(?: [\w.]++)++ *\n\S++(?: [-+\d.e]++)++ *\n)'
)
# A matrix without a header. DAGitty's older code may be all numbers too, but has a blank line.
_NUMBERS = r"\s*+(?:#.*+\n)*+(?:(?:[-+]?\d[-+\d.e]*+ *+){2,}+(?:\n|\Z)){2,}+\s*+"
_CODE = (".r", ".py")
_DOCUMENTS = (*_CODE, ".rmd", ".qmd", ".md", ".markdown", ".ipynb")
_NOTEBOOK = r'\s*+\{\s*+"(?:cells|metadata|nbformat\w*+)"\s*+:'
# Read as graph text, model <- "Y ~ X" would be an edge.
_ASSIGNED = r"""(?:\s++|#.*+)*+[\w.]++\s*+<-\s*+["'][^"']*?[{~\n]"""
# What is recognised and not read, and what to do.
_UNREAD = {
    r"\\begin\{tikz(?:picture|cd)\}|\\tikz\b|\\xymatrix": (
        "This is a drawing in TikZ or another package of LaTeX, which doalg does not read. Write its arrows as "
        "graph text, as in X -> Y; X <-> Y. Then doalg graph --to tikz draws it again."
    ),
    r"\A\s*+(?:%.*+\s*+)*+\*(?:[Vv]ertices|[Nn]etwork)\b": (
        "This is Pajek's format, which doalg does not read. Load it with networkx.read_pajek, and give that."
    ),
    r"~->\[DNET": "This is Netica's format, which doalg does not read. Open it in GeNIe, and save it as XDSL or NET.",
    r"\A\s*+(?:sequenceDiagram|classDiagram|stateDiagram|erDiagram|mindmap)\b": (
        "Of Mermaid's diagrams, doalg reads only flowcharts. Start with flowchart LR, and write A --> B."
    ),
    r"\.add_edges?(?:_from)?\(|\b(?:DiGraph|Digraph|DAG|BayesianNetwork|graph_from_\w++|create_graph|set\.arc)\(": (
        "This script builds its graph as it runs, and doalg runs nothing. In Python give the graph itself to "
        "doalg.Graph. Otherwise save it as DOT or an edge list, and give that."
    ),
}
_NO_GRAPH = (
    "There is no graph here. In a script or a page doalg looks for DAGitty code, dagify(), DOT, GML, Mermaid, "
    "and the models of lavaan and bnlearn, written out in full."
)


def _is_table(text: str) -> bool:
    """Whether there are rows of cells, and nothing that only graph text has."""
    if re.match(_ARROW_HEADER, text) or re.match(_SPACED, text) or re.match(_LINK_CELL, text[:100_000]):
        return True
    return not re.search(f"--|{_GRAPH_TEXT}", text) and len(re.findall(r"\S[ ]*[,;\t][ ]*\S.*", text[:100_000])) > 1


def read(text: str, settings: ReadSettings, file_name: str = "") -> MixedGraph:
    """Text is first taken for one graph, unless `file_name`, in lower case, or its opening shows a document."""
    limits.require(len(text), limits.TEXT_CHARACTERS, "characters")
    text = text.removeprefix("\ufeff")
    if "\0" in text and format_of(text) != "dagitty":
        raise ParseError("This is not text, or not UTF-8. Save it again with the encoding UTF-8.")
    lines = text.replace("\r\n", "\n").replace("\r", "\n")
    fenced = text.lstrip().startswith("```")
    is_document = file_name.endswith(_DOCUMENTS) or re.match(_NOTEBOOK, lines) or re.match(_ASSIGNED, lines)
    search_first = is_document or fenced or settings.pick is not None
    if search_first and (graph := _in_document(lines, settings, file_name)):
        return graph
    if settings.pick is not None:
        raise GraphError("pick chooses among the graphs in a script or a page, but there are none. Leave it out.")
    if fenced:
        text, lines = (re.sub(r"(?m)^```.*", "", each) for each in (text, lines))
    is_table = file_name.endswith((".csv", ".tsv"))
    fault = ParseError(_NO_GRAPH)
    try:
        # In a script, a <- b is no edge.
        if not file_name.endswith(_CODE) or format_of(lines):
            return _alone(text, lines, settings, is_table)
    except ParseError as error:
        if format_of(lines) in ("graph_json", "gml", "bayes_nets", "mermaid") and not re.match(_NOTEBOOK, lines):
            raise
        fault = error
    if not (search_first or is_table) and (graph := _in_document(lines, settings, file_name)):
        return graph
    for sign, message in _UNREAD.items():
        if re.search(sign, lines):
            raise ParseError(message)
    if is_document or re.search(r"(?m)^(?:library\(|import \w|```)", lines):
        raise ParseError(_NO_GRAPH)
    raise fault


def _in_document(text: str, settings: ReadSettings, file_name: str) -> MixedGraph | None:
    from doalg.formats import documents

    if re.match(_NOTEBOOK, text):
        text = documents.notebook_text(text)
    graphs = documents.graphs_in(text, is_code=file_name.endswith(_CODE))
    return documents.chosen(text, graphs, settings.pick) if graphs else None


def _alone(text: str, lines: str, settings: ReadSettings, is_table: bool) -> MixedGraph:
    """`lines` is `text` with plain line ends. Graph text keeps its own, which a quoted name may hold."""
    if (module := format_of(lines)) == "dagitty":
        return scan_graph(text) or read_as("dagitty", text)
    if module:
        return read_as(module, lines)
    is_table = is_table or bool(re.fullmatch(_NUMBERS, lines))
    if not is_table and re.match(_LEGACY, lines) and not re.search(_GRAPH_TEXT, text):
        return read_as("legacy", lines)
    if is_table or _is_table(lines):
        from doalg.formats import cells, edge_lists

        return edge_lists.read(cells.rows_of_text(lines), settings)
    if len(text) < 1000 and re.fullmatch(_FILE_NAME, text):
        raise FileError(
            f'{text.strip()} looks like a file name, not a graph. In Python use read_graph("{text.strip()}").'
        )
    if re.fullmatch(r'\s*+"(?=[^"]*(?:->|<-|[→←↔]))[^"]*+"\s*', text):
        raise ParseError("The whole graph stands in quotes, which would make it one node's name. Remove them.")
    return scan_graph(text) or read_as("dagitty", text)


def read_file(path: Readable, settings: ReadSettings) -> MixedGraph:
    from doalg.data.saved import is_saved

    if is_saved(path) and settings.pick is None:
        from doalg.formats import cells, edge_lists

        return edge_lists.read(cells.rows_of_file(path), settings)
    return read(read_text(path), settings, name_of(path).lower())
