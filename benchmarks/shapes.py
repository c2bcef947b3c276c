"""The four shapes that studies have, with long names, at any size. In each, the effect is identifiable."""

from collections.abc import Callable, Iterable
from itertools import combinations, pairwise, product
from random import Random
from typing import Any, NamedTuple

import doalg

USUAL, LARGE = 20, 200
Pair = tuple[str, str]

_INSTRUMENT, _TREATMENT, _OUTCOME = "distance_to_clinic", "statin_prescribed", "cardiac_event"
_MEASURES = ("systolic_pressure", "body_mass_index", "household_income", "kidney_function", "smoking_history")


class Study(NamedTuple):
    """`covariates` come before every treatment, and `mediators` lie between the first treatment and the outcome."""

    edges: list[Pair]
    confounded: list[Pair]
    covariates: list[str]
    mediators: list[str]
    treatments: list[str]
    outcome: str = _OUTCOME
    instrument: str = _INSTRUMENT

    @property
    def treatment(self) -> str:
        return self.treatments[0]

    @property
    def nodes(self) -> list[str]:
        """Causes come before their effects."""
        return list(doalg.Graph(self.text()).nodes)

    def text(self, *more: str, every_treatment: bool = False) -> str:
        """The graph, with `more` statements. Its first treatment is marked, or every one."""
        marked = self.treatments if every_treatment else [self.treatment]
        marks = [*(f"{name} [exposure]" for name in marked), f"{self.outcome} [outcome]"]
        edges = [*(f"{a} -> {b}" for a, b in self.edges), *(f"{a} <-> {b}" for a, b in self.confounded)]
        return "\n".join([*marks, *edges, *more])

    def table(self, rows: int, binary: bool = False) -> dict[str, Any]:
        """A sample of linear mechanisms. The treatments and the instrument are 0 or 1, and with `binary` all are."""
        import numpy as np

        random = np.random.default_rng(0)
        inputs: dict[str, list[Any]] = {name: [] for name in self.nodes}
        for pair in self.confounded:
            hidden = random.normal(size=rows)
            for name in pair:
                inputs[name].append(hidden)
        columns: dict[str, Any] = {}
        for name, causes in inputs.items():
            causes += [columns[a] - columns[a].mean() for a, b in self.edges if b == name]
            signal = sum(random.choice([-0.7, 0.7]) * cause for cause in causes) / max(1, len(causes)) ** 0.5
            column = signal + random.normal(size=rows)
            two_valued = binary or name in (self.instrument, *self.treatments)
            columns[name] = (column > 0).astype(int) if two_valued else column.round(4)
        return columns


def _names(stem: str, count: int) -> list[str]:
    return [f"{stem}_{_MEASURES[i % len(_MEASURES)]}_{i // len(_MEASURES) + 1}" for i in range(count)]


def _some(pairs: Iterable[Pair], share: float) -> list[Pair]:
    random = Random(0)
    return [pair for pair in pairs if random.random() < share]


def dense_confounders(size: int) -> Study:
    """All but four nodes confound the effect, and three in ten of their pairs are joined."""
    covariates, [mediator] = _names("baseline", size - 4), _names("later", 1)
    edges = [*pairwise([_INSTRUMENT, _TREATMENT, mediator, _OUTCOME]), (_TREATMENT, _OUTCOME)]
    edges += [*product(covariates, [_TREATMENT, _OUTCOME]), *_some(combinations(covariates, 2), 0.3)]
    return Study(edges, list(pairwise(covariates))[::3], covariates, [mediator], [_TREATMENT])


def long_follow_up(size: int) -> Study:
    """At each visit two measures inform a treatment, which changes the next ones. Hidden health links the measures."""
    visits = range(1, (size - 5) // 3 + 1)
    covariates = _names("baseline", size - 2 - 3 * len(visits))
    measures = [[f"{measure}_visit_{t}" for measure in _MEASURES[:2]] for t in visits]
    treatments = [f"{_TREATMENT}_visit_{t}" for t in visits]
    edges = [(_INSTRUMENT, treatments[0]), *pairwise(treatments), *product(covariates, [*treatments, _OUTCOME])]
    for now, treatment, following in zip(measures, treatments, [*measures[1:], [_OUTCOME]], strict=True):
        edges += [*product(now, [treatment]), *product([*now, treatment], following)]
    edges += [(treatment, _OUTCOME) for treatment in treatments[:-1]]
    confounded = list(pairwise([*(now[0] for now in measures), _OUTCOME]))
    return Study(edges, confounded, covariates + measures[0], measures[1], treatments)


def hubs(size: int) -> Study:
    """Three nodes cause all the rest, which form a sparse graph with some hidden causes."""
    centres = ["age_at_enrolment", "sex_at_birth", "region_of_residence"]
    before, after = _names("baseline", (size - 6) // 2), _names("later", (size - 5) // 2)
    random = Random(0)
    edges = [(_INSTRUMENT, _TREATMENT), *product(centres, [*before, _TREATMENT, *after, _OUTCOME])]
    for line in (before, [_TREATMENT, *after]):
        edges += [(random.choice(line[:i]), line[i]) for i in range(1, len(line))]
    edges += [*product(before[::2], [_TREATMENT]), *product([*before[1::2], *after[::2], _TREATMENT], [_OUTCOME])]
    confounded = [*_some(pairwise(before), 0.5), *_some(pairwise(after), 0.5)]
    return Study(edges, confounded, centres + before, after[::2], [_TREATMENT])


def many_mediators(size: int) -> Study:
    """All but six nodes carry the effect, side by side and in short chains. Some share hidden causes."""
    covariates, mediators = _names("baseline", 3), _names("later", size - 6)
    edges = [(_INSTRUMENT, _TREATMENT), (_TREATMENT, _OUTCOME), *product(covariates, [_TREATMENT, _OUTCOME])]
    edges += [*product([_TREATMENT, covariates[0]], mediators), *product(mediators, [_OUTCOME])]
    edges += _some(pairwise(mediators), 0.5)
    return Study(edges, list(zip(mediators[::4], mediators[2::4], strict=False)), covariates, mediators, [_TREATMENT])


SHAPES: dict[str, Callable[[int], Study]] = {
    "confounders": dense_confounders,
    "follow-up": long_follow_up,
    "hubs": hubs,
    "mediators": many_mediators,
}
