"""The sections of a report on a query that has no formula: why not, and what would give one."""

from itertools import groupby

from doalg.draw.highlight import PLAIN, Highlight, edges_of, of_hedge
from doalg.expr.tree import Formula
from doalg.expr.walk import shape
from doalg.graph.any_member import as_written
from doalg.graph.classes import AnyGraph
from doalg.graph.windows import Window
from doalg.identification.failures import Hedge
from doalg.reports import references
from doalg.reports.figure_section import write_figure
from doalg.reports.findings import Underived
from doalg.reports.page import Text
from doalg.reports.report_writer import ReportWriter, write_legend

# Past this, a formula is left out and the report says so. Nobody would read it, and TeX's memory is fixed.
_MOST_REMEDY_LINES = 12


def write_underived(writer: ReportWriter, result: Underived) -> None:
    page = writer.page
    page.section("Result")
    write_legend(page)
    page.paragraph("The query is")
    page.display(writer.show.equation(Formula(writer.shown), None))
    if result.proven:
        page.paragraph("It is not determined by the graph and ", *writer.sources(), ".", lead="Not identifiable.")
    else:
        words: Text = ["No formula was found that gives it from ", *writer.sources(), ", and none is ruled out."]
        page.paragraph(*words, lead="Unknown.")
    if not result.hedge:
        page.paragraph(*writer.prose(result.reason))
    highlight = of_hedge(writer.graph, result.hedge.inner, result.hedge.outer) if result.hedge else PLAIN
    for a, _, b in result.blamed:
        highlight |= _of_edge(as_written(writer.graph), a, b)
    write_figure(writer, highlight, highlight.nodes)
    writer.papers.add(references.HEDGES if result.hedge else references.DO_CALCULUS)
    if result.hedge:
        _hedge(writer, result.hedge)
    if result.possibilities:
        _possibilities(writer, result)
    if result.models:
        _models(writer, result.models)
    if not isinstance(writer.graph, Window):
        _remedies(writer, result)


def _of_edge(graph: AnyGraph, a: str, b: str) -> Highlight:
    edges = frozenset(edge for edge in edges_of(graph) if {a, b} == {edge[0], edge[2]})
    return Highlight(frozenset([a, b]), edges=edges)


def _hedge(writer: ReportWriter, hedge: Hedge) -> None:
    writer.page.section("The hedge")
    moral = "No observation tells that effect from the confounding: the sets form a hedge (Shpitser and Pearl 2006)."
    writer.page.paragraph(*writer.prose(f"{hedge.account[0].upper()}{hedge.account[1:]}."), f" {moral}")


def _possibilities(writer: ReportWriter, result: Underived) -> None:
    page = writer.page
    writer.papers.add(references.POSSIBLE_EFFECTS)
    page.section("Possible values")
    page.paragraph("The directions of some edges decide the query (Guo and Perković 2021).")
    for number, (words, formula, _, _) in enumerate(result.possibilities, 1):
        page.paragraph(*writer.prose(words), lead=f"{number}.")
        if formula:
            page.display(writer.show.equation(formula, writer.shown))
    if result.more:
        page.paragraph("There are more, which doalg identify lists.")


def _models(writer: ReportWriter, counterexample: str) -> None:
    writer.page.section("Two models")
    if writer.kind != "dag":
        writer.page.paragraph("Both are models of one member of the class.")
    if isinstance(writer.graph, Window):
        writer.page.paragraph(
            f"Both are models of {writer.graph.stretch}. Two stationary series follow, if each variable holds an "
            "independent copy of them for every position of these periods."
        )
    for is_code, lines in groupby(counterexample.split("\n"), key=lambda line: line.startswith("  ")):
        if is_code:
            writer.page.code(map(str.strip, lines))
        else:
            writer.page.paragraph(*writer.prose(" ".join(lines)))
    caret = ", and the caret in an equation is exclusive or" if " ^ " in counterexample else ""
    writer.page.paragraph(f"All random draws are independent{caret}.")


def _remedies(writer: ReportWriter, result: Underived) -> None:
    page = writer.page
    page.section("Remedies")
    for number, (words, formula, provisos, query) in enumerate(result.remedies, 1):
        if not formula:
            page.paragraph(*writer.prose(words), lead=f"{number}.")
            continue
        asked = writer.shown if query == writer.query else query
        lines = writer.show.equation(formula, None if provisos else asked)
        if shape(formula.formula) == shape(writer.query):
            words, lines = f"{words} That gives the query directly.", []
        elif len(lines) > _MOST_REMEDY_LINES:
            words, lines = f"{words} The formula then takes {len(lines):,} lines; doalg remedy gives it.", []
        page.paragraph(*writer.prose(words), lead=f"{number}.")
        if lines:
            page.display(lines)
        for proviso in provisos:
            page.paragraph(*writer.prose(f"With {proviso}."))
        if provisos[1:]:
            writer.papers.add(references.COMPLIERS)
    if result.notes:
        page.paragraph(*writer.prose(" ".join(result.notes)))
