"""How often the 95% intervals cover the truth, for natural values, interventional effects and proxies.

python -m benchmarks.designs [SAMPLES] [STUDY ...]
"""

import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

import doalg
from doalg.errors import DataError

ROWS = 2000
COVARIATES = "C1 ~ Normal(0, 1); C2 ~ Normal(0, 1); C3 ~ Normal(0, 1); "
NOISE = " + Normal(0, 1)"
EFFECT = "E[Y | do(A=1)] - E[Y | do(A=0)]"


class Study(NamedTuple):
    """`model` has blanks. The data have them as `observed`, and the truth is E[Y] `after` less E[Y] `before`."""

    model: str
    observed: Mapping[str, str]
    before: Mapping[str, str]
    after: Mapping[str, str]
    query: str
    options: Mapping[str, Any] = {}


def shift(rule: str, natural: str = "C1/2 - 0.4*C2 + 0.3*sin(2*C3)" + NOISE, binary: bool = False) -> Study:
    mean = "sin(A) + A**2/5 + A*C1/2 + C2 + 0.3*C3**2"
    outcome = f"Bernoulli(expit({mean} - 1))" if binary else mean + NOISE
    model = f"{COVARIATES}latent B := {natural}; A := {{a}}; Y := {outcome}"
    query, plain = "E[Y | do(A = d(A, C1))] - E[Y]", {"a": "B"}
    return Study(model, plain, plain, {"a": rule.replace("A", "B")}, query, {"policies": {"d": rule}})


def mediation(name: str, before: tuple[str, str], after: tuple[str, str]) -> Study:
    """The first of a pair is the treatment, and the second is the one under which the mediator is drawn."""
    model = (
        f"{COVARIATES}A := Bernoulli(expit(C1/2 - 0.4*C2)); L := Bernoulli(expit({{a}} + C1/2 - 1/2)); "
        f"latent K := {{k}}; M := 0.8*{{m}} + 0.7*K + 0.4*C1{NOISE}; "
        f"Y := {{a}}/2 + 0.8*L + M*(1 + 0.4*{{a}}) + C2 + 0.3*C3**2{NOISE}"
    )
    worlds = ({"a": a, "m": m, "k": f"Bernoulli(expit({m} + C1/2 - 1/2))"} for a, m in (before, after))
    observed = {"a": "A", "m": "A", "k": "L"}
    query = doalg.quantity(doalg.SCM(model.format(**observed)).graph, name, "A", "Y", mediators="M")
    return Study(model, observed, next(worlds), next(worlds), query.text())


def proximal(model: str, assume: str = "proxies(Z, W)") -> Study:
    return Study(model, {"a": "A"}, {"a": "0"}, {"a": "1"}, EFFECT, {"assume": assume})


MEASURED = f"{COVARIATES}latent H ~ Normal(0, 1); Z := H + 0.4*C1{NOISE}; W := H + sin(C2){NOISE}; "
RESPONSE = (
    "A := Bernoulli(expit(0.6*H + 0.3*Z + 0.4*C1 - 0.3*C2)); "
    f"Y := {{a}}*(1 + 0.3*C1 + H/2) + 1.5*H + 0.3*W + C2 + 0.3*C3**2{NOISE}"
)
STUDIES = {
    "shift": shift("A + 0.5"),
    "shift, binary outcome": shift("A + 0.5", binary=True),
    "shift below a bound": shift("A + 0.5 if A < 1 else A"),
    "cap": shift("min(A, 0.5)"),
    "one level up": shift("min(A + (C1 > 0), 2)", "Binomial(2, expit(0.6*C1 - C2/2))"),
    "two shifts": Study(
        f"L1 ~ Normal(0, 1); U ~ Normal(0, 1); A1 := L1/2 + {{s}}{NOISE}; L2 := A1/2 + 0.4*L1 + 0.6*U{NOISE}; "
        f"A2 := 0.4*L2 + 0.3*A1 + {{s}}{NOISE}; Y := A1/2 + sin(A2) + A2/2 + L2/2 + L1 + U{NOISE}",
        *({"s": size} for size in ("0", "0", "0.4")),
        "E[Y | do(A1 = d1(A1), A2 = d2(A2))] - E[Y]",
        {"policies": {"d1": "A1 + 0.4", "d2": "A2 + 0.4"}},
    ),
    "IDE": mediation("IDE", ("0", "0"), ("1", "0")),
    "IIE": mediation("IIE", ("1", "0"), ("1", "1")),
    "PIIE": Study(
        f"{COVARIATES}U ~ Normal(0, 1); A := Bernoulli(expit(C1/2 - 0.4*C2 + U)); M := 0.8*{{m}} + 0.4*C1{NOISE}; "
        f"Y := A/2 + M*(1 + 0.4*A) + C2 + 0.3*C3**2 + U{NOISE}",
        *({"m": arm} for arm in ("A", "0", "A")),
        "E[Y] - E[Y_{M_{A=0}}]",
    ),
    "continuous proxies": proximal(MEASURED + RESPONSE),
    "proxies to spare": proximal(
        f"{MEASURED}Z2 := 0.7*H{NOISE}; W2 := 0.8*H + 0.3*C3{NOISE}; {RESPONSE}", "proxies({Z, Z2}, {W, W2})"
    ),
    "binary proxies": proximal(
        f"{COVARIATES}latent H ~ Bernoulli(1/2); Z := Bernoulli(0.15 + 0.6*H + expit(C1)/10); "
        f"W := Bernoulli(0.1 + 0.6*H + expit(C2)/5); {RESPONSE}"
    ),
    "matrix inverse": proximal(
        "C ~ Bernoulli(0.4); latent H := Bernoulli(0.35 + 0.3*C); Z := Bernoulli(0.15 + 0.65*H + C/10); "
        "W := Bernoulli(0.1 + 0.7*H - C/20); A := Bernoulli(0.2 + 0.35*H + 0.15*Z + C/10); "
        "Y := Bernoulli(0.1 + 0.15*{a} + 0.3*H + 0.15*{a}*H*C + W/10 + C/10)"
    ),
}


def coverage(samples: int, names: list[str]) -> Iterator[str]:
    for name in names:
        text, observed, before, after, query, options = STUDIES[name]
        model, *worlds = (doalg.SCM(text.format(**blanks)) for blanks in (observed, before, after))
        low, high = (float(np.mean(world.sample(2_000_000)["Y"])) for world in worlds)
        found = []
        for seed in range(samples):
            # A sample in which no finite interval holds is refused.
            with suppress(DataError):
                found.append(doalg.estimate(model.graph, query, model.sample(ROWS, seed), **options))
        mean = np.mean([each.value for each in found])
        covers = np.mean([each.interval[0] <= high - low <= each.interval[1] for each in found if each.interval])
        yield f"| {name} | {len(found)} | {high - low:.3f} | {mean:.3f} | {covers:.1%} |"


if __name__ == "__main__":
    count, *chosen = sys.argv[1:] or ["400"]
    for line in coverage(int(count), chosen or list(STUDIES)):
        print(line, flush=True)
