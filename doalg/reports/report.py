"""Whole documents about an answer."""

import os
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from doalg.answers.kinds import Identified, NotIdentifiable, Unknown
from doalg.answers.linear_answers import LinearIdentified
from doalg.disk import write_text
from doalg.errors import DoalgError, FileError, propose
from doalg.linear_models.analysis import LinearModel
from doalg.linear_models.linear_study import LinearStudy
from doalg.render.display import display_formula
from doalg.render.notation import DEFAULT, Notation
from doalg.reports.compose import FORMATS, compose
from doalg.reports.findings import derived, underived
from doalg.reports.linear_report import linear_answer_document, linear_document
from doalg.reports.sources_in_words import laws_and_gaps

if TYPE_CHECKING:
    from doalg.estimation.results import Estimated

_ENDINGS = {".tex": "latex", ".html": "html", ".htm": "html", ".bib": "bibtex"}


def report(
    answer: Identified | NotIdentifiable | Unknown | LinearModel,
    path: str | PathLike[str] | None = None,
    *,
    to: str | None = None,
    notation: Notation = DEFAULT,
    title: str | None = None,
    table: object = None,
    influence: bool = False,
    **options: Any,
) -> str:
    """Write an answer up as a whole LaTeX document, or as one HTML page that needs no network. It returns the text.

    Args:
        answer: A result of `identify` or of `linear`.
        path: A file to write it to as well.
        to: "latex", "html" or, for the references alone, "bibtex". By default the ending of `path` decides, and without
            a path it is LaTeX.
        title: The heading.
        table: Data, as for `estimate`, to add the estimate.
        influence: Add the influence function.
        **options: Those of `estimate`, such as `weights`.
    """
    if not isinstance(answer, Identified | NotIdentifiable | Unknown | LinearModel):
        raise DoalgError(f"A report is about an answer of doalg.identify or doalg.linear, but this is {answer!r:.40}.")
    if not isinstance(notation, Notation):
        raise DoalgError(f'Give a Notation, such as doalg.Notation(style="potential"), and not {notation!r:.40}.')
    form = to or ("latex" if path is None else _ENDINGS.get(os.path.splitext(path)[1].lower()))
    if form is None:
        raise FileError(f"A report's file ends in .tex, .html or .bib, and {path} does not. Rename it, or give `to`.")
    if form not in FORMATS:
        raise DoalgError(f"{form!r:.40} is not a format of reports. {propose(str(form), FORMATS)}")
    if influence and isinstance(answer, LinearModel | LinearIdentified):
        raise DoalgError("A formula in covariances has no printed influence function. Leave `influence` out.")
    if isinstance(answer, LinearModel):
        estimates = answer.estimate(table, **options) if options or table is not None else None
        text = linear_document(LinearStudy(answer, estimates=estimates), form, notation, title)
    elif isinstance(answer, LinearIdentified):
        text = linear_answer_document(answer, _estimate(answer, table, options), form, notation, title)
    else:
        estimate = _estimate(answer, table, options)
        result = derived(answer, notation, influence) if isinstance(answer, Identified) else underived(answer)
        text = compose(answer.problem, result, estimate, form, notation, title)
    if path is not None:
        write_text(path, text)
    return text


def _estimate(
    answer: Identified | NotIdentifiable | Unknown, table: object, options: dict[str, Any]
) -> "Estimated | None":
    if table is None:
        if options:
            raise DoalgError(f"`{next(iter(options))}` is an option of the estimate. Give a `table`, or leave it out.")
        return None
    from doalg.estimation.estimate import estimate, laws_in

    # With these, the indicators are read off the table's empty cells.
    gaps = laws_and_gaps(answer.problem.sources.as_posed())[1]
    posed: dict[str, Any] = {} if laws_in(table) else {"data": answer.data, "missing": gaps}
    found = estimate(answer.graph, answer.query, table, assume=answer.assume, **posed | options)
    # Any other estimator names its formula in its method.
    is_plug_in = isinstance(answer, Identified) and found.tabulation
    if is_plug_in and found.formula != display_formula(answer.estimand, answer.query):
        note = "It evaluates another formula for the same query than the one above, which doalg estimate prints."
        return replace(found, notes=(note, *found.notes))
    return found
