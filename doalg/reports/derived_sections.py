"""The sections of a report on an identified query: the formula, its assumptions and its derivation."""

from collections.abc import Collection, Sequence

from doalg.api.expressions import Influence
from doalg.draw.highlight import PLAIN
from doalg.errors import listed
from doalg.expr.tree import Ratio, Ref, Sum
from doalg.expr.walk import bodies, places
from doalg.identification.interpretation.assumptions import Assumption
from doalg.identification.interpretation.saturation import is_unconstrained
from doalg.render.derivations import derivation
from doalg.render.lines import PieceRow
from doalg.render.sets import lists_in
from doalg.render.statements import statement
from doalg.reports import references
from doalg.reports.figure_section import write_figure
from doalg.reports.findings import Derived, is_readable
from doalg.reports.meanings import meanings
from doalg.reports.page import Page
from doalg.reports.report_writer import ReportWriter, write_legend

_MOST_REPEATED_LINES = 60


def write_derived(writer: ReportWriter, result: Derived) -> None:
    page, used = writer.page, result.used
    writer.papers |= {references.DO_CALCULUS, references.FACTORS, references.HEDGES}
    if used and used.kind == "g-formula":
        writer.papers.add(references.G_FORMULA)
    writer.papers |= references.for_laws(step for chain in result.chains for step in chain.steps)
    page.section("Result")
    write_legend(page)
    beyond = [each.title[0].lower() + each.title[1:] for each in result.assumptions if each.hypotheses]
    under = f", assuming {listed(beyond)} as stated below" if beyond else ""
    every = ", by one formula that holds in every member of the class" if writer.kind != "dag" else ""
    page.paragraph("The query is identifiable from ", *writer.sources(), f"{under}{every}:")
    page.display(writer.show.equation(result.formula, writer.shown))
    for words, paper in meanings(writer.query, writer.names):
        page.paragraph(*words)
        writer.papers.add(paper)
    remarks = writer.prose(" ".join(result.notes))
    if used and used.kind != "general":
        nodes = [f" {used.link} ", *writer.names(used.nodes)] if used.nodes else []
        page.paragraph(f"Method: {used.kind}", *nodes, ". " if result.notes else ".", *remarks)
    elif result.notes:
        page.paragraph(*remarks)
    mentioned = {event.var for events in lists_in([result.formula]) for event in events}
    mentioned.update(name for each in result.assumptions if each.proximal for name in each.proximal.hidden)
    write_figure(writer, PLAIN, mentioned, _adjusted(writer, result))
    _assumptions(page, result.assumptions)
    _derivation(writer, result)
    if result.influence:
        _influence(writer, result.influence)


def _adjusted(writer: ReportWriter, result: Derived) -> Collection[str]:
    """The covariates of an adjustment, a g-formula or a mediation formula."""
    kind = result.used.kind if result.used else None
    if result.used and kind in ("adjustment", "difference in differences", "mediation formula"):
        return result.used.nodes
    if roles := next((each.proximal for each in result.assumptions if each.proximal), None):
        return roles.covariates
    nodes = [node for body in bodies(result.formula) for _, node in places(body)]
    summed = {event.var for node in nodes if isinstance(node, Sum) for event in node.over}
    summed.difference_update(writer.problem.variables)
    affected = set(writer.graph.descendants(writer.problem.treatments))
    if kind == "Wald ratio":
        return summed - affected
    if kind == "g-formula":
        # What follows a treatment is a mediator, unless a later treatment depends on it.
        return summed - affected.difference(writer.graph.ancestors(writer.problem.treatments))
    sums = [node for node in nodes if isinstance(node, Sum | Ratio)]
    is_mediation = references.MEDIATION in writer.papers and len(sums) == 1
    return summed - affected if is_mediation else ()


def _assumptions(page: Page, assumptions: Sequence[Assumption]) -> None:
    page.section("Assumptions")
    for assumption in assumptions:
        first, *rest = statement(assumption, page.show)
        opening = first[:1].upper() + first[1:] if isinstance(first, str) else first
        page.paragraph(opening, *rest, lead=f"{assumption.title}.")


def _derivation(writer: ReportWriter, result: Derived) -> None:
    page, show = writer.page, writer.show
    steps = [step for chain in result.chains for step in chain.steps]
    page.section("Derivation")
    passages = derivation(result.chains, result.formula, show) if is_readable(result.chains) else []
    # Steps that repeat for each period would fill pages, and say no more than the formula does.
    repeats = show.notation.periods and sum(len(lines) for _, lines in passages) > _MOST_REPEATED_LINES
    if not steps:
        page.paragraph("The data give the query as it stands.")
    elif repeats or not passages:
        page.paragraph(
            f"The derivation has {len(steps):,} steps, which doalg's kernel has checked. It is too long to print "
            "here; doalg identify gives it with the option --proof."
        )
    else:
        key: list[str | PieceRow] = ["Each step has been checked by doalg's kernel."]
        if any(step.independence for step in steps):
            key += [" The rules are those of the do-calculus (Pearl 1995). A bar above a subscript of "]
            key += [show.row("G"), " cuts the edges into those nodes, and a bar below cuts the edges out of them."]
            if writer.kind != "dag":
                key.append(" Each independence holds in every member of the class.")
        elif any(step.rule == "counterfactual" for step in steps):
            writer.papers.add(references.POTENTIAL_OUTCOMES)
        page.paragraph(*key)
        for title, lines in passages:
            if title:
                page.paragraph(lead=f"{title}.")
            page.display(lines)


def _influence(writer: ReportWriter, found: Influence) -> None:
    writer.page.section("Influence function")
    if is_unconstrained(writer.problem):
        writer.page.paragraph("The graph leaves the law of the data unconstrained, so this one is efficient:")
    else:
        writer.page.paragraph("The formula has this influence function. Another may have less variance.")
    writer.page.display(writer.show.equation(found, Ref("φ", found.observation)))
