"""From a pandas frame to an effect, beside pyAgrum, pgmpy and DoWhy; and the debiased estimator's studies.

python -m benchmarks.estimation coverage SAMPLES   how often the intervals cover the truth
python -m benchmarks.estimation peers ROWS SAMPLES error and CPU time beside DoubleML and EconML
python -m benchmarks.estimation growth             CPU time and memory as rows and covariates grow
"""

import logging
import math
import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import doalg
from benchmarks.harness import Row, best_time, compare, duration, installed

EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"


class Case(NamedTuple):
    """`edges` are in topological order of their heads. The node U is hidden."""

    edges: tuple[tuple[str, str], ...]
    continuous: bool = False
    words: bool = False

    @property
    def nodes(self) -> list[str]:
        heads = list(dict.fromkeys(head for _, head in self.edges))
        return [*dict.fromkeys(tail for tail, _ in self.edges if tail not in heads), *heads]

    @property
    def text(self) -> str:
        return "; ".join(f"{tail} -> {head}" for tail, head in self.edges) + "; U [latent]" * ("U" in self.nodes)


def _back_door(covariates: int, continuous: bool = False) -> Case:
    names = [f"Z{i}" for i in range(covariates)]
    return Case((*[(z, "X") for z in names], *[(z, "Y") for z in names], ("X", "Y")), continuous)


CASES = {
    "back door": [_back_door(1), _back_door(4)],
    "back door, text": [_back_door(4)._replace(words=True)],
    "front door": [Case((("U", "X"), ("X", "M"), ("M", "Y"), ("U", "Y")))],
    "linear adjustment": [_back_door(4, continuous=True)],
}


def frame_of(case: Case, rows: int, seed: int = 0) -> Any:
    import pandas as pd

    random = np.random.default_rng(seed)
    columns: dict[str, Any] = {}
    for node in case.nodes:
        parents = [(columns[tail] - 0.5) * (1 if tail[0] == "Z" else 3) for tail, head in case.edges if head == node]
        drive = sum(0.7 * parent for parent in parents) + random.logistic(size=rows)
        columns[node] = drive if case.continuous and node != "X" else (drive > 0).astype(int)
    columns |= {name: np.array(["no", "yes"])[columns[name]] for name in columns if case.words and name[0] == "Z"}
    return pd.DataFrame({name: column for name, column in columns.items() if name != "U"})


def ours(case: Case, frame: Any) -> float:
    method = "regression" if case.continuous else "auto"
    return float(doalg.estimate(case.text, EFFECT, frame, method=method, bootstrap=0))


def pyagrum(case: Case, frame: Any) -> float:
    import pyagrum as gum

    network = gum.BayesNet()
    for name in frame.columns:
        network.add(gum.LabelizedVariable(name, "", ["no", "yes"] if case.words and name[0] == "Z" else ["0", "1"]))
    hidden = [head for tail, head in case.edges if tail == "U"]
    # The observed law of a confounded pair needs an edge, which the causal model then drops.
    for tail, head in [edge for edge in case.edges if "U" not in edge] + [hidden] * bool(hidden):
        network.addArc(tail, head)
    learner = gum.BNLearner(frame, network)
    model = gum.CausalModel(learner.learnParameters(network.dag()), [("U", hidden)] * bool(hidden), False)
    table = gum.CausalImpact(model, on={"Y"}, doing={"X"}).eval()
    return float(table[{"X": 1, "Y": 1}] - table[{"X": 0, "Y": 1}])


def pgmpy(case: Case, frame: Any) -> float:
    from pgmpy.inference import CausalInference
    from pgmpy.models import DiscreteBayesianNetwork

    network = DiscreteBayesianNetwork([edge for edge in case.edges if "U" not in edge])
    network.fit(frame)
    inference = CausalInference(network)
    treated, untreated = (inference.query(["Y"], do={"X": x}, show_progress=False).values[1] for x in (1, 0))
    return float(treated - untreated)


def dowhy(case: Case, frame: Any) -> float:
    import networkx as nx
    from dowhy import CausalModel

    model = CausalModel(frame, "X", "Y", graph=nx.DiGraph(case.edges))
    method = "frontdoor.two_stage_regression" if "U" in case.nodes else "backdoor.linear_regression"
    return float(model.estimate_effect(model.identify_effect(), method_name=method).value)


def _time_if_right(peer: Callable[[Case, Any], float], case: Case, frame: Any, ours: float) -> float:
    """A peer counts when it lands within about one standard error of the estimate, whatever its estimator."""
    try:
        right = abs(peer(case, frame) - ours) < 2 / math.sqrt(len(frame))
    except Exception as error:
        print(f"{peer.__name__} fails on {case.text}: {error!r:.100}", file=sys.stderr)
        return math.nan
    if not right:
        print(f"{peer.__name__} gives another number on {case.text}", file=sys.stderr)
    # Not in a fork: pyAgrum has started its threads by now, and would hang there.
    return best_time(lambda: peer(case, frame), 0.2) if right else math.nan


def run(quick: bool) -> Iterator[Row]:
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    peers = [peer for peer in (pyagrum, pgmpy, dowhy) if installed(peer.__name__)]
    for rows in (10**4,) if quick else (10**4, 10**6):
        for name, cases in CASES.items():
            times = []
            for case in cases:
                frame = frame_of(case, rows)
                able = [peer for peer in peers if peer is dowhy or not case.continuous]
                theirs = {peer.__name__: _time_if_right(peer, case, frame, ours(case, frame)) for peer in able}
                times.append((best_time(partial(ours, case, frame), 0.2), theirs))
            yield from compare(f"estimate: {name}, {rows:,} rows", times, math.inf)


SOIL = "S := Normal(0, 1); X := 0.5*S + Normal(0, 1) > 0; Y := 2*X + 0.8*S + Normal(0, 1)"
DOOR = "U ~ Normal(0, 1); X := 0.6*U + Normal(0, 1); M := 0.7*X + Normal(0, 1); Y := 0.9*M + 0.5*U + Normal(0, 1)"
INSTRUMENT = "U ~ Normal(0, 1); Z := Normal(0, 1); X := Z + U + Normal(0, 1); Y := 1.5*X + U + Normal(0, 1)"
NAPKIN = "W -> Z -> X -> Y; W <-> X; W <-> Y"


def coverage(samples: int = 2000, rows: int = 1000) -> Iterator[str]:
    """For each estimator, its mean over repeated samples and how often its 95% interval holds the truth."""
    napkin = doalg.SCM.random(NAPKIN, seed=1)
    studies = [
        *[("soil", doalg.SCM(SOIL), method, 2.0) for method in ("regression", "weighting", "doubly-robust")],
        ("mediator", doalg.SCM(DOOR), "front-door", 0.63),
        ("instrument", doalg.SCM(INSTRUMENT), "instrument", 1.5),
        ("napkin", napkin, "plug-in", float(napkin.evaluate(EFFECT))),
    ]
    for name, model, method, truth in studies:
        found = [
            doalg.estimate(model.graph, EFFECT, model.sample(rows, seed), method=method) for seed in range(samples)
        ]
        figures = [
            f"mean {np.mean([e.value for e in each]):.3f}, "
            f"covers {np.mean([e.interval[0] <= truth <= e.interval[1] for e in each]):.1%}"
            for each in (found, [e.naive for e in found])
        ]
        yield f"{name}, {method}: truth {truth:.3f}; {figures[0]}; naive {figures[1]}"


def curved(rows: int, seed: int, covariates: int = 3) -> tuple[Any, float]:
    """A sample of a back-door study with curves, interactions and an effect that varies; and its true effect."""
    import pandas as pd

    random = np.random.default_rng(seed)
    z = random.normal(size=(covariates, rows))
    bends = [lambda v: np.cos(1.3 * v), lambda v: np.hypot(1, 1.5 * v) - 1.5, lambda v: np.logaddexp(0, 2 * v) / 2]
    scale = math.sqrt(3 / covariates)
    drive, base = (scale * sum(0.5 * v + bends[(i + shift) % 3](v) - 0.4 for i, v in enumerate(z)) for shift in (0, 1))
    x = (1.6 * np.tanh((drive + 0.5 * np.tanh(z[0]) * np.tanh(z[1])) / 2) > random.logistic(size=rows)).astype(int)
    y = base - 0.5 * np.tanh(z[1]) * np.tanh(z[2]) + x * (1 + 0.5 * np.tanh(z[0])) + random.normal(size=rows)
    return pd.DataFrame({**{f"Z{i}": v for i, v in enumerate(z)}, "X": x, "Y": y}), 1.0


Found = tuple[float, float, float]


def by_default(frame: Any) -> Found:
    found = doalg.estimate(_back_door(frame.shape[1] - 2).text, EFFECT, frame)
    return found.value, *found.interval


def _learners(kind: str) -> tuple[Any, Any]:
    if kind == "boosted trees":
        from lightgbm import LGBMClassifier, LGBMRegressor

        # LightGBM's own defaults overfit, and their extreme propensities multiply the error.
        settings = {"num_leaves": 4, "min_child_samples": 30, "n_jobs": 1, "verbose": -1}
        return LGBMRegressor(n_estimators=120, **settings), LGBMClassifier(n_estimators=50, **settings)
    from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import SplineTransformer

    if kind == "linear":
        return LinearRegression(), LogisticRegression()
    splines = SplineTransformer(n_knots=6, knots="quantile", extrapolation="linear")
    return make_pipeline(splines, Ridge(0.1)), make_pipeline(splines, LogisticRegression())


def doubleml(kind: str, frame: Any) -> Found:
    from doubleml import DoubleMLData, DoubleMLIRM

    model = DoubleMLIRM(DoubleMLData(frame, "Y", "X"), *_learners(kind)).fit()
    return model.coef[0], *model.confint().iloc[0]


def econml(kind: str, frame: Any) -> Found:
    from econml.dr import LinearDRLearner

    outcome, propensity = _learners(kind)
    model = LinearDRLearner(model_regression=outcome, model_propensity=propensity, random_state=0)
    model.fit(frame.Y, frame.X, W=frame.drop(columns=["X", "Y"]))
    return float(model.ate()), *map(float, model.ate_interval())


def peers(rows: int = 2000, samples: int = 100) -> Iterator[str]:
    """Every estimator gets the same samples, one thread, and a first call that is not timed."""
    from threadpoolctl import threadpool_limits

    warnings.simplefilter("ignore")
    estimators = {"doalg": by_default}
    for peer in (peer for peer in (doubleml, econml) if installed(peer.__name__)):
        estimators |= {
            f"{peer.__name__}, {kind}": partial(peer, kind) for kind in ("boosted trees", "splines", "linear")
        }
    frames, truths = zip(*(curved(rows, seed) for seed in range(samples)), strict=True)
    for name, estimator in estimators.items():
        estimator(frames[0])
        np.random.seed(0)  # DoubleML draws its folds from here.
        with threadpool_limits(1):
            start = time.process_time()
            errors, low, high = np.array([*map(estimator, frames)]).T - truths
            seconds = (time.process_time() - start) / samples
        figures = f"{np.sqrt(np.mean(errors**2)):.4f} | {errors.mean():+.4f} | {np.mean((low <= 0) & (high >= 0)):.0%}"
        yield f"| {name} | {duration(seconds)} | {figures} |"


def growth() -> Iterator[str]:
    """Memory is the peak of what the call allocates, in a second run."""
    from threadpoolctl import threadpool_limits

    by_default(curved(1000, 0)[0])
    for rows, covariates in ((10**5, 3), (3 * 10**5, 3), (10**6, 3), (2000, 60), (10**4, 60), (10**5, 60)):
        frame, truth = curved(rows, 0, covariates)
        with threadpool_limits(1):
            start = time.process_time()
            value = by_default(frame)[0]
            seconds = time.process_time() - start
            tracemalloc.start()
            by_default(frame)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        yield f"| {rows:,} | {covariates} | {duration(seconds)} | {peak / 1e6:,.0f} MB | {value - truth:+.4f} |"


if __name__ == "__main__":
    study, *sizes = sys.argv[1:] or ["coverage"]
    for line in {"coverage": coverage, "peers": peers, "growth": growth}[study](*map(int, sizes)):
        print(line, flush=True)
