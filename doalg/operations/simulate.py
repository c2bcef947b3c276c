"""`doalg simulate`: a seeded sample from a structural model, as CSV."""

import csv
import io
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from doalg import limits
from doalg.errors import ModelError, about
from doalg.expr.wire import parse_json
from doalg.operations import Operation, Outcome, Status
from doalg.operations.parameters import Option, Request, Texts
from doalg.records import Record
from doalg.scm.public import SCM

WRITTEN_CELLS = 20_000_000
_SPREADSHEET_FORMULA = re.compile(r"\s*([=@]|[-+].*[(!|])", re.DOTALL)


class SimulateRequest(Request):
    model: Annotated[str, Option("a model file, - for stdin, or model text", kind="source", positional=True)]
    rows: Annotated[int, "how many units to draw"] = 1000
    seed: Annotated[int, "the same seed gives the same units"] = 0
    do: Annotated[Texts, "replace an equation, as in X=1 or X := Z > 0"] = ()
    hidden: Annotated[bool, "also write the latent variables and the named noise"] = False


class SimulateResult(Record):
    status: Literal["simulated"]
    seed: int
    columns: dict[str, list[float | str | bool]]


def _csv(columns: Mapping[str, Any]) -> str:
    categories = [text for column in columns.values() if column.dtype.kind == "U" for text in set(column.tolist())]
    for text in (*columns, *categories):
        if _SPREADSHEET_FORMULA.match(text):
            raise ModelError(f"A spreadsheet would run {text!r:.40} as a formula. Rename it, or ask for JSON.")
    writer = csv.writer(file := io.StringIO(), lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*(column.tolist() for column in columns.values()), strict=True))
    return file.getvalue()


def run(request: SimulateRequest) -> Outcome[SimulateResult]:
    model = request.model
    with about("model"):
        scm = SCM.from_json(parse_json(model)) if model.lstrip().startswith("{") else SCM(model)
    scm = scm.do("\n".join(request.do)) if request.do else scm
    limits.require(request.rows * len(scm.sample(0, hidden=request.hidden)), WRITTEN_CELLS, "values to write")
    columns = scm.sample(request.rows, request.seed, request.hidden)

    def result() -> SimulateResult:
        lists = {name: column.tolist() for name, column in columns.items()}
        return SimulateResult(status="simulated", seed=request.seed, columns=lists)

    return Outcome(Status.RESULT, result, {"csv": lambda: _csv(columns)})


OPERATION = Operation(run, ("csv", "json"))
