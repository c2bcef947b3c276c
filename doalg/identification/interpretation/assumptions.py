"""What an estimand takes for granted, as values that any layout can typeset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from doalg.calculus.bridges import Proximal, proximal
from doalg.calculus.proof import Chain, cited_in
from doalg.expr.tree import Event, Expr, Formula, Term
from doalg.expr.walk import flattened, terms
from doalg.graph.any_member import as_written
from doalg.graph.windows import Stretch, Window
from doalg.hypotheses import Hypothesis, HypothesisKind, of_kind
from doalg.identification.interpretation.exclusions import Exclusion
from doalg.identification.interpretation.independences import Independent
from doalg.identification.interpretation.positivity import positivity
from doalg.identification.interpretation.premises import Premises
from doalg.problem import Problem
from doalg.render.notation import DEFAULT, Notation
from doalg.render.statements import statement_text

_ASSUMED: dict[str, tuple[str, tuple[HypothesisKind, ...]]] = {
    "binary": ("Binary variables", ("binary",)),
    "monotonicity": ("Monotonicity", ("monotone", "antitone")),
    "parallel trends": ("Parallel trends", ("parallel",)),
}


@dataclass(frozen=True, repr=False)
class Assumption:
    """One thing that an estimand takes for granted. Each kind fills only the fields that concern it.

    Attributes:
        name: The kind, such as "transport".
        title: What papers call it, such as "S-admissibility".
        independences: The independences that it states.
        exclusions: The effects that it says are absent.
        positive: The probabilities that must be above 0.
        nonzero: The divisors that must not be 0.
        treatments: The variables that the query sets.
        outcomes: The variables whose response to that is asked for.
        mediators: The variables that the query sets to a value that they have in another world.
        others: The variables that the proof sets, besides the treatments.
        graph_kind: The graph's `kind`, which says what is assumed by drawing it.
        hypotheses: What you assumed beyond the graph.
        proximal: The roles of the nodes, in a design with proxies.
        window: In a stationary series, the periods that the proof is about.
    """

    name: str
    title: str
    independences: tuple[Independent, ...] = ()
    exclusions: tuple[Exclusion, ...] = ()
    positive: tuple[Term, ...] = ()
    nonzero: tuple[Expr, ...] = ()
    treatments: tuple[str, ...] = ()
    outcomes: tuple[str, ...] = ()
    mediators: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    graph_kind: str = "dag"
    hypotheses: tuple[Hypothesis, ...] = ()
    proximal: Proximal | None = None
    window: Stretch | None = None

    @property
    def statement(self) -> str:
        """The assumption in a sentence."""
        return statement_text(self)

    def display(self, notation: Notation = DEFAULT) -> str:
        """The title and the statement, as plain text."""
        return f"{self.title}: {statement_text(self, notation)}"

    def __iter__(self) -> Iterator[str]:
        """As a pair, so that `dict(answer.assumptions)` maps names to statements."""
        return iter((self.name, self.statement))

    def __str__(self) -> str:
        return self.display()

    def __repr__(self) -> str:
        return f"<{self}>"


def assumptions(problem: Problem, formula: Formula, chains: Sequence[Chain]) -> tuple[Assumption, ...]:
    premises = Premises(problem, formula, chains)
    window = problem.graph.stretch if isinstance(problem.graph, Window) else None
    found = [
        Assumption("graph", "Graph", graph_kind=as_written(problem.graph).kind, window=window),
        *_beyond_the_graph(problem, chains),
    ]
    for kind, claims in premises.independences().items():
        title = premises.kinds.title(kind)
        found.append(Assumption(kind, title[0].upper() + title[1:], independences=claims))
    if exclusions := premises.exclusions():
        found.append(Assumption("exclusion", "Exclusion", exclusions=exclusions))
    positive, nonzero = positivity(formula)
    if positive or nonzero:
        found.append(Assumption("positivity", "Positivity", positive=tuple(positive), nonzero=tuple(nonzero)))
    return (*found, *_stable_units(problem, premises.settings))


def _beyond_the_graph(problem: Problem, chains: Sequence[Chain]) -> Iterator[Assumption]:
    cited = cited_in(chains)
    for name, (title, kinds) in _ASSUMED.items():
        if used := tuple(each for each in of_kind(problem.assumptions, *kinds) if each in cited):
            yield Assumption(name, title, treatments=problem.treatments, hypotheses=used)
    for proxies in of_kind(problem.assumptions, "proxies"):
        if proxies in cited and isinstance(roles := proximal(problem, proxies), Proximal):
            claims = [[tuple(map(Event, names)) for names in claim] for claim in roles.independences()]
            independences = tuple(Independent((first, second), given) for first, second, given in claims)
            yield Assumption("proxies", "Proxies", independences=independences)
            yield Assumption("completeness", "Completeness", hypotheses=(proxies,), proximal=roles)


def _stable_units(problem: Problem, settings: set[str]) -> list[Assumption]:
    """Consistency and no interference, for the variables that the query looks at after an action."""
    responses = [
        event.var
        for term in terms(problem.query)
        for event in (*term.of, *(condition for condition in term.given if condition.world))
        if (term.do or term.policies or event.world) and all(setting.var != event.var for setting in event.world)
    ]
    if not responses:
        return []
    graph, treatments, outcomes = problem.graph, problem.treatments, tuple(dict.fromkeys(responses))
    others = graph.in_order(settings.difference(treatments))
    nested = (e.var for term in terms(problem.query) for e in flattened(term.events) if e.nested and e.world)
    mediators = graph.in_order(nested)
    consistency = Assumption("consistency", "Consistency", treatments=treatments, outcomes=outcomes)
    return [
        replace(consistency, mediators=mediators, others=others),
        replace(consistency, name="no interference", title="No interference"),
    ]
