"""A counterexample for a query that has a hedge, built in a graph of any size (Shpitser and Pearl 2006).

`wiring` gives two circuits of bits. Here they get the values that the query names, and are written as equations.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from doalg.api.arguments import keyed
from doalg.counterexamples.circuits import Circuit, ParityAlgebra, Signal
from doalg.counterexamples.counterexample import Counterexample
from doalg.counterexamples.wiring import Wiring
from doalg.errors import LimitError, QueryError
from doalg.expr.tree import Event, Expr, Formula, Term
from doalg.expr.walk import events_in, free_symbols, substitute
from doalg.graph.diagram import Diagram, natural
from doalg.identification.failures import Hedge
from doalg.records import Json
from doalg.scm.exact import Undefined
from doalg.scm.generic import domain_with, named_values
from doalg.scm.sparse import State
from doalg.scm.values import literal_of
from doalg.scm.writing import model_name, table_text

# Each noise term on the way to the outcome adds a binary digit to the values, and Python prints 4,300 decimal ones.
NOISE_TERMS = 10_000
_MOST_TRIES = 20


def _labels(literals: Sequence[State], size: int) -> Sequence[State]:
    """Consecutive whole numbers where they can hold the literals, since those need no table."""
    numbers = [value for value in literals if isinstance(value, int)]
    if len(numbers) == len(literals):
        for start in (0, min(numbers, default=0)):
            if all(start <= number < start + size for number in numbers):
                return range(start, start + size)
    return domain_with(literals, size)


def _definition(graph: Diagram, circuit: Circuit) -> Json:
    def read(signal: Signal) -> str:
        name, place = signal
        text, labels = model_name(name), circuit.labels.get(name, range(2))
        if not isinstance(labels, range):
            text = f"{table_text({label: code for code, label in enumerate(labels)})}[{text}]"
        elif labels.start:
            text = f"({text} {'-' if labels.start > 0 else '+'} {abs(labels.start)})"
        is_top = place + 1 >= len(circuit.bits.get(name, ()))
        return text + (f" // {2**place}" if place else "") + ("" if is_top else " % 2")

    def order(signal: Signal) -> tuple[bool, tuple[str, str], int]:
        return signal[0] in circuit.noise, natural(signal[0]), signal[1]

    def equation(name: str) -> str:
        bits = [" ^ ".join(map(read, sorted(parity, key=order))) or "0" for parity in circuit.bits.get(name, ())]
        labels = circuit.labels.get(name, range(2))
        offset = labels.start if isinstance(labels, range) else 0
        if len(bits) > 1 or offset:
            bits = [(f"{2**i}*" if i else "") + (f"({bit})" if " " in bit else bit) for i, bit in enumerate(bits)]
        code = " + ".join([str(offset), *bits] if offset else bits) or "0"
        return code if isinstance(labels, range) else f"{table_text(dict(enumerate(labels)))}[{code}]"

    chances = circuit.noise
    noise = {name: [str(1 - chances[name]), str(chances[name])] for name in sorted(chances, key=natural)}
    model: Json = {"noise": noise, "equations": {name: equation(name) for name in graph.nodes}}
    return model | {"latent": sorted(graph.latent)} if graph.latent else model


def _circuits(graph: Diagram, query: Expr, hedge: Hedge, data: Sequence[Term]) -> Iterator[tuple[Circuit, Circuit]]:
    """The pair for the hedge's own term; then, for a contrast, pairs in which one variable's value matters."""
    literals, projection = named_values([query, *data]), graph.project()
    values: dict[str, set[Event]] = {var: set() for var in named_values(data)}
    for event in events_in([query]):
        values.setdefault(event.var, set()).update([] if event.nested else [event.within(())])
    for gate in [None, *(var for var in values if len(values[var]) > 1)][:_MOST_TRIES]:
        wiring = Wiring(graph, projection, hedge)
        if not wiring.build(gate):
            return
        for var in values:
            wiring.widen(var, max(1, (len(literals.get(var, ())) - 1).bit_length()))
        if len(wiring.noise) <= NOISE_TERMS:
            first, second = wiring.bits(0), wiring.bits(1)
            labels = {var: _labels(literals.get(var, ()), 2 ** len(first[var])) for var in values}
            yield Circuit(wiring.noise, first, labels), Circuit(wiring.noise, second, labels)


def _places(query: Expr, labels: Mapping[str, Sequence[State]]) -> Iterator[dict[Event, State]]:
    """Every symbol at its first value, and then one of them at its second."""
    lowest = {event: labels[event.var][0] for event in free_symbols(query)}
    yield lowest
    for event in list(lowest)[:_MOST_TRIES]:
        yield lowest | {event: labels[event.var][1]}


def counterexample(graph: Diagram, query: Expr, hedge: Hedge, data: Sequence[Term] = ()) -> Counterexample | None:
    """Two models of `graph` that differ on the whole query, of which `hedge` makes a term fail.

    They have one observed law, in which the values that `data` name occur.
    None proves nothing: the terms may offset each other, or may need other models to differ.
    """
    for circuits in _circuits(graph, query, hedge, data):
        evaluators = [ParityAlgebra(circuit) for circuit in circuits]
        for place in _places(query, circuits[0].labels):
            at = {event: literal_of(value) for event, value in place.items()}
            fixed = Formula(substitute(query, {event: Event(event.var, value=value) for event, value in at.items()}))
            try:
                first, second = (evaluator.evaluate(fixed).cells.get((), 0) for evaluator in evaluators)
            except (QueryError, LimitError):  # A policy, the mean of a category, or a sum with too many terms.
                return None
            if first != second and not isinstance(first, Undefined) and not isinstance(second, Undefined):
                definitions = _definition(graph, circuits[0]), _definition(graph, circuits[1])
                return Counterexample(definitions, keyed(at), (Fraction(first), Fraction(second)))
    return None
