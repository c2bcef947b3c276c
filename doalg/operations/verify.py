"""`doalg verify`."""

from doalg.api.graph import Graph
from doalg.api.verification import verify
from doalg.operations import GRAPH, Operation, Outcome, Parameter, Status
from doalg.operations.identify import DATA_PARAMETERS

STATUSES = {"proved": Status.RESULT, "refuted": Status.NO, "agrees": Status.UNKNOWN, "undecided": Status.UNKNOWN}


def _run(
    graph: Graph,
    claim: str,
    data: list[str] | None,
    missing: list[str] | None,
    seed: int,
    proof: bool,
    certificate: bool,
) -> Outcome:
    verdict = verify(graph, claim, data=data, missing=missing or (), seed=seed)
    evidence = proof or certificate

    def text() -> str:
        return f"{verdict}\n\n{verdict.proof}" if evidence and verdict.proof else str(verdict)

    return Outcome(STATUSES[verdict.status], lambda: verdict.to_json(evidence), {"text": text})


OPERATION = Operation(
    _run,
    (
        GRAPH,
        Parameter("claim", "text", "QUERY = FORMULA, in query text or in LaTeX", positional=True, required=True),
        *(parameter for parameter in DATA_PARAMETERS if parameter.name != "budget"),
        Parameter("seed", "int", "picks the random models (default: 0)", default=0),
        Parameter("proof", "flag", "add the proof, if there is one"),
        Parameter("certificate", "flag", "the same as --proof"),
    ),
)
