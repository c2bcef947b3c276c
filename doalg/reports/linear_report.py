"""The sections of a report on a linear model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from doalg.answers.linear_answers import LinearIdentified
from doalg.draw.highlight import PLAIN
from doalg.draw.scene import Scene, scene, with_arcs, with_key
from doalg.errors import LimitError
from doalg.expr.tree import Expr, Formula
from doalg.graph.diagram import Diagram
from doalg.linear_models.estimated_paths import PathEstimate
from doalg.linear_models.linear_layout import PathLayout, with_initials
from doalg.linear_models.linear_study import MORE_CONSTRAINTS, NO_CONSTRAINTS, LinearStudy
from doalg.linear_models.path_coefficients import PathCoefficient
from doalg.linear_models.path_model import PathModel
from doalg.render.lines import Line
from doalg.render.notation import Notation
from doalg.render.statements import in_sentence
from doalg.reports.compose import at_page_width, new_page
from doalg.reports.estimate_section import write_estimate
from doalg.reports.figure import is_legible
from doalg.reports.page import WIDTH, Text
from doalg.reports.prose import typeset
from doalg.reports.references import HALF_TREKS, INSTRUMENTAL_SETS, LATENT_VARIABLES, PATH_COEFFICIENTS, document
from doalg.reports.report_writer import write_legend

if TYPE_CHECKING:
    from doalg.estimation.results import Estimated

_CHECKED = "Each was checked exactly in a random model."
_PAPERS = {"conditional instrument": INSTRUMENTAL_SETS, "instrumental set": INSTRUMENTAL_SETS, "half-trek": HALF_TREKS}
_FIGURE_HEIGHT = 400.0
_MOST_CONSTRAINTS = 100


def linear_document(study: LinearStudy, form: str, notation: Notation, title: str | None) -> str:
    """All the coefficients of a model."""
    sections = _LinearSections(study.model.paths, study.model.acyclic, form, notation, [])
    sections.study(study)
    return sections.finished(study.model.coefficients, title or "A linear model")


def linear_answer_document(
    answer: LinearIdentified, estimate: "Estimated | None", form: str, notation: Notation, title: str | None
) -> str:
    """One query that linearity identifies."""
    graph, estimand = answer.problem.graph, answer.estimand
    sections = _LinearSections(estimand.model, graph, form, notation.on(graph), [answer.query, estimand])
    sections.answer(answer, estimate)
    return sections.finished(estimand.slopes, title or "Causal identification")


class _LinearSections:
    """`acyclic` is the graph of `paths` without the edges that close loops, and `exprs` are all that will be shown."""

    def __init__(
        self, paths: PathModel, acyclic: Diagram, form: str, notation: Notation, exprs: Sequence[Expr | Formula]
    ) -> None:
        self.page = new_page(form, at_page_width(with_initials(paths, notation, True)), exprs, paths.nodes)
        self.paths, self.acyclic, self.form, self.show = paths, acyclic, form, self.page.show
        self.layout = PathLayout(self.show, paths)

    def finished(self, shown: Sequence[PathCoefficient], title: str) -> str:
        papers = {PATH_COEFFICIENTS, *(_PAPERS[each.method] for each in shown if each.method in _PAPERS)}
        if self.paths.latent & self.paths.stand_ins.keys():
            papers.add(LATENT_VARIABLES)
        return document(self.page, papers, self.form, title)

    def answer(self, answer: LinearIdentified, estimate: "Estimated | None") -> None:
        page, show = self.page, self.show
        self._model()
        page.section("Result")
        page.paragraph("The graph alone gives no formula for the query, but the linear model does:")
        page.display(answer.estimand.lines(show, answer.query))
        methods = [f"{each.title}: {each.description}." for each in answer.estimand.slopes if each.atom.kind != "slope"]
        page.paragraph(*self._prose(" ".join([*methods, *answer.notes, _CHECKED])))
        if estimate:
            write_estimate(page, self._prose, estimate)

    def study(self, study: LinearStudy) -> None:
        page = self.page
        self._model()
        page.section("Coefficients")
        page.paragraph(study.model.summary)
        for each, lines in study.model.laid_out(self.layout, 0):
            self._entry(each, lines)
        if study.effects or study.implied:
            page.section("Effects and covariances")
        for each in study.effects:
            self._entry(each, each.lines(self.layout) if each.status == "identified" else [])
        for implied in study.implied:
            page.paragraph(*self._prose(f"{implied.of} is"))
            page.display(self.show.indented(study.model.wright.symbols.rows(implied.formula, self.layout), 0, 1))
        self._estimates(study)
        self._constraints(study)

    def _prose(self, sentence: str) -> Text:
        return typeset(sentence, self.show, self.paths.nodes)

    def _model(self) -> None:
        page, show, paths = self.page, self.show, self.paths
        page.section("Model")
        write_legend(page)
        page.paragraph("Up to a constant, each variable is a weighted sum of its causes, and an error:")
        page.display([line for name in paths.nodes if paths.causes[name] for line in self.layout.structural(name)])
        pairs = [show.row("(", show.nodes(pair), ")") for pair in paths.bidirected]
        text: Text = [
            "A variable without causes is its own error. The errors are uncorrelated",
            *([", except for ", *in_sentence(pairs)] if pairs else []),
            ".",
        ]
        if latent := [show.node(name) for name in paths.nodes if name in paths.latent]:
            text = [*text, " Not observed: ", *in_sentence(latent), "."]
        page.paragraph(*text)
        restrictions = [
            (atom, self.layout.number(value)) for atom, value in paths.fixed.items() if atom.kind == "error"
        ]
        restrictions += [(atom, self.layout.atom(other)) for atom, other in paths.same.items()]
        sides = [(self.layout.atom(atom), value) for atom, value in restrictions]
        if rows := [show.row(left, " = ", right) for left, right in sides if left != right]:
            page.paragraph("It is assumed that ", *in_sentence(rows), ".")
        if drawn := self._picture():
            page.figure(drawn, _FIGURE_HEIGHT, ["The path diagram. A dashed arc joins errors that may covary."])

    def _picture(self) -> Scene | None:
        """The graph is laid out without the edges that close loops, which are then drawn as arcs."""
        graph, width = self.acyclic, self.show.notation.width or WIDTH
        try:
            drawn = scene(graph, PLAIN, dict(self.show.notation.symbols), (), width / _FIGURE_HEIGHT)
        except LimitError:
            return None
        drawn = with_key(with_arcs(drawn, sorted(set(self.paths.directed) - set(graph.directed))), graph)
        return drawn if is_legible(drawn, width, _FIGURE_HEIGHT) else None

    def _entry(self, each: PathCoefficient, lines: list[Line]) -> None:
        if each.method != "fixed":
            words = f": {each.description}. {each.reason or ''}".rstrip()
            edge = "The edge " if each.asked.kind == "coefficient" else ""
            self.page.paragraph(*self._prose(edge + each.title + words))
            self.page.display(lines)

    def _estimates(self, study: LinearStudy) -> None:
        if not (estimates := study.estimates):
            return
        self.page.section("Estimates")
        self.page.paragraph(f"{estimates.heading}:")
        found = [each for each in estimates.coefficients + estimates.effects if each.estimator != "fixed"]
        self.page.display(list(map(self._estimate, found)))
        for note in estimates.notes:
            self.page.paragraph(*self._prose(note))

    def _estimate(self, each: PathEstimate) -> Line:
        show = self.show
        value, *ends = (show.literal(float(f"{x:.4g}")) for x in (each.value, *(each.interval or ())))
        interval = show.row("[", ends[0], ", ", ends[1], "]") if ends else show.words("no finite interval")
        row = show.sentence(show.row(self.layout.atom(each.atom), " = ", value), interval)
        return Line(0, row, show.words(each.estimator + (", weak" if each.weak else "")))

    def _constraints(self, study: LinearStudy) -> None:
        page = self.page
        if study.constraints is None:
            return
        page.section("Constraints")
        tests = {each.constraint: each for each in study.estimates.tests} if study.estimates else {}
        words = "The model implies these, whatever its parameters" if study.constraints else NO_CONSTRAINTS[:-1]
        page.paragraph(words + (". Each has its p-value, adjusted by Holm's method." if tests else "."))
        # Those that the data speak against come first, so that no cut hides them.
        ordered = sorted(study.constraints, key=lambda each: tests[each].p_value if tests else 0)
        lines: list[Line] = []
        for each in ordered[:_MOST_CONSTRAINTS]:
            *first, last = self.layout.vanishing(each)
            p_value = self.show.literal(float(f"{tests[each].adjusted:.2g}")) if tests else None
            lines += [*first, last._replace(reason=p_value and self.show.row("p", " = ", p_value))]
        page.display(lines)
        if not study.complete or ordered[_MOST_CONSTRAINTS:]:
            page.paragraph(MORE_CONSTRAINTS)
