"""What estimates and tests say in JSON. This imports no numerical library, so the schema needs none."""

from typing import Literal, NamedTuple

from doalg.records import ABSENT, Record
from doalg.render.text import name_text


class Sensitivity(NamedTuple):
    """How strong a hidden confounder must be to explain away the estimate, or just its interval's nearer end."""

    e_value: float
    e_value_interval: float
    robustness_value: float
    robustness_value_interval: float

    def __str__(self) -> str:
        return (
            f"E-value {self.e_value:.2f} ({self.e_value_interval:.2f} for the interval): a hidden confounder needs "
            "this risk ratio with both treatment and outcome to explain the effect away.\n"
            f"Robustness value {self.robustness_value:.1%} ({self.robustness_value_interval:.1%} for the interval): "
            "in a linear model, it needs to explain this much of what is left of the variance of both."
        )


class Association(NamedTuple):
    estimate: float
    interval: tuple[float, float] | None


class ListedEstimate(NamedTuple):
    at: dict[str, float | str]
    estimate: float
    interval: tuple[float, float] | None
    naive: Association | None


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


class Check(NamedTuple):
    """A test of first ⊥ second | given. `p_value` is None where the data hold no comparison to make."""

    first: str
    second: str
    given: tuple[str, ...]
    test: str
    p_value: float | None
    adjusted: float | None = None

    def __str__(self) -> str:
        given = ", ".join(map(name_text, self.given))
        return f"{name_text(self.first)} ⊥ {name_text(self.second)}{' | ' * bool(given)}{given}"


class FalsificationSummary(Record):
    status: Literal["refuted", "not refuted", "untested"]
    alpha: float
    checks: tuple[Check, ...]
    notes: tuple[str, ...]
