"""The three answers to a query. Each is immutable, and works out its evidence when that is first asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from doalg.answers.answer_records import AnswerResult, AnswerStatus, ListedAssumption, PossibilityResult, VerdictResult
from doalg.answers.reasons import Witness, method_text, reason_of, witness_of
from doalg.answers.slips import slips
from doalg.api.expressions import Estimand, for_notebook, in_notebook
from doalg.api.graph import Graph, as_diagram, as_graph
from doalg.api.posing import Posed
from doalg.calculus.proof import cited_in
from doalg.errors import NoEstimandError, listed
from doalg.expr import wire
from doalg.expr.tree import Event, Expr, Formula
from doalg.expr.walk import bodies, events_in, terms
from doalg.formats.loading import OTHER_CONVENTION
from doalg.graph.any_member import AnyMember
from doalg.graph.classes import sign_of
from doalg.graph.diagram import Pair
from doalg.hypotheses import Hypothesis
from doalg.identification.failures import Failure, Hedge, InSomeMember
from doalg.identification.solutions import Solution
from doalg.identification.solver import Method, solve
from doalg.problem import Problem
from doalg.records import Json
from doalg.render.display import display_formula
from doalg.render.legend import abbreviated, in_full
from doalg.render.notation import DEFAULT, Notation
from doalg.render.sets import Sets
from doalg.render.text import hypothesis_text, name_text

if TYPE_CHECKING:
    from doalg.answers.class_evidence import Dissent
    from doalg.api.proofs import Proof
    from doalg.counterexamples.counterexample import Counterexample
    from doalg.identification.interpretation.assumptions import Assumption
    from doalg.remedies.catalogue import Remedies
    from doalg.remedies.class_remedies import ClassRemedies
    from doalg.remedies.reliance import Reliance

LISTED_POSSIBILITIES = 256


class Answer(Posed):
    """What the three answers of `identify` share. An answer never changes, and works out its evidence on first use.

    Attributes:
        status: Which of the three it is.
    """

    status: ClassVar[AnswerStatus]
    # Whether it has a formula in covariances, which an exact model bears out in place of a proof.
    by_linearity: ClassVar[bool] = False

    def __init__(self, **fields: Any) -> None:
        """A field may also give, ready made, what a cached property would work out."""
        vars(self).update(fields)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("An answer cannot be changed.")

    def __eq__(self, other: object) -> bool:
        # The notes may speak of how the graph was read. A stored answer may lack the other two.
        aside = dict.fromkeys(["notes", "method_used", "witness"])
        return isinstance(other, Answer) and self.to_json() | aside == other.to_json() | aside

    def __hash__(self) -> int:
        return hash((self.problem, self.status))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"

    def to_json(self, certificate: bool = False, notation: Notation = DEFAULT) -> Json:
        """All that is needed to load and check the answer; with `certificate`, its proof or counterexample too."""
        return self.result(certificate, notation).to_json()

    def verdict(self) -> VerdictResult:
        return VerdictResult(version=wire.VERSION, status=self.status, **self._problem_fields())

    def result(self, certificate: bool = False, notation: Notation = DEFAULT) -> AnswerResult:
        raise NotImplementedError


class Identified(Answer):
    """The query has an estimand.

    Attributes:
        estimand: The formula that equals the query.
    """

    status: ClassVar[Literal["identified"]] = "identified"
    estimand: Estimand
    _budget: int | None = None

    @cached_property
    def _solution(self) -> Solution:
        """Only an answer that was loaded lacks one."""
        solution = solve(self.problem, self._budget)
        if not isinstance(solution, Solution):
            raise NoEstimandError(f"The stored answer could not be derived again. {reason_of(solution)}")
        return solution

    @cached_property
    def proof(self) -> "Proof":
        """The derivation of the estimand, which the kernel has checked."""
        from doalg.api.proofs import Proof
        from doalg.identification.interpretation.populations import conditioned

        return Proof(
            self.problem,
            self.estimand,
            conditioned(self.problem, self.estimand, self._solution.proof(self.problem.graph)),
        )

    @cached_property
    def method(self) -> str:
        """The kind of formula, such as "adjustment for Z", "front-door through M", "g-formula" or "general"."""
        return method_text(self.method_used) if self.method_used else "general"

    @cached_property
    def method_used(self) -> Method | None:
        """The method as a kind and its nodes; None for an answer that was stored without it."""
        from doalg.identification.methods import method_of

        return method_of(self.problem.graph, self._solution)

    @cached_property
    def assumptions(self) -> "tuple[Assumption, ...]":
        """What the result takes for granted, such as exchangeability and positivity."""
        from doalg.identification.interpretation.assumptions import assumptions

        return assumptions(self.problem, self.estimand, self.proof.chains)

    @cached_property
    def assumed(self) -> tuple[str, ...]:
        """Those of `assume` that the proof cites."""
        if not self.problem.assumptions:
            return ()
        cited = cited_in(self.proof.chains) if "proof" in vars(self) else self._solution.cited
        return tuple(hypothesis_text(each) for each in self.problem.assumptions if each in cited)

    @property
    def alternatives(self) -> "Iterator[Alternative]":
        """Other right estimands, one by one: there can be exponentially many."""
        from doalg.identification.methods import alternatives

        for solution in alternatives(self.problem, self._solution, self._budget):
            estimand = Alternative.of(solution.formula, self.problem.assumptions)
            vars(estimand)["answer"] = Identified(
                problem=self.problem,
                _solution=solution,
                estimand=Estimand.of(solution.formula, self.problem.assumptions),
            )
            yield estimand

    @cached_property
    def reliance(self) -> "Reliance":
        """The absent edges that would make this estimand wrong if they were there."""
        from doalg.remedies.reliance import reliance

        as_diagram(self.graph, "Finding the absent edges that a result leans on")
        return reliance(self.problem, self.estimand)

    @property
    def notes(self) -> tuple[str, ...]:
        """Remarks on a treatment with no causal path to the outcome, a likely slip, or units that must return."""
        found: dict[str, None] = {}
        for term in (term for term in terms(self.query) if not term.policies):
            outcomes = dict.fromkeys(event.var for event in term.of)
            treatments = dict.fromkeys(
                event.var for event in (*term.do, *(e for event in term.of for e in event.world))
            )
            causes = set(self.problem.graph.ancestors(outcomes)) if treatments else set()
            if idle := [name for name in treatments if name not in causes]:
                note = f"There is no causal path from {listed(idle)} to {listed(outcomes)}."
                found[f"{note} {OTHER_CONVENTION}" if self.problem.graph.rows_assumed else note] = None
        found |= dict.fromkeys(slips(self.problem))
        if len(self.problem.sources.listed) > 2:
            from doalg.identification.missing.drop_out import needed_return

            if pair := needed_return(self.problem, self.estimand):
                needs = f"The formula needs units with {name_text(pair[0])}=0 and {name_text(pair[1])}=1."
                found[f'{needs} If nobody comes back, add "drop-out" to `missing`.'] = None
        return tuple(found)

    def remarks(self, notation: Notation) -> tuple[str, ...]:
        """What was assumed, in the symbols of the legend if there is one, and the notes."""
        if not self.assumed:
            return self.notes
        used = [each for each in self.problem.assumptions if hypothesis_text(each) in self.assumed]
        symbols, sets = dict(notation.symbols), Sets(dict(notation.sets))

        def called(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple([symbols.get(event.var, event.var) for event in sets.collapsed([*map(Event, names)])])

        short = (Hypothesis(each.kind, *map(called, each[1:])) for each in used)
        return f"Assumes: {listed(map(hypothesis_text, short))}.", *self.notes

    def shown_query(self, notation: Notation) -> Expr:
        from doalg.render.subscripts import in_one_world

        return in_one_world(self.query, self.problem.graph) if notation.style == "do" else self.query

    def notation(self, notation: Notation = DEFAULT) -> Notation:
        """The notation with the symbols and sets of this answer's legend added, to print other things to match."""
        own = notation.on(self.problem.graph)
        if own.style == "potential" and not own.exposures and not _tells_what_is_set(self.problem, self.estimand):
            # With several exposures, Y(X=1) is not shortened to Y(1).
            own = replace(own, exposures=self.problem.variables)
        return abbreviated(own, self.problem, [self.estimand])

    def display(self, notation: Notation = DEFAULT) -> str:
        """The equation `query = estimand` as plain text, with its legend and notes. `print` shows this."""
        own = self.notation(notation)
        return "\n".join([display_formula(self.estimand, self.shown_query(notation), own), *self.remarks(own)])

    def latex(self, notation: Notation = DEFAULT) -> str:
        """The equation `query = estimand`, after its legend if it has one, for math mode."""
        from doalg.render.latex import formula_latex

        return formula_latex(self.estimand, self.shown_query(notation), self.notation(notation))

    def result(self, certificate: bool = False, notation: Notation = DEFAULT) -> AnswerResult:
        stated = [ListedAssumption(each.name, each.statement) for each in self.assumptions] if certificate else None
        return AnswerResult(
            **vars(self.verdict()),
            method=self.method,
            method_used=self.method_used,
            text=self.estimand.text(),
            latex=self._latex_in_full(notation),
            notes=self.notes,
            assumed=self.assumed if self.problem.assumptions else None,
            estimand=self.estimand.dumped(),
            proof=self.proof.result(notation) if certificate and not self.by_linearity else None,
            assumptions=stated,
        )

    def _latex_in_full(self, notation: Notation) -> str:
        return self.estimand.latex(in_full(notation.on(self.problem.graph)))

    def __str__(self) -> str:
        return self.display()

    def _repr_latex_(self) -> str:
        remarks = map(_plain_markdown, self.remarks(self.notation()))
        return " ".join([in_notebook(self.latex(for_notebook(DEFAULT))), *remarks])


def _tells_what_is_set(problem: Problem, formula: Formula) -> bool:
    """Whether the 1 of each Y(1) is the value of just one cause of Y in the equation, and that is the one set."""
    asked = [*terms(problem.query)]
    outcomes = {event.var for term in asked for event in term.of}
    shown = [*events_in(bodies(formula)), *(event for term in asked for event in term.given)]
    settings = [*(e for term in asked for e in term.do), *(e for term in asked for of in term.of for e in of.world)]
    for setting in (each for each in settings if each.value is not None):
        takers = {event.var for event in shown if event.value == setting.value} - outcomes
        if (takers.intersection(problem.graph.ancestors(outcomes)) or takers) != {setting.var}:
            return False
    return True


class Alternative(Estimand):
    """Another estimand of a query. Its `answer` has its method, its proof and its assumptions."""

    answer: Identified


class Possibility(Identified):
    """One value that the query can have in a PDAG. Its `graph` is the part of the class in which it has that value.

    Attributes:
        orientations: The directions of the edges that pick out this part, each as a cause and an effect.
    """

    orientations: tuple[Pair, ...]

    @property
    def arrows(self) -> str:
        """The orientations in words."""
        return listed([f"{a} -> {b}" for a, b in self.orientations], len(self.orientations))

    def display(self, notation: Notation = DEFAULT) -> str:
        return "\n    ".join([f"If {self.arrows}:", *super().display(notation).splitlines()])

    def _repr_latex_(self) -> str:
        return f"If {_plain_markdown(self.arrows)}: {super()._repr_latex_()}"

    def as_listed(self, notation: Notation = DEFAULT) -> PossibilityResult:
        return PossibilityResult(
            orientations=self.orientations,
            graph=self.graph.text(),
            method=self.method,
            text=self.estimand.text(),
            latex=self._latex_in_full(notation),
            estimand=wire.dump_formula(self.estimand),
            proof=self.proof.result(notation),
        )


class _Unanswered(Answer):
    _failure: Failure

    @cached_property
    def reason(self) -> str:
        """Why there is no estimand, in words."""
        of_part = self._failure.proven and self._failure.term != self.query
        return reason_of(self._failure) + (" The whole query is not identifiable either." if of_part else "")

    @cached_property
    def witness(self) -> Witness | None:
        """The reason as a kind and its nodes; None for an answer that was stored without it."""
        return witness_of(self._failure)

    @property
    def estimand(self) -> Estimand:
        """There is none: asking for it raises `NoEstimandError`, with the reason."""
        raise NoEstimandError(f"There is no estimand. {self.reason}")

    @cached_property
    def remedies(self) -> "Remedies | ClassRemedies":
        """What to measure, to randomise or to assume, best first; in a class, what to orient or to randomise."""
        from doalg.remedies.catalogue import Remedies

        if self.window:
            as_graph(self.graph, "A search for remedies")
        if not isinstance(self.problem.graph, AnyMember):
            return Remedies(self.problem)
        from doalg.remedies.class_remedies import ClassRemedies

        return ClassRemedies(self.problem)

    @cached_property
    def blamed(self) -> tuple[tuple[str, str, str], ...]:
        """In a class, the edges that stand in the way, such as ("X", "--", "A")."""
        if not isinstance(self.problem.graph, AnyMember):
            return ()
        failure = vars(self).get("_failure") or solve(self.problem)
        cause = failure.cause if isinstance(failure, Failure) else None
        return tuple((a, sign_of(ends), b) for a, ends, b in cause.edges) if isinstance(cause, InSomeMember) else ()

    @cached_property
    def possibilities(self) -> Sequence[Possibility]:
        """For a PDAG, each value that the query can have. They are found as they are asked for."""
        graph, assumed = self.problem.graph, self.problem.assumptions
        if not (isinstance(graph, AnyMember) and graph.whole.kind == "pdag"):
            return ()
        from doalg.answers.unfolding import Unfolding
        from doalg.identification.classwise.subclasses import subclasses

        found = (
            Possibility(orientations=chosen, problem=part, _solution=own, estimand=Estimand.of(own.formula, assumed))
            for chosen, part, own in subclasses(self.problem)
        )
        return Unfolding(found, "possibilities")

    def result(self, certificate: bool = False, notation: Notation = DEFAULT) -> AnswerResult:
        some = self.possibilities[: LISTED_POSSIBILITIES + 1] if certificate else ()
        return AnswerResult(
            **vars(self.verdict()),
            reason=self.reason,
            witness=self.witness,
            blamed=self.blamed or None,
            possibilities=[each.as_listed(notation) for each in some[:LISTED_POSSIBILITIES]] or None,
            more_possibilities=len(some) > LISTED_POSSIBILITIES,
        )

    def __str__(self) -> str:
        return self.reason

    def _repr_markdown_(self) -> str:
        return f"**{self.status.capitalize()}.** {_plain_markdown(self.reason)}"


class NotIdentifiable(_Unanswered):
    """No formula gives the query in every model of the graph. A theorem or a counterexample shows it.

    Attributes:
        hedge: The confounded part of the graph that is to blame, or None if the cause is another.
    """

    status: ClassVar[Literal["not identifiable"]] = "not identifiable"
    hedge: Hedge | None

    @cached_property
    def counterexample(self) -> "Counterexample | None":
        """Two positive models with the same data and different answers; None if no pair is small enough to find."""
        from doalg.counterexamples.pairs import two_models

        if self._dissent and not self._dissent.members[1:]:
            return two_models(self.problem._replace(graph=self._dissent.members[0]), self._dissent.hedge)
        return two_models(self.problem, self.hedge)

    @cached_property
    def _dissent(self) -> "Dissent | None":
        if not isinstance(self.problem.graph, AnyMember):
            return None
        from doalg.answers.class_evidence import dissent_in

        return dissent_in(self.problem)

    @property
    def members(self) -> tuple[Graph, ...]:
        """Of a MAG or a PAG, a member in which the query is not identifiable; of a PDAG, two that disagree on it."""
        return tuple(map(Graph, self._dissent.members)) if self._dissent else ()

    def result(self, certificate: bool = False, notation: Notation = DEFAULT) -> AnswerResult:
        models = self.counterexample.result() if certificate and self.counterexample else None
        fields: Json = vars(super().result(certificate, notation)) | {"hedge": self.hedge, "counterexample": models}
        if certificate and self._dissent:
            fields |= {"members": [member.text() for member in self.members], "through": self._dissent.through or None}
        return AnswerResult(**fields)


class Unknown(_Unanswered):
    """No formula was found, and none is ruled out."""

    status: ClassVar[Literal["unknown"]] = "unknown"


def _plain_markdown(sentence: str) -> str:
    return "".join(f"&#{ord(c)};" if c in "\\`*_[]<>&$~#" else c for c in sentence)
