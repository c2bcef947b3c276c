"""The three answers to a query. Each is immutable, and works out its evidence when that is first asked for."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from doalg.api.expressions import Estimand, for_notebook, in_notebook
from doalg.api.graph import Graph
from doalg.calculus.kernel import Data
from doalg.errors import NoEstimandError, listed
from doalg.expr import wire
from doalg.expr.tree import Expr
from doalg.expr.walk import terms
from doalg.identification.failures import Failure, Hedge
from doalg.identification.solver import Solution, solve
from doalg.render.display import display_formula
from doalg.render.notation import DEFAULT, Notation
from doalg.render.text import text

if TYPE_CHECKING:
    from doalg.api.counterexamples import Counterexample
    from doalg.api.proofs import Proof
    from doalg.api.remedies import Remedies
    from doalg.identification.assumptions import Assumption
    from doalg.remedies.reliance import Reliance


class Answer:
    """`query` and `data` are as the graph spelled them out; `data` is None for the observed joint law."""

    status: ClassVar[str]
    graph: Graph
    query: Expr
    data: Data

    def __init__(self, **fields: Any) -> None:
        """A field may also give, ready made, what a cached property would work out."""
        vars(self).update(fields)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("An answer cannot be changed.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Answer) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash((self.graph, self.query, self.status))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"

    def to_json(self, certificate: bool = False, notation: Notation = DEFAULT) -> wire.Json:
        """All that is needed to load and check the answer; with `certificate`, its proof or counterexample too."""
        data = [text(source) for source in self.data] if isinstance(self.data, tuple) else self.data
        problem = {"graph": self.graph.text(), "query": text(self.query), "data": data}
        return {"version": wire.VERSION, "status": self.status, **problem}


class Identified(Answer):
    """The query equals `estimand`."""

    status = "identified"
    estimand: Estimand
    _budget: int | None = None

    @cached_property
    def _solution(self) -> Solution:
        """Only an answer that was loaded lacks one."""
        solution = solve(self.graph, self.query, self.data, self._budget)
        if not isinstance(solution, Solution):
            raise NoEstimandError(f"The stored answer could not be derived again. {solution.reason}")
        return solution

    @cached_property
    def proof(self) -> "Proof":
        from doalg.api.proofs import Proof

        return Proof(self.graph, self.query, self.data, self.estimand, self._solution.proof(self.graph))

    @cached_property
    def method(self) -> str:
        """Such as "adjustment for Z", "front-door through M", "g-formula" or "general"."""
        from doalg.identification.methods import method_of

        return method_of(self.graph, self._solution)

    @cached_property
    def assumptions(self) -> "tuple[Assumption, ...]":
        from doalg.identification.assumptions import assumptions

        return assumptions(self.graph, self.query, self.data, self.estimand, self.proof.chains)

    @property
    def alternatives(self) -> "Iterator[Alternative]":
        """Other right estimands, one by one: there can be exponentially many."""
        from doalg.identification.methods import alternatives

        for solution in alternatives(self.graph, self.query, self.data, self._solution, self._budget):
            estimand = Alternative.of(solution.formula)
            fields = {"graph": self.graph, "query": self.query, "data": self.data, "_solution": solution}
            vars(estimand)["answer"] = Identified(**fields, estimand=Estimand.of(solution.formula))
            yield estimand

    @cached_property
    def reliance(self) -> "Reliance":
        """The absent edges that the result leans on."""
        from doalg.api.remedies import reliance

        return reliance(self.graph, self.query, self.data, self.estimand)

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence for the treatments that have no causal path to the outcome."""
        found: dict[str, None] = {}
        for term in (term for term in terms(self.query) if not term.policies):
            outcomes = dict.fromkeys(event.var for event in term.of)
            treatments = dict.fromkeys(
                event.var for event in (*term.do, *(e for event in term.of for e in event.world))
            )
            causes = set(self.graph.ancestors(outcomes)) if treatments else set()
            if idle := [name for name in treatments if name not in causes]:
                note = f"There is no causal path from {listed(idle)} to {listed(outcomes)}."
                found[note + self.graph._rows_note()] = None
        return tuple(found)

    def _shown_query(self, notation: Notation) -> Expr:
        from doalg.render.worlds import in_one_world

        return in_one_world(self.query, self.graph) if notation.style == "do" else self.query

    def display(self, notation: Notation = DEFAULT) -> str:
        equation = display_formula(self.estimand, self._shown_query(notation), notation.on(self.graph))
        return "\n".join([equation, *self.notes])

    def latex(self, notation: Notation = DEFAULT) -> str:
        """The equation `query = estimand`, for math mode."""
        from doalg.render.latex import formula_latex

        return formula_latex(self.estimand, self._shown_query(notation), notation.on(self.graph))

    def to_json(self, certificate: bool = False, notation: Notation = DEFAULT) -> wire.Json:
        fields = super().to_json() | {
            "method": self.method,
            "text": self.estimand.text(),
            "latex": self.estimand.latex(notation.on(self.graph)),
            "notes": list(self.notes),
            "estimand": wire.dump_formula(self.estimand),
        }
        if certificate:
            fields["proof"] = self.proof.to_json()
            fields["assumptions"] = [assumption._asdict() for assumption in self.assumptions]
        return fields

    def __str__(self) -> str:
        return self.display()

    def _repr_latex_(self) -> str:
        return " ".join([in_notebook(self.latex(for_notebook(DEFAULT))), *map(_plain_markdown, self.notes)])


class Alternative(Estimand):
    """Another estimand of a query. Its `answer` has its method, its proof and its assumptions."""

    answer: Identified


class _Unanswered(Answer):
    reason: str

    @property
    def estimand(self) -> Estimand:
        raise NoEstimandError(f"There is no estimand. {self.reason}")

    @cached_property
    def remedies(self) -> "Remedies":
        """What to measure, to randomise or to assume, best first."""
        from doalg.api.remedies import remedies

        return remedies(self.graph, self.query, self.data)

    def to_json(self, certificate: bool = False, notation: Notation = DEFAULT) -> wire.Json:
        return super().to_json() | {"reason": self.reason}

    def __str__(self) -> str:
        return self.reason

    def _repr_markdown_(self) -> str:
        return f"**{self.status.capitalize()}.** {_plain_markdown(self.reason)}"


class NotIdentifiable(_Unanswered):
    """A theorem says that no formula holds for all sizes of the domains. `hedge` is None where none is the cause."""

    status = "not identifiable"
    hedge: Hedge | None
    _failure: Failure

    @cached_property
    def reason(self) -> str:  # type: ignore[override]
        return self._failure.reason + ("" if self._failure.term == self.query else " So neither is the whole query.")

    @cached_property
    def counterexample(self) -> "Counterexample | None":
        """Two models with one observed law and different answers, for an effect that fails by a hedge."""
        from doalg.api.counterexamples import counterexample

        return counterexample(self.graph, self.query, self.hedge) if self.hedge else None

    def to_json(self, certificate: bool = False, notation: Notation = DEFAULT) -> wire.Json:
        fields = super().to_json()
        if self.hedge:
            fields["hedge"] = {name: list(nodes) for name, nodes in self.hedge._asdict().items()}
        if certificate and self.counterexample:
            fields["counterexample"] = self.counterexample.to_json()
        return fields


class Unknown(_Unanswered):
    """No formula was found, and none is ruled out."""

    status = "unknown"


def _plain_markdown(sentence: str) -> str:
    return "".join(f"&#{ord(c)};" if c in "\\`*_[]<>&$~#" else c for c in sentence)
