"""Why a claim is undecided, in words."""

from collections.abc import Sequence

from doalg.errors import listed
from doalg.hypotheses import Hypothesis
from doalg.render.text import hypothesis_text
from doalg.scm.blind_spots import BlindSpot
from doalg.scm.gaussian import GAUSSIAN_NODES, MOST_POTENTIALS, NotGaussian, Obstacle
from doalg.verification.submodels import Submodel

_OBSTACLES = {
    Obstacle.NODES: f"it has more than {GAUSSIAN_NODES} variables",
    Obstacle.SUMMANDS: f"multiplied out, it has more than {MOST_POTENTIALS} summands",
    Obstacle.DIVERGENT: "one of its sums has no finite integral",
    Obstacle.INDICATOR: "it has an indicator that no sum removes",
    Obstacle.DIVISOR: "it divides by a sum of terms, a difference or an indicator",
    Obstacle.DETERMINED: "in one of its terms, the other events determine {}",
    Obstacle.THRESHOLD: "it has a threshold",
    Obstacle.BRIDGE: "it has a bridge",
}
_BLIND_SPOTS = {
    BlindSpot.INTERACTION: "it multiplies terms across the values of two variables, as an odds ratio does",
    BlindSpot.SHAPE: "one of its sums is not a weighted average",
}


def doubt_text(cause: NotGaussian | BlindSpot | Submodel, assumed: Sequence[Hypothesis]) -> str:
    if isinstance(cause, BlindSpot):
        return (
            "The claim is too large for exact tables with every edge live. It holds in a Gaussian model, but so do "
            f"false claims of its form: {_BLIND_SPOTS[cause]}."
        )
    if isinstance(cause, Submodel) and assumed:
        return (
            f"The sides differ in a Gaussian model, but that need not obey {listed(map(hypothesis_text, assumed))}. "
            "No finite model that does was found with every edge live."
        )
    if isinstance(cause, Submodel):
        return (
            f"The claim is probably wrong: its sides differ in a Gaussian model in which {len(cause.nodes)} "
            "variables vary. But no finite model that is small enough for exact tables showed that."
        )
    obstacle, *names = cause.args
    return (
        "No model that was tried had every edge live. The claim is too large for exact tables, "
        f"and has no Gaussian model, since {_OBSTACLES[obstacle].format(*names)}."
    )
