"""The laws that only ever shorten a line: folding expectations, moving factors out of sums, and cancelling."""

from contextlib import suppress

from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import LAWS
from doalg.calculus.proof import Chain
from doalg.errors import ProofError, QueryError
from doalg.expr.tree import ZERO, Add, Events, Expr, Product, Ratio, Sum, Value, factors_of
from doalg.expr.walk import children
from doalg.graph.diagram import Diagram


def finished(graph: Diagram, line: Expr) -> Chain:
    chain = Derivation(graph, line)
    tidy(chain)
    return chain.chain()


def tidy(chain: Derivation, ratios: bool = True) -> None:
    """Apply the laws, from the leaves up, until none changes anything."""
    done: dict[int, Expr] = {}
    while any(
        _tidied(chain, part, done) for part in _bottom_up(chain.line) if ratios or not isinstance(part, Ratio | Product)
    ):
        pass


def _bottom_up(expr: Expr) -> list[Expr]:
    return [part for child in children(expr) for part in _bottom_up(child)] + [expr]


def _tidied(chain: Derivation, part: Expr, done: dict[int, Expr]) -> bool:
    if id(part) in done:
        return False
    done[id(part)] = part
    laws: list[tuple[str, tuple[Events, ...]]] = []
    if isinstance(part, Ratio) and part.denominator == ZERO:
        raise QueryError("The query divides by a quantity that is 0 in every model of the graph.")
    if isinstance(part, Ratio | Add | Product):
        laws = [("cancel", ())]
    elif isinstance(part, Sum):
        if Value(part.over[0]) in factors_of(part.body):
            laws.append(("expectation", (part.over,)))
        laws.append(("factor out", ()))
    for law, args in laws:
        with suppress(ProofError):
            if (new := LAWS[law](part, args)) != part:
                chain.law(law, part, *args, new=new)
                return True
    return False
