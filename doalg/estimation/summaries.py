"""What estimates and tests say in JSON. This imports no numerical library, so the schema needs none."""

from typing import Literal, NamedTuple

from doalg.records import ABSENT, Record
from doalg.render.text import name_text


class Sensitivity(NamedTuple):
    """How strong a hidden confounder must be to explain the effect away.

    Attributes:
        e_value: The risk ratio that it needs with both treatment and outcome (VanderWeele and Ding 2017).
        e_value_interval: The same for the end of the interval that is nearer to no effect.
        robustness_value: The share of the residual variance of both that it must explain (Cinelli and Hazlett 2020).
        robustness_value_interval: The same for the nearer end of the interval.
        approximations: A sentence for each approximation that was made.
    """

    e_value: float
    e_value_interval: float
    robustness_value: float
    robustness_value_interval: float
    approximations: tuple[str, ...] = ()

    def __str__(self) -> str:
        figures = (
            f"E-value {self.e_value:.2f} ({self.e_value_interval:.2f} for the interval): a hidden confounder needs "
            "this risk ratio with both treatment and outcome to explain the effect away.\n"
            f"Robustness value {self.robustness_value:.1%} ({self.robustness_value_interval:.1%} for the interval): "
            "in a linear model, it needs to explain this much of what is left of the variance of both."
        )
        return "\n".join([figures, *(f"Approximate: {each}" for each in self.approximations)])


class Overidentification(NamedTuple):
    """Hansen's test that the instruments agree: its `statistic`, its degrees of `freedom` and its `p_value`."""

    statistic: float
    freedom: int
    p_value: float


class InstrumentChecks(NamedTuple):
    """The instruments' strength, as the effective `first_stage_f`, and the test of their `overidentification`.

    That test is None with one instrument, or with too few clusters to compare several.
    """

    first_stage_f: float
    overidentification: Overidentification | None

    def __str__(self) -> str:
        strength = f"First stage: F = {self.first_stage_f:,.1f}."
        if (test := self.overidentification) is None:
            return strength
        return f"{strength} Overidentification: J({test.freedom}) = {test.statistic:.2f}, p = {test.p_value:.2g}."


class Coding(NamedTuple):
    """How the covariate `name` was read: its `coding`, and its `categories` unless it is continuous."""

    name: str
    coding: str
    categories: tuple[float | str, ...]


class Balance(NamedTuple):
    """The rows' mean of a `covariate` less the population's, in standard deviations, `before` and `after` weighting."""

    covariate: str
    before: float
    after: float


class Weighting(NamedTuple):
    """Some rows, under the weights that make them stand for a population.

    Attributes:
        rows: Which rows, such as "X=1".
        observations: How many there are.
        effective_size: How many rows of equal weight would be as precise (Kish's formula).
        largest_weight: As a multiple of the mean weight.
        overlap: The share that the rows as sampled have in common with the rows as weighted. A dose has none.
        balance: For each covariate, how well the weights did. A dose has none.
    """

    rows: str
    observations: int
    effective_size: float
    largest_weight: float
    overlap: float | None
    balance: tuple[Balance, ...]


class DiagnosticsSummary(Record):
    covariates: tuple[Coding, ...]
    weightings: tuple[Weighting, ...]


class Association(NamedTuple):
    estimate: float
    interval: tuple[float, float] | None


class ListedEstimate(NamedTuple):
    at: dict[str, float | str]
    estimate: float
    interval: tuple[float, float] | None
    naive: Association | None


class PossibleEstimate(NamedTuple):
    """The estimate if a PDAG's undirected edges have these `orientations`, each from its cause to its effect."""

    orientations: tuple[tuple[str, str], ...]
    method: str
    formula: str | None
    rows: list[ListedEstimate]


class EstimateSummary(Record):
    """Only a query without free variables has `estimate`, `interval` and `naive`, which is seeing in place of doing."""

    estimate: float = ABSENT
    interval: tuple[float, float] | None = ABSENT
    naive: Association | None = ABSENT
    formula: str | None
    rows: list[ListedEstimate]
    confidence: float
    method: str
    observations: int
    assumptions: tuple[str, ...]
    notes: tuple[str, ...]
    sensitivity: Sensitivity | None
    instruments: InstrumentChecks | None
    diagnostics: DiagnosticsSummary
    possibilities: list[PossibleEstimate] | None = None


class Check(NamedTuple):
    """The `test` of `first` ⊥ `second` | `given`, with its `p_value` and that `adjusted` by Holm's method.

    The p-value is None where the data hold no comparison to make.
    """

    first: str
    second: str
    given: tuple[str, ...]
    test: str
    p_value: float | None
    adjusted: float | None = None

    def __str__(self) -> str:
        pair = f"{name_text(self.first)} ⊥ {name_text(self.second)}"
        return f"{pair} | {', '.join(map(name_text, self.given))}" if self.given else pair


class FalsificationSummary(Record):
    status: Literal["refuted", "not refuted", "untested"]
    alpha: float
    checks: tuple[Check, ...]
    notes: tuple[str, ...]
