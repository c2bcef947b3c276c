"""The sections of a report, and their wording."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby, islice

from doalg.draw.highlight import PLAIN, Highlight, of_hedge
from doalg.errors import LimitError
from doalg.expr.tree import Expr, Formula
from doalg.expr.walk import places, shape, terms
from doalg.identification.failures import Hedge
from doalg.identification.positivity import positivity
from doalg.identification.premises import KINDS, Premises
from doalg.problem import Problem
from doalg.render.derivations import contents, derivation
from doalg.render.latex import Latex
from doalg.render.lines import PieceRow
from doalg.render.mathml import MathML
from doalg.render.notation import Notation
from doalg.render.subscripts import in_one_world
from doalg.reports import references
from doalg.reports.findings import Derived, Underived
from doalg.reports.html_page import HtmlPage
from doalg.reports.latex_page import LatexPage
from doalg.reports.page import WIDTH, Page, Text
from doalg.reports.prose import typeset

FORMATS = {"latex": (LatexPage, Latex), "html": (HtmlPage, MathML)}
# Past these, a part is left out and the report says so. Nobody would read it, and TeX's memory is fixed.
MOST_PROOF_NODES = 20_000
_MOST_REMEDY_LINES = 12
_MOST_LISTED = 40


def compose(problem: Problem, result: Derived | Underived, form: str, notation: Notation, title: str | None) -> str:
    graph, query = problem.graph, problem.query
    notation = replace(notation.on(graph), width=WIDTH if notation.width is None else notation.width)
    notation = replace(notation, unicode=True) if form == "html" else notation
    shown = in_one_world(query, graph) if notation.style == "do" else query
    exprs: list[Expr | Formula] = [shown, *problem.sources.listed]
    if isinstance(result, Derived):
        exprs += contents(result.chains if _is_readable(result) else (), result.formula)[0]
    else:
        exprs += [remedy.formula for remedy in result.remedies]
    page, medium = FORMATS[form]
    writer = _Writer(page(medium(notation, exprs, graph.nodes)), problem, shown)
    if isinstance(result, Derived):
        writer.derived(result)
    else:
        writer.underived(result)
    writer.page.section("References")
    writer.page.items([paper] for paper in sorted(writer.papers))
    return writer.page.finished(title or "Causal identification")


def _is_readable(result: Derived) -> bool:
    nodes = (node for chain in result.chains for step in chain.steps for node in places(step.result))
    return next(islice(nodes, MOST_PROOF_NODES, None), None) is None


def _listed(rows: Sequence[PieceRow], comma: str = ", ") -> list[str | PieceRow]:
    """As in a sentence; a long list ends with a count."""
    items: list[str | PieceRow] = [
        *rows[:_MOST_LISTED],
        *[f"{len(rows) - _MOST_LISTED} more"] * (len(rows) > _MOST_LISTED),
    ]
    joints = ["", *[comma] * (len(items) - 2), " and " if comma == ", " else f"{comma}and "]
    return [part for pair in zip(joints, items, strict=False) for part in pair]


class _Writer:
    def __init__(self, page: Page, problem: Problem, shown: Expr) -> None:
        self.page, self.show, self.shown = page, page.show, shown
        self.problem, self.graph, self.query = problem, problem.graph, problem.query
        self.papers = references.for_problem(problem)

    def prose(self, sentence: str) -> Text:
        return typeset(sentence, self.show, self.show.variables, terms(self.query))

    def names(self, names: Iterable[str]) -> Text:
        return _listed([self.show.node(name) for name in self.graph.named(self.graph.numbers(names))])

    def derived(self, result: Derived) -> None:
        page, method = self.page, result.method
        self.papers |= {references.DO_CALCULUS, references.FACTORS, references.HEDGES}
        self.papers |= {references.G_FORMULA} if method == "g-formula" else set()
        page.section("Result")
        page.paragraph("The query is identifiable from ", *self.sources(), ":")
        page.display(self.show.equation(result.formula, self.shown))
        if remarks := [f"Method: {method}."] * (method != "general") + [*result.notes]:
            page.paragraph(*self.prose(" ".join(remarks)))
        self.setting(PLAIN)
        self.assumptions(result)
        self.derivation(result)

    def underived(self, result: Underived) -> None:
        page = self.page
        page.section("Result")
        page.paragraph("The query is")
        page.display(self.show.equation(Formula(self.shown), None))
        if result.proven:
            verdict = "Not identifiable.", "It is not determined by the graph and ", "."
        else:
            verdict = "Unknown.", "No formula was found that gives it from ", ", and none is ruled out."
        page.paragraph(verdict[1], *self.sources(), verdict[2], lead=verdict[0])
        if not result.hedge:
            page.paragraph(*self.prose(result.reason))
        self.setting(of_hedge(self.graph, result.hedge.inner, result.hedge.outer) if result.hedge else PLAIN)
        self.papers |= {references.HEDGES if result.hedge else references.DO_CALCULUS}
        if result.hedge:
            self.hedge(result.hedge)
        if result.models:
            self.models(result.models)
        self.remedies(result)

    def sources(self) -> Text:
        sources = self.problem.sources
        if sources.listed:
            return _listed([self.show(term) for term in sources.listed])
        return ["all experiments" if sources.all_experiments else "the joint distribution of the observed variables"]

    def setting(self, highlight: Highlight) -> None:
        """The figure, and what its marks and symbols mean."""
        graph, page = self.graph, self.page
        caption: list[str | PieceRow] = ["The causal graph."]
        caption += [" A two-headed edge stands for a hidden common cause."] * bool(graph.bidirected)
        caption += [" The hedge is highlighted."] * (highlight != PLAIN)
        try:
            page.figure(graph, highlight, caption)
        except LimitError:
            edges = len(graph.directed) + len(graph.bidirected)
            page.paragraph(f"The graph, with {len(graph.nodes):,} nodes and {edges:,} edges, is too large to draw.")
        marks = [
            ("The data do not include ", graph.latent),
            ("A unit is in the sample when it has the value 1 of ", graph.selected),
            ("The target population, whose distribution has a star, has the value 0 of ", graph.population),
        ]
        legend: list[str | PieceRow] = []
        for meaning, names in marks:
            legend += [meaning, *self.names(names), ". "] if names else []
        for name in dict(self.show.notation.symbols):
            legend += [self.show.node(name), f" stands for {name}. "]
        if legend:
            page.paragraph(*legend)

    def assumptions(self, result: Derived) -> None:
        show = self.show
        self.page.section("Assumptions")
        premises = Premises(self.problem, result.chains) if _is_readable(result) else None
        for name, statement in result.assumptions:
            text: Text
            if premises and name in KINDS:
                claims = [show.exchangeable(*claim) for claim in premises.independences(name)]
                text = ["The graph implies ", *_listed(claims, "; "), "."]
            elif name == "positivity":
                positive, nonzero = positivity(result.formula)
                needs = [show.row(show(term), " > ", show.literal(0)) for term in positive]
                needs += [show.row(show(part), " ≠ ", show.literal(0)) for part in nonzero]
                text = ["At all the values that the formula takes, ", *_listed(needs), "."]
            else:
                text = self.prose(statement[0].upper() + statement[1:])
            self.page.paragraph(*text, lead=f"{name.capitalize()}.")

    def derivation(self, result: Derived) -> None:
        page, show = self.page, self.show
        steps = [step for chain in result.chains for step in chain.steps]
        page.section("Derivation")
        if not steps:
            page.paragraph("The data give the query as it stands.")
        elif not _is_readable(result):
            page.paragraph(
                f"The derivation has {len(steps):,} steps, which doalg's kernel has checked. It is too long to print "
                "here; doalg identify gives it with the option --proof."
            )
        else:
            key: list[str | PieceRow] = ["Each step has been checked by doalg's kernel."]
            if any(step.independence for step in steps):
                key += [" The rules are those of the do-calculus (Pearl 1995). A bar above a subscript of "]
                key += [show.row("G"), " cuts the edges into those nodes, and a bar below cuts the edges out of them."]
            page.paragraph(*key)
            for title, lines in derivation(result.chains, result.formula, show):
                if title:
                    page.paragraph(lead=f"{title}.")
                page.display(lines)

    def hedge(self, hedge: Hedge) -> None:
        self.page.section("The hedge")
        moral = (
            "No observation tells that effect from the confounding: the sets form a hedge (Shpitser and Pearl 2006)."
        )
        self.page.paragraph(*self.prose(f"{hedge.account[0].upper()}{hedge.account[1:]}."), f" {moral}")

    def models(self, counterexample: str) -> None:
        self.page.section("Two models")
        for is_code, lines in groupby(counterexample.split("\n"), key=lambda line: line.startswith("  ")):
            if is_code:
                self.page.code(map(str.strip, lines))
            else:
                self.page.paragraph(*self.prose(" ".join(lines)))
        self.page.paragraph("The noise terms are independent, and the caret in an equation is exclusive or.")

    def remedies(self, result: Underived) -> None:
        page = self.page
        page.section("Remedies")
        for number, (words, formula, provisos) in enumerate(result.remedies, 1):
            lines = self.show.equation(formula, None if provisos else self.shown)
            if shape(formula.formula) == shape(self.query):
                words, lines = f"{words} That gives the query directly.", []
            elif len(lines) > _MOST_REMEDY_LINES:
                words, lines = f"{words} The formula then takes {len(lines):,} lines; doalg remedy gives it.", []
            page.paragraph(*self.prose(words), lead=f"{number}.")
            if lines:
                page.display(lines)
            for proviso in provisos:
                page.paragraph(*self.prose(f"With {proviso}."))
            self.papers |= {references.COMPLIERS} if provisos[1:] else set()
        if result.notes:
            page.paragraph(*self.prose(" ".join(result.notes)))
