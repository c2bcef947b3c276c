"""The laws that only ever shorten a line: folding expectations, moving factors out of sums, and cancelling."""

from contextlib import suppress

from doalg.calculus.derivation import Derivation
from doalg.calculus.laws import LAWS, without
from doalg.calculus.linearity import multiplied_out
from doalg.calculus.proof import Chain, Use
from doalg.errors import ProofError, QueryError
from doalg.expr.thresholds import accumulated, thresholds_in
from doalg.expr.tree import ONE, ZERO, Add, Events, Expr, Product, Ratio, Sum, Term, Value, factors_of
from doalg.expr.walk import Place, children, places, replaced
from doalg.graph.diagram import Diagram


def finished(graph: Diagram, line: Expr) -> Chain:
    chain = Derivation(graph, line)
    tidy(chain)
    _divide_once(chain)
    return chain.chain()


def shorten(chain: Derivation) -> None:
    """Tidy a line that may hold means and additions, and write what its terms have in common once."""
    from doalg.identification.algebra.sharing import divided_last, shared

    tidy(chain)
    while _split_for_a_mean(chain):
        tidy(chain)
    _divide_once(chain)
    if (line := divided_last(chain.line)) != chain.line and multiplied_out(line) == multiplied_out(chain.line):
        chain.rearrange(line)
        tidy(chain)
    _accumulate(chain)
    chain.rearrange(shared(chain.line))
    _accumulate(chain)


def _divide_once(chain: Derivation) -> None:
    """Clear the fractions within fractions that a line gets from 1 / Σ f. Such a divisor often cancels."""
    if any(_is_reciprocal(part) for _, part in places(chain.line)):
        from doalg.identification.algebra.powers import cancel

        cancel(chain)


def _is_reciprocal(part: Expr) -> bool:
    return isinstance(part, Ratio) and part.numerator == ONE and isinstance(part.denominator, Sum)


def _accumulate(chain: Derivation) -> None:
    """Write Σ_y′ 1[y′ ≤ y] Σ_l P(y′ | l) P(l) as Σ_l P(Y ≤ y | l) P(l)."""
    if thresholds_in([chain.line]) and multiplied_out(line := accumulated(chain.line)) == multiplied_out(chain.line):
        chain.rearrange(line)


def tidy(chain: Derivation, ratios: bool = True) -> None:
    """Apply the laws, from the leaves up, until none changes anything. A step applies its law wherever it can."""
    settled: dict[int, Expr] = {}
    changes: dict[str, dict[Use, Expr]] = {}

    def is_settled(part: Expr, place: Place) -> bool:
        if type(part) is Term or id(part) in settled:
            return True
        inner = [is_settled(child, (*place, i)) for i, child in enumerate(children(part))]
        if not all(inner):
            return False
        if (ratios or not isinstance(part, Ratio | Product)) and (found := _shorter(part)):
            law, args, new = found
            changes.setdefault(law, {})[Use(place, args)] = new
            return False
        settled[id(part)] = part
        return True

    while not is_settled(chain.line, ()):
        chain.law_at(*next(iter(changes.items())))
        changes.clear()


def _shorter(part: Expr) -> tuple[str, tuple[Events, ...], Expr] | None:
    """A law that changes the part, with its arguments and what it gives."""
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
                return law, args, new
    return None


def _split_for_a_mean(chain: Derivation) -> bool:
    """Split P(y, w | c) by the chain rule, wherever a sum of y times it can then be written with E[Y | w, c]."""
    changes: dict[Use, Expr] = {}
    for place, part in places(chain.line):
        if isinstance(part, Sum) and Value(part.over[0]) in factors_of(part.body):
            for inner, term in places(part):
                if isinstance(term, Term) and part.over[0] in term.of and term.of[1:]:
                    blocks = without(term.of, part.over), part.over
                    with suppress(ProofError):
                        split = LAWS["chain rule"](term, blocks)
                        LAWS["expectation"](replaced(part, inner, split), (part.over,))
                        changes[Use((*place, *inner), blocks)] = split
    if changes:
        chain.law_at("chain rule", changes)
    return bool(changes)
