"""What a linear model lets one test: partial correlations and tetrads that are 0 whatever its parameters."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Literal, NamedTuple

from doalg.linear_models.known_methods import minimal_separator
from doalg.linear_models.path_model import PathModel
from doalg.linear_models.polynomials import Cramer, LinearSystem, cov, equal_to
from doalg.linear_models.random_points import ExactPoint
from doalg.render.text import name_text
from doalg.scm.echelon import PRIME


class Vanishing(NamedTuple):
    """A constraint: the covariances of `first` with `second`, given `given`, have the determinant 0.

    One whose `kind` is a partial correlation has one node on each side. A tetrad has two, and nothing given.
    """

    kind: Literal["partial correlation", "tetrad"]
    first: tuple[str, ...]
    second: tuple[str, ...]
    given: tuple[str, ...] = ()

    def formula(self) -> Cramer:
        """What is 0: a slope of a regression, or a difference of products."""
        if self.kind == "tetrad":
            (a, b), (c, d) = self.first, self.second
            return equal_to("path rule", ((cov(a, c), cov(b, d)), (-1, cov(a, d), cov(b, c))))
        names = self.first + self.given
        rows = [[((cov(a, b),),) for b in names] for a in names]
        return Cramer("regression", LinearSystem(rows, [((cov(a, *self.second),),) for a in names]))

    def __str__(self) -> str:
        first, second, given = ([*map(name_text, names)] for names in self[1:])
        if self.kind == "tetrad":
            (a, b), (c, d) = first, second
            return f"cov({a}, {c}) cov({b}, {d}) = cov({a}, {d}) cov({b}, {c})"
        return f"cov({first[0]}, {second[0]}{' | ' if given else ''}{', '.join(given)}) = 0"


def partial_correlations(model: PathModel) -> Iterator[Vanishing]:
    """One for each pair of observed nodes that can be separated."""
    observed = {model.index[name] for name in model.observed}
    for a, b in combinations(model.observed, 2):
        if (given := minimal_separator(model.edges, model.index[a], model.index[b], observed)) is not None:
            yield Vanishing("partial correlation", (a,), (b,), tuple(model.nodes[node] for node in given))


def tetrads(model: PathModel) -> Iterator[Vanishing]:
    """All but those in which each product is 0. Nodes are grouped by the ratio of their covariances with a pair."""
    point, names = ExactPoint(model, 1), model.observed
    inverses = {atom: pow(point[atom], -1, PRIME) for pair in combinations(names, 2) if point[atom := cov(*pair)]}
    for (place, a), (_, b) in combinations(enumerate(names), 2):
        by_ratio: dict[int, list[str]] = defaultdict(list)
        for c in names[place + 1 :]:
            if c != b and (ratio := point[cov(a, c)] * inverses.get(cov(b, c), 0) % PRIME):
                by_ratio[ratio].append(c)
        yield from (Vanishing("tetrad", (a, b), pair) for group in by_ratio.values() for pair in combinations(group, 2))
