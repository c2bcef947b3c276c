"""`doalg verify`."""

from typing import Annotated

from doalg.operations import Operation, Outcome, Status
from doalg.operations.parameters import Option
from doalg.operations.requests import DataOptions, EvidenceOptions, GraphRequest
from doalg.verification.verdict import VerifyResult
from doalg.verification.verify import verify

_STATUSES = {"proved": Status.RESULT, "refuted": Status.NO, "agrees": Status.UNKNOWN, "undecided": Status.UNKNOWN}


class VerifyRequest(EvidenceOptions, DataOptions, GraphRequest):
    claim: Annotated[str, Option("QUERY = FORMULA, in query text or in LaTeX", positional=True)]
    seed: Annotated[int, "picks the random models"] = 0


def run(request: VerifyRequest) -> Outcome[VerifyResult]:
    verdict, evidence = request.call(verify, request.graph), request.proof or request.certificate

    def text() -> str:
        return f"{verdict}\n\n{verdict.proof}" if evidence and verdict.proof else str(verdict)

    return Outcome(_STATUSES[verdict.status], lambda: verdict.result(evidence), {"text": text})


OPERATION = Operation(run)
