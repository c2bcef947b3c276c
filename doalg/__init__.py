"""doalg: do-calculus and causal identification, with short estimands and checked proofs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# A name is imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "errors": ["DoalgError"],
    "api.graph": ["Graph", "read_graph"],
    "answers.identify": ["identify"],
    "api.expressions": ["Estimand", "parse"],
    "answers.kinds": ["Identified", "NotIdentifiable", "Unknown"],
    "answers.stored": ["check", "load"],
    "scm.public": ["SCM"],
    "linear_models.analysis": ["linear"],
    "verification.verify": ["verify"],
    "bounding.bound": ["bounds"],
    "estimation.estimate": ["estimate"],
    "estimation.model_checks.falsification": ["falsify"],
    "api.gallery": ["gallery"],
    "api.rewriting": ["independent", "moves", "rewrite"],
    "api.quantities": ["quantity"],
    "reports.report": ["report"],
    "operations.responses": ["ask"],
    "render.notation": ["Notation"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = list(_HOME_OF)

if TYPE_CHECKING:
    from doalg.answers.identify import identify as identify
    from doalg.answers.kinds import Identified as Identified
    from doalg.answers.kinds import NotIdentifiable as NotIdentifiable
    from doalg.answers.kinds import Unknown as Unknown
    from doalg.answers.stored import check as check
    from doalg.answers.stored import load as load
    from doalg.api.expressions import Estimand as Estimand
    from doalg.api.expressions import parse as parse
    from doalg.api.gallery import gallery as gallery
    from doalg.api.graph import Graph as Graph
    from doalg.api.graph import read_graph as read_graph
    from doalg.api.quantities import quantity as quantity
    from doalg.api.rewriting import independent as independent
    from doalg.api.rewriting import moves as moves
    from doalg.api.rewriting import rewrite as rewrite
    from doalg.bounding.bound import bounds as bounds
    from doalg.errors import DoalgError as DoalgError
    from doalg.estimation.estimate import estimate as estimate
    from doalg.estimation.model_checks.falsification import falsify as falsify
    from doalg.linear_models.analysis import linear as linear
    from doalg.operations.responses import ask as ask
    from doalg.render.notation import Notation as Notation
    from doalg.reports.report import report as report
    from doalg.scm.public import SCM as SCM
    from doalg.verification.verify import verify as verify
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOME_OF:
            raise AttributeError(f"module 'doalg' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"doalg.{_HOME_OF[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
