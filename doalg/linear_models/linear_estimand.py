"""The estimand of a query under linearity, in covariances and ordinary means."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from doalg.api.expressions import Estimand, Influence
from doalg.errors import NoEstimandError, QueryError, listed
from doalg.expr import wire
from doalg.expr.linear_wire import LinearEstimandJson, SlopedJson
from doalg.expr.tree import ONE, Add, Expr, Formula, Number, Ref, Term, add, factors_of, product
from doalg.expr.walk import free_symbols
from doalg.graph.diagram import Diagram
from doalg.hypotheses import restricting
from doalg.linear_models.coefficient_search import LinearFindings, search
from doalg.linear_models.linear_layout import PathLayout
from doalg.linear_models.linear_queries import LinearQuery, NotAffine, linear_query
from doalg.linear_models.linear_writer import LinearWriter
from doalg.linear_models.model_reading import LINEAR_EDGES, LINEAR_NODES, model_of
from doalg.linear_models.path_coefficients import PathCoefficient
from doalg.linear_models.path_model import PathModel
from doalg.linear_models.polynomials import UNITY, Atom, Monomial, atoms_in
from doalg.problem import Problem
from doalg.render.display import Display, lines_text
from doalg.render.layout import Layout
from doalg.render.lines import Line, PieceRow
from doalg.render.notation import DEFAULT, Notation

if TYPE_CHECKING:
    from doalg.estimation.output.presentation import Estimate

# The budget of a search that is one of many.
LINEAR_TRIAL = 30


class NoLinearFormula(NamedTuple):
    """`why` ends a sentence. If `proven`, two normal linear models have one observed law and differ on the query."""

    why: str
    proven: bool = False


@dataclass(frozen=True, repr=False)
class LinearEstimand(Estimand):
    """In `formula`, a named part without a definition stands for each slope. `slopes` have their formulas."""

    query: LinearQuery = field(compare=False, kw_only=True)
    model: PathModel = field(compare=False, kw_only=True)
    findings: LinearFindings = field(compare=False, kw_only=True)

    @property
    def slopes(self) -> list[PathCoefficient]:
        return [PathCoefficient(self.model, self.findings, atom) for atom in self.query.demand.wanted]

    @property
    def method(self) -> str:
        return ": ".join(filter(None, ["linear", "; ".join(dict.fromkeys(each.description for each in self.slopes))]))

    def _sum(self, layout: PathLayout) -> PieceRow:
        show = layout.show

        def known(expr: Expr) -> tuple[Monomial, PieceRow]:
            number = factors_of(expr)[0]
            factor = number.value if isinstance(number, Number) else 1
            rest = product(factors_of(expr)[1:]) if isinstance(number, Number) else expr
            if self.query.law and isinstance(rest, Term):
                return (factor,), show.node(rest.of[0].var)
            return (factor,), [] if rest == ONE else show(rest)

        terms = []
        for slope, times in self.query.terms:
            parts = list(map(known, times.terms if isinstance(times, Add) else [times]))
            if slope and parts[1:]:
                parts = [((), show.row("(", layout.sum(parts), ")"))]
            terms += [((*number, slope) if slope else number, row) for number, row in parts]
        if law := self.query.law:
            return show.row(show.notation.letter, "(", layout.sum(terms), " = ", show.value(law), ")")
        return layout.sum(terms)

    def lines(self, show: Layout, query: Expr | None = None) -> list[Line]:
        """After `query =` if there is one; then the formula of each slope."""
        layout, formulas = PathLayout(show, self.model), self.findings.formulas
        lines = layout.equation(show(query), self._sum(layout)) if query else show.indented(self._sum(layout), 0, 2)
        if needed := self.findings.needed_by(self.query.demand.wanted):
            lines += show.indented(show.words("where"), 0, 0)
        return lines + [line for atom in reversed(needed) for line in layout.lines(atom, formulas[atom], 1)]

    def display(self, notation: Notation = DEFAULT) -> str:
        return self.equation(None, notation)

    def equation(self, query: Expr | None, notation: Notation) -> str:
        show = Display(notation, [self, query or ONE], self.model.nodes)
        return lines_text(show.legend() + self.lines(show, query))

    def text(self) -> str:
        """For people. Only the JSON is read back."""
        return self.display(Notation(columns=0))

    def latex(self, notation: Notation = DEFAULT, query: Expr | None = None) -> str:
        from doalg.render.latex import Latex, aligned

        show = Latex(notation, [self, query or ONE], self.model.nodes)
        return aligned(show.legend() + self.lines(show, query))

    def dumped(self) -> LinearEstimandJson:
        listed = self.findings.listable(self.findings.needed_by(self.query.demand.wanted))
        writer = LinearWriter(self.findings.formulas, listed)
        terms: list[SlopedJson] = [
            {"slope": writer.polynomial(((slope,),) if slope else UNITY), "times": wire.dump(times)}
            for slope, times in self.query.terms
        ]
        where = [PathCoefficient(self.model, self.findings, atom).result(writer).to_json() for atom in listed]
        node: LinearEstimandJson = {"linear": terms, "coefficients": where}
        if self.query.law:
            [node["law"]] = wire.dump_events((self.query.law,))
        return node

    def require_mean(self) -> None:
        if self.query.law:
            raise QueryError("Under linearity this needs a mean, and not a probability. Ask for E[…], or the ATE.")

    def sympy(self, domains: Any = None) -> Any:
        from doalg.render.symbolic import to_sympy

        self.require_mean()
        slopes = {each.atom: each.sympy() for each in self.slopes}
        return sum(
            to_sympy(Formula(times, free=self.free), domains) * (slopes[slope] if slope else 1)
            for slope, times in self.query.terms
        )

    def influence(self) -> Influence:
        raise NoEstimandError(
            "A formula in covariances has no printed influence function. `estimate` gives its interval."
        )

    def evaluate(self, table: Any, **options: Any) -> "Estimate":
        raise NoEstimandError('A formula in covariances is evaluated by `estimate`, with assume="linear".')


def under_linearity(problem: Problem, budget: int | None = None) -> LinearEstimand | NoLinearFormula:
    graph = problem.graph
    if type(graph) is not Diagram:
        return NoLinearFormula("it needs one finite causal diagram")
    if not problem.sources.observational or graph.selected or graph.population:
        return NoLinearFormula("it needs the joint law of the observed nodes, from one complete and unselected sample")
    if len(graph.nodes) > LINEAR_NODES or len(graph.directed + graph.bidirected) > LINEAR_EDGES:
        return NoLinearFormula(f"it serves for at most {LINEAR_NODES} nodes and {LINEAR_EDGES:,} edges")
    model = model_of(graph)
    try:
        query = linear_query(model, problem.query)
    except NotAffine as error:
        return NoLinearFormula(str(error))
    findings = search(model, query.demand, budget)
    slopes = [PathCoefficient(model, findings, atom) for atom in query.demand.wanted]
    if lacking := sorted((each for each in slopes if each.reason), key=lambda each: each.status == "unknown"):
        # Normal models need not obey any other assumption.
        proven = (
            lacking[0].status == "not identifiable" and query.is_sharp and len(restricting(problem.assumptions)) < 2
        )
        return NoLinearFormula(f"it needs {_named(lacking[0].atom, query)}. {str(lacking[0].reason)[:-1]}", proven)
    parts = (product([Ref(f"β{n}", ()), times]) if slope else times for n, (slope, times) in enumerate(query.terms))
    free = tuple(free_symbols(problem.query))
    return LinearEstimand(
        add(parts), (), free, hypotheses=problem.assumptions, query=query, model=model, findings=findings
    )


def _named(atom: Atom, query: LinearQuery) -> str:
    if atom.kind == "slope":
        return f"a combination of {listed(dict.fromkeys(map(str, atoms_in(query.demand.slopes[atom]))), 4)}"
    return f"the coefficient of {atom}" if atom.kind == "coefficient" else str(atom)
