"""Two small models for any query and any data.

`subproblems` picks a few edges. Here they get domains, from the smallest up, until the query can vary in a generic
model while the data do not. `perturbation` then finds a pair in simple fractions, and the rest of the graph is left
idle. The checker has the last word, on the whole problem and in exact arithmetic, so a returned pair is a proof.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import count, islice, product
from random import Random
from typing import NamedTuple

import numpy as np

from doalg.api.arguments import keyed
from doalg.counterexamples.checking import query_values
from doalg.counterexamples.counterexample import Counterexample, with_fixed_actions
from doalg.counterexamples.families import Codes, Family, Recipe
from doalg.counterexamples.idle import laws_on
from doalg.counterexamples.perturbation import can_vary, generic_model, perturbed, simple_model
from doalg.counterexamples.restriction import Restriction, restriction_of
from doalg.counterexamples.subproblems import Subproblems
from doalg.counterexamples.tabular import equation_of, idle_equation
from doalg.errors import LimitError, ProofError, QueryError
from doalg.expr.tree import Event, Expr, Term
from doalg.expr.walk import free_symbols, terms
from doalg.graph.diagram import Diagram
from doalg.identification.algebra.patterns import pinned_in
from doalg.identification.searching.search import DEFAULT_BUDGET
from doalg.identification.shrinking import shrunk
from doalg.limits import Budget, SpentError
from doalg.problem import Problem
from doalg.records import Json
from doalg.scm.generic import domain_with, named_values
from doalg.scm.network import Mechanism, Network, WorldCopies
from doalg.scm.sparse import Domains, State, rows_of
from doalg.scm.values import literal_of

# A step is about a tenth of a millisecond. One unit of the user's budget, which the search also has, buys so many.
STEPS_IN_A_UNIT = 10
_RESPONSES = 24
_RESPONSES_LISTED = 1024
_TRIES = 16
# A pair with no greater denominator is taken at once.
_READABLE = 200


class Sizes(NamedTuple):
    """The number of values of each hidden cause, and of the variables that have more than two."""

    hidden: int
    larger: Mapping[str, int]


def small_models(problem: Problem, budget: int | None = None) -> Counterexample | None:
    """Two models that obey the assumptions, agree on the data and differ on the query. None proves nothing."""
    if (restriction := restriction_of(problem.assumptions)) is None:
        return None
    steps = Budget(STEPS_IN_A_UNIT * (DEFAULT_BUDGET if budget is None else budget))
    finder = _Finder(problem, restriction, steps)
    with suppress(SpentError), np.errstate(all="ignore"):
        for part in Subproblems(problem._replace(query=with_fixed_actions(problem.query)), steps):
            for sizes in finder.ladder(part):
                with suppress(LimitError, QueryError):
                    if found := finder.pair(part, sizes):
                        return found
    return None


class _Finder:
    def __init__(self, problem: Problem, restriction: Restriction, budget: Budget) -> None:
        self._problem, self._restriction, self._budget = problem, restriction, budget
        self._compared = problem.treatments if restriction.trends else ()
        controls = [Term((Event(name, value=0),)) for name in self._compared]
        self._literals = named_values([problem.query, *problem.sources.listed, *controls])
        self._random = Random(0)

    def ladder(self, part: Problem) -> Iterator[Sizes]:
        """A variable with more values than its effects have, taken together, cannot be read off them."""
        pinned = pinned_in(part.sources.listed)
        free = [name for name in part.graph.nodes if name not in pinned and name not in self._restriction.domains]
        hidden = (2, 4) if part.graph.bidirected else (2,)
        singles = [[{name: size} for name in free] for size in (3, 5, 9)]
        for larger in [{}, *singles[0], dict.fromkeys(free, 3), *singles[1], *singles[2]]:
            for size in hidden:
                yield Sizes(size, larger)

    def pair(self, part: Problem, sizes: Sizes) -> Counterexample | None:
        domains, recipes = self._mechanisms(part, sizes)
        laws = [law for law in laws_on(part.graph, part.sources) if law.of]

        def varying(trial: Mapping[str, Recipe]) -> Family | None:
            family = Family(trial, domains, laws, self._budget, self._compared)
            return family if can_vary(family, part.query, generic_model(family, self._random)) else None

        if not (family := varying(recipes)):
            return None
        for name, recipe in recipes.items():
            if recipe.responses is not None:
                recipes[name] = _with_fewest_responses(recipes, name, len(domains[name]), varying)
                family = varying(recipes) or family
        candidates = []
        for attempt in range(_TRIES):
            first = simple_model(family, self._random, attempt % 8 // 4)
            for second in perturbed(family, part.query, first, self._random, long=attempt >= _TRIES // 2):
                candidates.append((max(cell.denominator for cell in second), first, second))
                if candidates[-1][0] <= _READABLE:
                    break
            if candidates and (attempt >= 3 or candidates[-1][0] <= _READABLE):
                _, first, second = min(candidates, key=lambda candidate: candidate[0])
                if found := self._checked(part, family, [*map(Fraction, first)], second):
                    return found
                candidates = []
        return None

    def _domain(self, name: str, size: int) -> Sequence[State]:
        literals = self._literals.get(name, ())
        if allowed := self._restriction.domains.get(name):
            return allowed if size > 1 else literals or allowed[:1]
        return domain_with(literals, size)

    def _mechanisms(self, part: Problem, sizes: Sizes) -> tuple[dict[str, Sequence[State]], dict[str, Recipe]]:
        graph = part.graph
        names = (name for number in count(1) if (name := f"U{number}") not in self._problem.graph.index)
        links = dict(zip(names, graph.bidirected, strict=False))
        domains: dict[str, Sequence[State]] = dict.fromkeys(links, range(sizes.hidden))
        recipes = dict.fromkeys(links, Recipe((), ()))
        typed = _in_several_worlds(graph, part.query).union(self._restriction.responses)
        for name in graph.nodes:
            domains[name] = self._domain(name, sizes.larger.get(name, 2))
            parents, hidden = graph.parents(name), tuple(link for link, ends in links.items() if name in ends)
            responses = self._responses(name, parents, domains) if parents and name in typed else None
            recipes[name] = Recipe(parents, hidden, responses)
        return domains, recipes

    def _responses(self, name: str, parents: tuple[str, ...], domains: Domains) -> Codes:
        """The response types that a node may have, or a sample of them. The constant ones come first."""
        values, rows = range(len(domains[name])), list(rows_of([domains[parent] for parent in parents]))
        if len(values) ** len(rows) <= _RESPONSES_LISTED:
            others = list(product(values, repeat=len(rows)))
        else:
            others = [tuple(self._random.choices(values, k=len(rows))) for _ in range(_RESPONSES_LISTED)]
        self._budget.spend(len(others) * len(rows) // 200)
        self._random.shuffle(others)
        tables = iter(dict.fromkeys([*((value,) * len(rows) for value in values), *others]))
        if passes := self._restriction.responses.get(name):
            tables = (t for t in tables if passes(parents, {r: domains[name][v] for r, v in zip(rows, t, strict=True)}))
        kept = list(islice(tables, _RESPONSES))
        if not all(len(set(column)) == len(values) for column in zip(*kept, strict=True)) or not kept:
            raise LimitError("These response types make no positive model.")
        return np.array(kept).reshape(-1, *(len(domains[parent]) for parent in parents))

    def _checked(self, part: Problem, family: Family, *models: Sequence[Fraction]) -> Counterexample | None:
        """The pair as models of the whole graph, at the values where they differ most."""
        problem = self._problem
        first, second = (family.answers(part.query, np.array(cells, float)) for cells in models)
        gaps = {row: answer.value for row, answer in first.items()}
        for row, answer in second.items():
            gaps[row] = gaps.get(row, 0) - answer.value
        widest = max(gaps, key=lambda row: round(abs(gaps[row]), 12), default=())
        place = dict(widest)
        symbols = free_symbols(with_fixed_actions(problem.query))
        domains = {name: self._domain(name, 1) for name in problem.graph.nodes} | dict(family.domains)
        at = keyed({event: literal_of(place.get(event, domains[event.var][0])) for event in symbols})

        def definition(cells: Sequence[Fraction]) -> Json:
            hidden = [name for name in family.recipes if name not in part.graph.index]
            noise = {name: [str(cells[cell]) for cell in family.tables[name]] for name in hidden}
            equations = {
                name: equation_of(family, name, cells) if name in family.recipes else idle_equation(domains[name])
                for name in problem.graph.nodes
            }
            model: Json = {"noise": noise, "equations": equations}
            return model | {"latent": sorted(problem.graph.latent)} if problem.graph.latent else model

        definitions = definition(models[0]), definition(models[1])
        try:
            values = query_values(problem, definitions, at)
        except ProofError:
            self._budget.spend(100 + 2 * len(problem.graph.nodes))
            return None
        return Counterexample(definitions, at, values, problem)


def _in_several_worlds(graph: Diagram, query: Expr) -> set[str]:
    """The nodes that one term needs at different inputs. Only their response types matter."""
    network = Network({name: Mechanism(graph.parents(name), {}) for name in graph.nodes}, {})
    names: set[str] = set()
    for term in terms(query):
        worlds = WorldCopies(network, term.do, {})
        for event in term.of + term.given:
            worlds.copy(event)
        names.update(name for name, copies in Counter(name for name, _ in worlds.copies).items() if copies > 1)
    return names


def _with_fewest_responses(
    recipes: Mapping[str, Recipe], name: str, kept: int, varying: Callable[[Mapping[str, Recipe]], object]
) -> Recipe:
    """With as few response types as let the query vary. The first `kept` stay, to keep the model positive."""
    recipe, responses = recipes[name], recipes[name].responses
    assert responses is not None

    def having(others: frozenset[int]) -> Recipe:
        return recipe._replace(responses=responses[[*range(kept), *sorted(others)]])

    return having(shrunk(range(kept, len(responses)), lambda others: bool(varying({**recipes, name: having(others)}))))
