"""What the sections of a report share: the page, the problem, and the papers that have been cited."""

from collections.abc import Iterable

from doalg.expr.tree import Expr
from doalg.expr.walk import terms
from doalg.graph.any_member import as_written
from doalg.problem import Problem
from doalg.render.notation import Notation
from doalg.render.statements import in_sentence
from doalg.reports import references
from doalg.reports.page import Page, Text
from doalg.reports.prose import typeset
from doalg.reports.sources_in_words import sources_in_words


class ReportWriter:
    """`shown` is the query as it is printed. `asked` is the user's notation, before any symbols were chosen."""

    def __init__(self, page: Page, problem: Problem, shown: Expr, asked: Notation) -> None:
        self.page, self.show, self.shown, self.asked = page, page.show, shown, asked
        self.problem, self.graph, self.query = problem, problem.graph, problem.query
        self.papers, self.kind = references.for_problem(problem), as_written(problem.graph).kind

    def prose(self, sentence: str) -> Text:
        return typeset(sentence, self.show, self.show.variables, terms(self.query))

    def names(self, names: Iterable[str]) -> Text:
        return in_sentence(self.show.node_list(self.graph.in_order(names)))

    def sources(self) -> Text:
        return sources_in_words(self.problem, self.show)


def write_legend(page: Page) -> None:
    show = page.show
    entries: list[Text] = [[symbol, f" be {name}"] for symbol, name in show.explained()]
    for name, members in dict(show.notation.sets).items():
        comma = "; " if any("," in var for var in members) else ", "
        entries.append([show.node(name), f" = ({comma.join(members)})"])
    if entries:
        joints = ["Let ", *[", "] * (len(entries) - 2), ", and " if entries[2:] else " and "]
        page.paragraph(*(part for joint, entry in zip(joints, entries, strict=False) for part in (joint, *entry)), ".")

    if sentences := show.about_periods():
        page.paragraph(*(each for parts in sentences for part in parts for each in (part, " ")))
