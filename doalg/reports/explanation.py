"""An answer in pieces for a live page. Each is HTML with MathML, in which users' names are escaped."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape

from doalg.answers.answer_records import AnswerStatus
from doalg.answers.kinds import Identified, NotIdentifiable, Unknown
from doalg.answers.linear_answers import LinearIdentified
from doalg.api.posing import Posed
from doalg.calculus.proof import Chain
from doalg.expr.tree import Expr, Formula
from doalg.expr.walk import shape, terms
from doalg.graph.period_names import variable_of
from doalg.linear_models.linear_estimand import LinearEstimand
from doalg.records import ABSENT, Record
from doalg.remedies.catalogue import Remedies, Remedy
from doalg.remedies.class_remedies import ClassRemedy
from doalg.render.derivations import contents, for_proof
from doalg.render.justifications import reason
from doalg.render.legend import abbreviated
from doalg.render.lines import Line, PieceRow
from doalg.render.mathml import MathML, math
from doalg.render.notation import Notation
from doalg.render.statements import in_sentence, statement
from doalg.render.text import text
from doalg.reports.findings import MOST_POSSIBILITIES, REMEDIES_OF_A_KIND, is_readable
from doalg.reports.html_page import HtmlPage
from doalg.reports.pointers import Pointer, to_edges, to_remedy, to_step, to_verdict
from doalg.reports.prose import typeset

_MOST_REMEDY_LINES = 6
_NO_REMEDIES = "Remedies are not searched for in a graph with lags."
_NO_PROOF = "No rule of do-calculus uses linearity, so there are no steps. doalg check tests the formula in a model."


class Amendment(Record):
    """The fields of the request that a remedy changes."""

    graph: str | None = None
    query: str | None = None
    data: list[str] = ABSENT
    missing: tuple[str, ...] = ABSENT
    assume: tuple[str, ...] | None = None


class Passage(Record):
    """`words` and `formula` are HTML, and `title` is plain text."""

    title: str = ""
    words: str = ""
    formula: str = ""
    pointer: Pointer | None = None
    amendment: Amendment | None = None


class ExplanationResult(Record):
    """`legend` and `notes` are HTML. Each symbol's element lists the nodes that it stands for in `data-nodes`.

    `steps` are those of the checked proof; there are none if it is too long to read.
    """

    status: AnswerStatus
    query: str
    treatments: list[str]
    outcomes: list[str]
    verdict: Passage
    legend: list[str]
    notes: list[str]
    latex: str | None
    python: str
    steps: list[Passage] | None = None
    assumptions: list[Passage] | None = None
    remedies: list[Passage] | None = None
    possibilities: list[Passage] | None = None
    remarks: list[str] | None = None


class _Linked(MathML):
    """Each symbol says which nodes it stands for. In a series, one node serves all of a variable's periods."""

    in_series = False

    def _symbol(self, var: str, text: str) -> PieceRow:
        names = self._sets.members.get(var, [var])
        nodes = escape(json.dumps(list(map(variable_of, names) if self.in_series else names)))
        pieces = super()._symbol(var, text)
        return [piece._replace(source=f'<mrow data-nodes="{nodes}">{piece.source}</mrow>') for piece in pieces]


class _Setter:
    """Words and formulas, in one notation."""

    def __init__(self, posed: Posed, notation: Notation, exprs: Sequence[Expr | Formula]) -> None:
        self.query = posed.query
        self.show = _Linked(notation, [posed.query, *exprs], posed.problem.graph.nodes)
        self.show.in_series = posed.window is not None
        self.page = HtmlPage(self.show)

    def words(self, sentence: str) -> str:
        return self.page.text(typeset(sentence, self.show, self.show.variables, terms(self.query)))

    def equation(self, formula: Formula, query: Expr | None) -> list[Line]:
        if isinstance(formula, LinearEstimand):
            return formula.lines(self.show, query)
        return self.show.equation(formula, query)

    def lines(self, lines: Sequence[Line]) -> str:
        return "".join(f'<div style="padding-left: {n}em">{math(row, display=True)}</div>' for n, row, *_ in lines)

    def legend(self) -> list[str]:
        show = self.show
        meanings = {var: var for var in dict(show.notation.symbols)}
        meanings |= {name: ", ".join(members) for name, members in dict(show.notation.sets).items()}
        entries = [self.page.text([show.node(var), f" {meaning}"]) for var, meaning in meanings.items()]
        return entries + [self.page.text([x for part in parts for x in (part, " ")]) for parts in show.about_periods()]


def explanation(
    answer: Identified | NotIdentifiable | Unknown, notation: Notation, evidence: bool
) -> ExplanationResult:
    problem = answer.problem
    on_screen = replace(notation.on(problem.graph), unicode=True)
    if isinstance(answer, Identified):
        pieces = _derivation(answer, on_screen, evidence)
    else:
        pieces = _obstacle(answer, on_screen, evidence)
    return ExplanationResult(
        status=answer.status,
        query=text(answer.query),
        treatments=list(problem.treatments),
        outcomes=list(problem.outcomes),
        latex=answer.latex(replace(notation, width=None)) if isinstance(answer, Identified) else None,
        python=_python(answer),
        **vars(pieces),
    )


def _derivation(answer: Identified, notation: Notation, evidence: bool) -> Record:
    has_proof = evidence and not isinstance(answer, LinearIdentified)
    chains: Sequence[Chain] = answer.proof.retold(notation) if has_proof else ()
    if not is_readable(chains):
        chains = ()
    own = for_proof(notation, answer.problem, chains, answer.estimand) if chains else answer.notation(notation)
    setter = _Setter(answer, own, contents(chains, answer.estimand)[0])
    show, used = setter.show, answer.method_used
    method: list[str | PieceRow] = [f"Method: {used.kind if used else answer.method}"]
    if used and used.nodes:
        method += [f" {used.link} ", *in_sentence(show.node_list(used.nodes))]
    formula = setter.lines(setter.equation(answer.estimand, answer.shown_query(notation)))
    verdict = Passage(words=setter.page.text([*method, "."]), formula=formula, pointer=to_verdict(answer))
    brief = Record(verdict=verdict, legend=setter.legend(), notes=list(map(setter.words, answer.remarks(own))))
    if not evidence:
        return brief
    assumptions = [Passage(title=a.title, words=setter.page.text(statement(a, show))) for a in answer.assumptions]
    remarks = [] if has_proof else [_NO_PROOF]
    if has_proof and not chains:
        remarks = [f"The proof has {len(answer.proof.steps):,} steps, too many to show. Use doalg identify --proof."]
    return Record(**vars(brief), steps=list(_steps(answer, chains, setter)), assumptions=assumptions, remarks=remarks)


def _steps(answer: Identified, chains: Sequence[Chain], setter: _Setter) -> Iterator[Passage]:
    show = setter.show
    for number, chain in enumerate(chains, 1):
        title = "Theorem" if number == len(chains) else f"Lemma {number}"
        before = show(chain.start)
        yield Passage(title=title if chains[1:] else "", formula=setter.lines(show.indented(before, 0, 2)))
        for step in chain.steps:
            # A law that only changes the notation may leave nothing to show.
            if (line := show(step.result)) != before or not step.law:
                yield Passage(
                    words=setter.page.text([reason([step], show)]),
                    formula=setter.lines(show.indented(show.row(" = ", line), 0, 2)),
                    pointer=to_step(answer.problem.graph, step),
                )
            before = line


def _obstacle(answer: NotIdentifiable | Unknown, notation: Notation, evidence: bool) -> Record:
    found = answer.remedies if evidence and not answer.window else None
    if isinstance(found, Remedies):
        found = found.under(most=REMEDIES_OF_A_KIND)
    remedies: list[Remedy | ClassRemedy] = [] if found is None else list(found)
    possible = answer.possibilities[: MOST_POSSIBILITIES + 1] if evidence else ()
    setter = _Setter(answer, abbreviated(notation, answer.problem, []), [])
    query = setter.lines(setter.show.equation(Formula(answer.query), None))
    verdict = Passage(words=setter.words(answer.reason), formula=query, pointer=to_verdict(answer))
    brief = Record(verdict=verdict, legend=setter.legend(), notes=[])
    if found is None:
        return Record(**vars(brief), remarks=[_NO_REMEDIES] if evidence else None)

    def offer(changed: Posed, title: str, words: str, formula: Formula | None, pointer: Pointer) -> Passage:
        """With a legend of its own, since it may have nodes and sets that the query does not."""
        shown = ""
        if formula and shape(formula.formula) == shape(changed.query):
            words += " That gives the query directly."
        elif formula:
            own = _Setter(changed, abbreviated(notation, changed.problem, [formula]), [formula])
            lines = own.equation(formula, None if title == "instrument" else changed.query)
            more = [entry for entry in own.legend() if entry not in setter.legend()]
            legend = "".join(f"<p>{entry}</p>" for entry in more)
            shown = own.lines(lines) + legend if len(lines) <= _MOST_REMEDY_LINES else ""
        amendment = _amendment(answer, changed)
        return Passage(title=title, words=setter.words(words), formula=shown, pointer=pointer, amendment=amendment)

    offers = []
    for remedy in remedies:
        provisos = [f"With {words}." for words in remedy.assumptions] if isinstance(remedy, Remedy) else []
        words = " ".join([remedy.advice, *provisos])
        offers.append(offer(remedy, remedy.kind, words, remedy.estimand, to_remedy(remedy)))
    possibilities = [
        offer(each, "", f"If {each.arrows}:", each.estimand, to_edges((a, "--", b) for a, b in each.orientations))
        for each in possible[:MOST_POSSIBILITIES]
    ]
    # A note on how to ask for more is about another command.
    notes = [n.text for n in found.remarks if n.kind != "more to list"] if isinstance(found, Remedies) else found.notes
    more = ["There are more possible values, which doalg identify lists."] if possible[MOST_POSSIBILITIES:] else []
    remarks = list(map(setter.words, [*notes, *more]))
    return Record(**vars(brief), remedies=offers, possibilities=possibilities, remarks=remarks)


def _data_of(posed: Posed) -> list[str]:
    return [posed.data] if isinstance(posed.data, str) else list(map(text, posed.data or ()))


def _amendment(before: Posed, after: Posed) -> Amendment | None:
    """None if there is nothing to change."""
    if after.problem == before.problem:
        return None
    amendment = Amendment(
        graph=after.graph.text() if after.graph != before.graph else None,
        query=text(after.query) if after.query != before.query else None,
        assume=after.assume if after.assume != before.assume else None,
    )
    # A joint law that the request spells out would lack a node that is now measured.
    is_widened = after.problem.sources.observational and after.graph.observed != before.graph.observed
    if after.problem.sources == before.problem.sources and not is_widened:
        return amendment
    return Amendment(**vars(amendment), data=_data_of(after), missing=after.missing)


def _python(answer: Posed) -> str:
    """A script that gives the answer."""
    options = {"data": _data_of(answer), "missing": list(answer.missing), "assume": list(answer.assume)}
    arguments = ["graph", repr(text(answer.query)), *(f"{name}={v!r}" for name, v in options.items() if v)]
    source = answer.graph.dagitty()
    # Three quotes keep the text as it reads, unless a name has what Python would take for an escape or their end.
    is_plain = source.replace("\n", "").isprintable() and "\\" not in source and "'''" not in source
    literal = f"'''{source}'''" if is_plain else repr(source)
    call = f"answer = doalg.identify({', '.join(arguments)})"
    return f"import doalg\n\ngraph = doalg.Graph({literal})\n{call}\nprint(answer)\n"
