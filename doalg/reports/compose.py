"""Putting a report together: one notation for all its formulas, and then its sections."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from doalg.expr.tree import Expr, Formula
from doalg.problem import Problem
from doalg.render.derivations import contents, for_proof
from doalg.render.latex import Latex
from doalg.render.legend import abbreviated
from doalg.render.mathml import MathML
from doalg.render.notation import Notation
from doalg.render.subscripts import in_one_world
from doalg.reports import references
from doalg.reports.derived_sections import write_derived
from doalg.reports.estimate_section import write_estimate
from doalg.reports.findings import Derived, Underived, is_readable
from doalg.reports.html_page import HtmlPage
from doalg.reports.latex_page import LatexPage
from doalg.reports.page import WIDTH, Page
from doalg.reports.report_writer import ReportWriter
from doalg.reports.sources_in_words import laws_and_gaps
from doalg.reports.underived_sections import write_underived

if TYPE_CHECKING:
    from doalg.estimation.results import Estimated

FORMATS = ("latex", "html", "bibtex")


def new_page(form: str, notation: Notation, exprs: Iterable[Expr | Formula], nodes: Iterable[str]) -> Page:
    """An empty page in one of `FORMATS`, which is to show these expressions and nodes."""
    if form == "html":
        return HtmlPage(MathML(replace(notation, unicode=True), exprs, nodes))
    return LatexPage(Latex(notation, exprs, nodes))


def at_page_width(notation: Notation) -> Notation:
    return replace(notation, width=WIDTH) if notation.width is None else notation


def compose(
    problem: Problem,
    result: Derived | Underived,
    estimate: "Estimated | None",
    form: str,
    notation: Notation,
    title: str | None,
) -> str:
    graph, query = problem.graph, problem.query
    asked = at_page_width(notation.on(graph))
    shown = in_one_world(query, graph) if asked.style == "do" else query
    exprs: list[Expr | Formula] = [shown, *laws_and_gaps(problem.sources)[0]]
    if isinstance(result, Derived):
        chains = result.chains if is_readable(result.chains) else ()
        own = for_proof(asked, problem, chains, result.formula)
        exprs += [*contents(chains, result.formula)[0], *filter(None, [result.influence])]
    else:
        formulas = [each.formula for each in (*result.possibilities, *result.remedies) if each.formula]
        own = abbreviated(asked, problem, formulas)
        exprs += [*formulas, *(remedy.query for remedy in result.remedies)]
    # The user's symbols and sets serve the figure too, where the formulas do not use them.
    own = replace(own, symbols=dict(asked.symbols) | dict(own.symbols), sets=dict(asked.sets) | dict(own.sets))
    writer = ReportWriter(new_page(form, own, exprs, graph.nodes), problem, shown, asked)
    if isinstance(result, Derived):
        write_derived(writer, result)
    else:
        write_underived(writer, result)
    if estimate:
        write_estimate(writer.page, writer.prose, estimate)
    return references.document(writer.page, writer.papers, form, title or "Causal identification")
