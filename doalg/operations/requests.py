"""The groups of fields that several requests share. A group's docstring is its heading in the help."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from doalg.api.graph import Graph, posed_graph
from doalg.errors import GraphError, QueryError
from doalg.expr.tree import Expr
from doalg.formats.loading import read_mixed
from doalg.formats.settings import Coding, ReadSettings
from doalg.operations.option_values import node_names, sets_in, symbols_in
from doalg.operations.parameters import NodeNames, Option, Request, Texts, parameters_of
from doalg.render.notation import DEFAULT, Notation

Query = Annotated[
    str | None,
    Option(
        "such as P(Y | do(X)), or a quantity such as ATE; by default, the effect of the marked exposure",
        positional=True,
    ),
]
Tables = Annotated[
    Sequence[Any],
    Option("a CSV, Parquet, Excel, Stata, SPSS or R file, or one for each --data", kind="tables", positional=True),
]
Policies = Annotated[str | None, Option('a JSON table for each policy, such as {"g": {"0": 1, "1": 0}}', kind="source")]
SearchBudget = Annotated[int | None, "the most work that a search may do (default: 1000, a few seconds)"]
Continuous = Annotated[NodeNames, "treat this column as continuous, however few values it has"]
Weights = Annotated[str | None, "the column of sampling weights"]
Cluster = Annotated[str | None, "the column that says which rows were sampled or assigned together"]
Strata = Annotated[str | None, "the column of the strata within which the sample was drawn"]
CountsOption = Annotated[str | None, "the column that says how many observations each row stands for"]
DropMissing = Annotated[bool, "leave out the rows that have missing cells"]
Confidence = Annotated[float, "the level of the intervals"]
Missing = Annotated[
    NodeNames, 'a variable that is missing when R_NAME is 0; "NAME=R" names its indicator; "drop-out": nobody returns'
]
SymbolsOption = Annotated[Texts, 'what to call a variable, as in "Blood pressure=B"']


class GraphRequest(Request):
    """The graph"""

    source: Annotated[object, Option("a graph file, - for stdin, or graph text", "graph", "graph", positional=True)]
    latent: Annotated[NodeNames, "mark this node as hidden"] = ()
    rows: Annotated[Literal["causes", "effects"] | None, "what the rows of a matrix stand for"] = None
    coding: Annotated[Coding | None, "the program whose codes for edges a matrix holds"] = None
    names: Annotated[Texts, 'names for nodes that are only numbered, in their order: "Age,Dose,Pain"'] = ()
    pick: Annotated[int | str | None, Option("one of a script's graphs, by its number or name", kind="value")] = None
    unroll: Annotated[int | None, "write a graph with lags out as a study of this many periods"] = None

    @property
    def settings(self) -> ReadSettings:
        return ReadSettings(self.rows, self.coding, tuple(node_names(self.names, ())) if self.names else (), self.pick)

    @cached_property
    def graph(self) -> Graph:
        try:
            graph = Graph(self.source, latent=self.latent, **self.settings._asdict())
        except GraphError as error:
            if error.node in self.latent:
                error.field = "latent"
            raise
        return graph if self.unroll is None else graph.unroll(self.unroll)

    def spelled_out(self) -> Self:
        """With one name in each entry: "X,Y" is two, unless a node is called so."""
        lists = [p.attribute for p in parameters_of(type(self)).values() if p.kind == "names"]
        given = {name: vars(self)[name] for name in lists if name in vars(self)}
        if not any("," in entry for entries in given.values() for entry in entries):
            return self
        source = self.source
        nodes = set(source.nodes) if isinstance(source, Graph) else read_mixed(source, self.settings).all_nodes()
        fields: dict[str, Any] = {name: node_names(entries, nodes) for name, entries in given.items()}
        return type(self)(**vars(self) | fields)


class QuantityOptions(GraphRequest):
    """Named quantities"""

    treatment: Annotated[
        str | None, "the treatment of a quantity, such as ATE or NDE; by default, the node marked exposure"
    ] = None
    outcome: Annotated[str | None, "the outcome of the quantity; by default, the node marked outcome"] = None
    given: Annotated[NodeNames, "a covariate, for the quantity at each of its values"] = ()
    mediators: Annotated[NodeNames | None, "a mediator; by default, every observed node on a causal path"] = None
    within: Annotated[
        NodeNames | None, "a covariate within whose strata an IDE or IIE draws the mediators; by default, all of them"
    ] = None
    instrument: Annotated[str | None, 'the instrument of a LATE; "Z=0" if that is the value that encourages'] = None
    paths: Annotated[Texts, 'a path of a path-specific effect, such as "X -> M -> Y"'] = ()
    treated: Annotated[int | float | str, Option("the treatment's value under treatment", kind="value")] = 1
    control: Annotated[int | float | str, Option("the treatment's value under control", kind="value")] = 0

    def spelled(self, query: str | None) -> str | Expr | None:
        """The query, or the quantity that it names with these options."""
        if not (used := [name for name in QuantityOptions.__annotations__ if name in vars(self)]):
            return query
        if not (query and query.strip().isalpha()):
            message = f"`{used[0]}` goes with a named quantity. Give one as the query, such as ATE, or leave it out."
            raise QueryError(message, field=used[0])
        from doalg.api.quantities import quantity

        return self.call(quantity, self.graph, query.strip())


class DataOptions(Request):
    """The data at hand"""

    data: Annotated[Texts | None, 'a distribution at hand, such as "P(Y | do(M))", or "all experiments"'] = None
    missing: Missing = ()
    assume: Annotated[Texts, 'an assumption beyond the graph, such as "monotone(Z -> X)" or "binary(X)"'] = ()


class EvidenceOptions(Request):
    """Evidence"""

    proof: Annotated[bool, "add the proof and its assumptions, or the counterexample"] = False
    certificate: Annotated[bool, "the same as --proof"] = False


class NotationOptions(GraphRequest):
    """Notation"""

    style: Annotated[
        Literal["do", "subscript", "potential"] | None,
        Option("write P(y | do(x)), P(y_x) or P(Y(x) = y); by default, as given", "notation"),
    ] = None
    letter: Annotated[Literal["P", "p"], "the letter for probabilities"] = "P"
    continuous: Annotated[NodeNames, "write integrals and densities for this variable, or for all with *"] = ()
    expectations: Annotated[bool, "write weighted sums as expectations"] = False
    symbol: SymbolsOption = ()
    set: Annotated[Texts, 'a symbol for several variables, as in "L=Age,Sex"'] = ()
    abbreviate: Annotated[bool | None, "use short symbols and a legend (default: where names are long or many)"] = None
    width: Annotated[
        float | None, "the width of typeset lines in points (default: 345, or 450 in a report; 0: no limit)"
    ] = None
    columns: Annotated[int, "the width of lines of text, or 0 for no limit"] = DEFAULT.columns
    unicode: Annotated[bool, "keep in LaTeX the letters that pdflatex lacks, for XeLaTeX and LuaLaTeX"] = False

    @cached_property
    def notation(self) -> Notation:
        notation = DEFAULT
        if not vars(self).keys().isdisjoint(NotationOptions.__annotations__):
            continuous = "*" in self.continuous or self.continuous
            named = {"symbols": symbols_in(self.symbol), "sets": sets_in(self.set, self.graph.nodes)}
            notation = self.call(Notation, continuous=continuous, **named)
        # In a series, the answer's window says which nodes there are.
        return notation if self.graph.lagged else notation.on(posed_graph(self.graph))


class TableOptions(Request):
    """Reading tables"""

    counts: CountsOption = None
    categorical: Annotated[NodeNames, "treat this column's values as categories, whatever they look like"] = ()
    drop_missing: DropMissing = False


class TimeOptions(Request):
    """Series and panels"""

    time: Annotated[str | None, "for a graph with lags or periods, the column of times: numbers or dates"] = None
    unit: Annotated[str | None, "in a panel, the column that says which unit a row is of"] = None
