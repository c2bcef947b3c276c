"""How often the intervals of linear models cover their coefficients, in simulated samples."""

from collections.abc import Iterator
from random import Random

import numpy as np

import doalg

DEMOCRACY = """ind60 =~ x1 + x2 + x3; dem60 =~ y1 + y2 + y3 + y4; dem65 =~ y5 + y6 + y7 + y8
dem60 ~ ind60; dem65 ~ ind60 + dem60; y1 ~~ y5; y2 ~~ y4 + y6; y3 ~~ y7; y4 ~~ y8; y6 ~~ y8"""
MODELS = {
    "supply and demand": "Income -> Quantity -> Price -> Quantity; Rain -> Price; Price <-> Quantity",
    "political democracy": DEMOCRACY,
    "the same, equal loadings": DEMOCRACY.replace("y2 + y3 + y4", "a*y2 + b*y3 + c*y4").replace(
        "y6 + y7 + y8", "a*y6 + b*y7 + c*y8"
    ),
    "half-treks": "A -> B -> C -> D; A <-> C; A <-> D; B <-> D",
}


def _cells(text: str, size: int, skewed: bool, matrix: bool, runs: int) -> list[str]:
    model, draw, rng = doalg.linear(text, feedback=True), Random(0), np.random.default_rng(0)
    paths = model.paths
    slopes, noise = np.zeros((len(paths.nodes),) * 2), np.eye(len(paths.nodes)) / 2
    truth = {atom: float(paths.fixed.get(atom, draw.uniform(0.7, 1.1))) for atom in paths.coefficients}
    truth |= {atom: truth[other] for atom, other in paths.same.items()}
    truth |= {atom: -0.8 for atom in truth if atom.first == "Price"}
    for atom, value in truth.items():
        slopes[paths.index[atom.first], paths.index[atom.second]] = value
    for a, b in paths.bidirected:
        noise[paths.index[a], paths.index[b]] = noise[paths.index[b], paths.index[a]] = 0.15
    mixing = np.linalg.cholesky(noise).T @ np.linalg.inv(np.eye(len(noise)) - slopes)
    covered, weak, endless = [], [], []
    for _ in range(runs):
        shape = size, len(noise)
        rows = (rng.exponential(size=shape) if skewed else rng.normal(size=shape)) @ mixing
        if matrix:
            found = model.estimate(covariances=dict(zip(paths.nodes, np.cov(rows.T), strict=True)), observations=size)
        else:
            found = model.estimate(dict(zip(paths.nodes, rows.T, strict=True)))
        free = [each for each in found.coefficients if each.estimator != "fixed"]
        spans = [each.interval or (-np.inf, np.inf) for each in free]
        covered.append([low <= truth[each.atom] <= high for each, (low, high) in zip(free, spans, strict=True)])
        endless += [each.interval is None for each in free]
        weak += [each.weak for each in free]
    shares = np.mean(covered, axis=0)
    return [f"{shares.mean():.1%}", f"{shares.min():.1%}", f"{np.mean(weak):.0%}", f"{np.mean(endless):.1%}"]


def tables(quick: bool) -> Iterator[list[list[str]]]:
    table = [["Model", "Rows", "Data", "Coverage", "Worst coefficient", "Called weak", "No interval"]]
    designs = [(100, False, False), (1000, True, False), (300, False, True)]
    for name, text in MODELS.items():
        for size, skewed, matrix in designs:
            data = "matrix, normal" if matrix else f"table, {'skewed' if skewed else 'normal'}"
            table.append([name, f"{size:,}", data, *_cells(text, size, skewed, matrix, 20 if quick else 400)])
    yield table
