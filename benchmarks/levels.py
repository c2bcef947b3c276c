"""How often `doalg.falsify` refutes a true graph with curved mechanisms, and how often a false one.

python -m benchmarks.levels [SAMPLES [ROWS...]]
"""

import sys
from collections.abc import Callable

import numpy as np

import doalg

Mechanism = Callable[[np.ndarray, np.ndarray], np.ndarray]
# A and B both follow the mechanism, each with its own noise e, so any error in their means is shared.
TRUE: dict[str, tuple[int, Mechanism]] = {
    "linear, 5 causes": (5, lambda z, e: z.sum(axis=0) + e),
    "sine": (1, lambda z, e: 2 * np.sin(3 * z[0]) + e),
    "step": (1, lambda z, e: 2 * (z[0] > 0.3) + e),
    "product of two": (2, lambda z, e: z[0] * z[1] + e),
    "square times another": (2, lambda z, e: z[0] ** 2 * z[1] / 2 + e),
    "larger of two": (2, lambda z, e: 2 * z.max(axis=0) + e),
    "tanh of a sum of 5": (5, lambda z, e: 2 * np.tanh(z.sum(axis=0)) + e),
    "binary, logistic in 5": (5, lambda z, e: (z.sum(axis=0) + 1.7 * e > 1) * 1),
    "noise that grows with 3": (3, lambda z, e: z[0] + np.exp(z.sum(axis=0) / 3) * e),
    "log-normal, 3 causes": (3, lambda z, e: np.exp((z.sum(axis=0) + e) / 2)),
    "product of three": (3, lambda z, e: z.prod(axis=0) + e),
    "length of 4": (4, lambda z, e: 2 * np.linalg.norm(z, axis=0) + e),
    "curves of 12": (12, lambda z, e: np.cos(1.3 * z).sum(axis=0) + z[0] * np.tanh(z[1]) + e),
    "sine of a product": (3, lambda z, e: 2 * np.sin(z[0] * z[1]) + z[2] + e),
    "three thresholds at once": (3, lambda z, e: 2 * (z > 0).all(axis=0) + e),
}
# What A adds to B, given two linear causes.
FALSE: dict[str, Mechanism] = {
    "0.1 A": lambda z, a: 0.1 * a,
    "0.1 A²": lambda z, a: 0.1 * a**2,
    "0.3 cos 2A": lambda z, a: 0.3 * np.cos(2 * a),
    "0.15 A Z": lambda z, a: 0.15 * a * z[0],
}


def refuted(z: np.ndarray, a: np.ndarray, b: np.ndarray) -> bool:
    causes = {f"Z{i}": column for i, column in enumerate(z)}
    links = "; ".join(f"Z{i} -> Z{j}" for j in range(len(z)) for i in range(j))
    graph = f"{{{' '.join(causes)}}} -> {{A B}}; {links}"
    return bool(doalg.falsify(graph, causes | {"A": a, "B": b}).failed)


def level(name: str, rows: int, samples: int) -> float:
    random, (causes, mechanism) = np.random.default_rng(0), TRUE[name]
    draws = (random.normal(size=(causes + 2, rows)) for _ in range(samples))
    return float(np.mean([refuted(d[2:], mechanism(d[2:], d[0]), mechanism(d[2:], d[1])) for d in draws]))


def power(name: str, rows: int, samples: int) -> float:
    random = np.random.default_rng(0)
    draws = (random.normal(size=(4, rows)) for _ in range(samples))
    return float(np.mean([refuted(d[2:], d[0] + d[2], d[1] + d[3] + FALSE[name](d[2:], d[0])) for d in draws]))


if __name__ == "__main__":
    samples, *sizes = map(int, sys.argv[1:] or [400])
    for names, rate in ((TRUE, level), (FALSE, power)):
        for name in names:
            rates = " | ".join(f"{rate(name, rows, samples):.1%}" for rows in sizes or (300, 3000))
            print(f"| {name} | {rates} |", flush=True)
