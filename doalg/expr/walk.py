"""Walking, measuring, comparing and rewriting trees. Bound symbols are handled here, once."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TypeVar

from doalg.expr.tree import (
    ONE,
    Add,
    Bridge,
    Event,
    Events,
    Expr,
    Formula,
    Number,
    Policy,
    Product,
    Ratio,
    Ref,
    Same,
    Sum,
    Term,
    Threshold,
    Value,
    add,
    factors_of,
    product,
)

Place = tuple[int, ...]
N = TypeVar("N")


def children(expr: Expr) -> tuple[Expr, ...]:
    # Every walk comes through here, and a match statement takes several times as long.
    if type(expr) is Term:
        return ()
    if type(expr) is Product:
        return expr.factors
    if type(expr) is Sum:
        return (expr.body,)
    if type(expr) is Ratio:
        return expr.numerator, expr.denominator
    return expr.terms if type(expr) is Add else ()


def with_children(expr: Expr, parts: Sequence[Expr]) -> Expr:
    match expr:
        case Product():
            return product(parts)
        case Add():
            return add(parts)
        case Sum(over):
            return Sum(over, parts[0])
        case Ratio():
            return Ratio(*parts)
    return expr


def places(expr: Expr) -> Iterator[tuple[Place, Expr]]:
    """Every node with its place, the child numbers that lead to it, in reading order."""
    pending: list[tuple[Place, Expr]] = [((), expr)]
    while pending:
        place, node = pending.pop()
        yield place, node
        if parts := children(node):
            pending += [((*place, i), parts[i]) for i in range(len(parts) - 1, -1, -1)]


def subtrees(expr: Expr, kind: type[N]) -> Iterator[N]:
    """The nodes of one kind, in reading order."""
    if isinstance(expr, kind):
        yield expr
    for child in children(expr):
        yield from subtrees(child, kind)


def contains(expr: Expr, *kinds: type) -> bool:
    """Whether any node is of one of these kinds."""
    return isinstance(expr, kinds) or any(contains(child, *kinds) for child in children(expr))


def terms(expr: Expr) -> Iterator[Term]:
    """Also those in the equation of a bridge, which have no place in the tree."""
    if isinstance(expr, Term):
        yield expr
    elif isinstance(expr, Bridge):
        yield from expr.equation
    for child in children(expr):
        yield from terms(child)


def split_weight(expr: Expr) -> tuple[Fraction, tuple[Expr, ...]]:
    """The number in front of a product, which is 1 if none is written, and its other factors."""
    factors = factors_of(expr)
    return (factors[0].value, factors[1:]) if isinstance(factors[0], Number) else (ONE.value, factors)


def bodies(formula: Formula) -> list[Expr]:
    return [formula.formula, *(part.body for part in formula.where)]


def node_at(expr: Expr, place: Place) -> Expr:
    for i in place:
        expr = children(expr)[i]
    return expr


def replaced(expr: Expr, place: Place, new: Expr) -> Expr:
    if not place:
        return new
    parts = list(children(expr))
    parts[place[0]] = replaced(parts[place[0]], place[1:], new)
    return with_children(expr, parts)


def replaced_at(expr: Expr, changes: Mapping[Place, Expr]) -> Expr:
    """With a new part at each of several places. One inside another of them is lost."""
    if len(changes) == 1:
        [(place, new)] = changes.items()
        return replaced(expr, place, new)
    if () in changes:
        return changes[()]
    inside: dict[int, dict[Place, Expr]] = {}
    for place, new in changes.items():
        inside.setdefault(place[0], {})[place[1:]] = new
    parts = list(children(expr))
    for i, own in inside.items():
        parts[i] = replaced_at(parts[i], own)
    return with_children(expr, parts)


def map_terms(expr: Expr, change: Callable[[Term], Expr]) -> Expr:
    if isinstance(expr, Term):
        return change(expr)
    return with_children(expr, [map_terms(child, change) for child in children(expr)])


def with_distinct_terms(expr: Expr) -> Expr:
    """An equal tree in which each term is an object of its own, so that `is` tells it from its equals."""
    return map_terms(expr, Term._make)


def own_events(expr: Expr) -> Events:
    """The events written in a node itself, apart from those that a sum or a term's policies bind."""
    match expr:
        case Term():
            return expr.events
        case Ref(_, args):
            return args
        case Value(event):
            return (event,)
        case Same(first, second) | Threshold(first, _, second):
            return first, second
        case Policy(_, event, reads):
            return (event, *reads)
        case Bridge(term, at, across):
            return term.events + at + across
    return ()


def in_world(events: Iterable[Event], world: Events) -> Events:
    """The same variables at the same values, all with this subscript."""
    return tuple([event.within(world) for event in events])


def factual(events: Iterable[Event]) -> Events:
    """The same variables at the same values, without their subscripts."""
    return in_world(events, ())


def flattened(events: Iterable[Event]) -> Iterator[Event]:
    """The events and all those in their subscripts."""
    for event in events:
        yield event
        if event.world:
            yield from flattened(event.world)


def settings_in(term: Term) -> Iterator[Event]:
    """All that a term sets, by do() or in a subscript at any depth."""
    return flattened([*term.do, *(setting for event in term.events for setting in event.world)])


def variables_of(events: Events) -> Events:
    """Each variable once, in its own world and without a value."""
    return tuple(dict.fromkeys(Event(event.var, world=event.world) for event in events))


def nodes_in(exprs: Iterable[Expr]) -> list[Expr]:
    """Every node of the expressions, and then the policies of their terms."""
    nodes = [node for expr in exprs for _, node in places(expr)]
    return nodes + [policy for node in nodes if isinstance(node, Term) for policy in node.policies]


def written_in(node: Expr) -> Events:
    """The events written in a node itself, which for a sum are the symbols that it binds."""
    return node.over if isinstance(node, Sum) else own_events(node)


def events_in(exprs: Iterable[Expr]) -> list[Event]:
    """Every event that the expressions mention, in subscripts, sums and policies too."""
    return list(flattened(event for node in nodes_in(exprs) for event in written_in(node)))


def free_symbols(expr: Expr) -> dict[Event, None]:
    """The symbols that nothing binds, without their worlds, as an ordered set."""
    if isinstance(expr, Term):
        events = (expr.of[0].world if expr.mean else expr.of) + expr.given + expr.do
    else:
        events = expr.args if isinstance(expr, Bridge) else own_events(expr)
    found = dict.fromkeys([event.within(()) if event.world else event for event in flattened(events) if event.symbol])
    for child in children(expr):
        found |= free_symbols(child)
    if isinstance(expr, Sum):
        for event in expr.over:
            found.pop(event, None)
    return found


def symbols_in(expr: Expr) -> set[Event]:
    """The symbols that are free anywhere in the tree, or that a sum in it binds."""
    return set(free_symbols(expr)).union(*(total.over for total in subtrees(expr, Sum)))


def symbols_at(expr: Expr, place: Place) -> set[Event]:
    """The symbols that have a meaning at `place`: the free ones, and those of the sums around it."""
    around = (node_at(expr, place[:depth]) for depth in range(len(place)))
    return set(free_symbols(expr)).union(*(node.over for node in around if isinstance(node, Sum)))


def fresh(event: Event, taken: Iterable[Event]) -> Event:
    """`event`, primed until it is none of `taken`."""
    symbols = {other.symbol for other in taken if other.var == event.var}
    symbol = event.symbol
    while symbol in symbols:
        symbol += "'"
    return Event(event.var, symbol)


def _map_events(expr: Expr, change: Callable[[Event], Event]) -> Expr:
    def each(events: Events) -> Events:
        return tuple([change(e.within(())).within(each(e.world)) if e.world else change(e) for e in events])

    match expr:
        case Term(of, given, do, mean):
            of = (of[0].within(each(of[0].world)),) if mean else each(of)
            return expr._replace(of=of, given=each(given), do=each(do))
        case Ref(name, args):
            return Ref(name, each(args))
        case Value(event):
            return Value(change(event))
        case Same(first, second):
            return Same(change(first), change(second))
        case Threshold(event, relation, bound):
            return Threshold(change(event), relation, change(bound))
        case Policy(name, event, reads, random):
            return Policy(name, change(event), each(reads), random)
        case Bridge(term, at, across):
            return Bridge(
                term._replace(of=term.of if term.mean else each(term.of), given=each(term.given)), each(at), across
            )
    return expr


def substitute(expr: Expr, values: Mapping[Event, Event], avoid: Iterable[Event] = ()) -> Expr:
    """Put values for free symbols. A summed symbol is primed where it would capture one, or is in `avoid`."""

    def visit(node: Expr, values: Mapping[Event, Event], taken: set[Event]) -> Expr:
        if isinstance(node, Sum):
            renamed: dict[Event, Event] = {}
            taken = set(taken)
            for event in node.over:
                renamed[event] = fresh(event, taken) if event in taken else event
                taken.add(renamed[event])
            return Sum(tuple(renamed.values()), visit(node.body, {**values, **renamed}, taken))
        if parts := children(node):
            return with_children(node, [visit(part, values, taken) for part in parts])
        return _map_events(node, lambda event: values.get(event, event))

    return visit(expr, values, {values.get(event, event) for event in free_symbols(expr)}.union(avoid))


def shape(expr: Expr, bound: Mapping[Event, int] | None = None) -> Hashable:
    """Equal for two trees that differ only in the order of their lists and the names of summed symbols."""
    depths = bound or {}

    def key(event: Event) -> Hashable:
        if not event.world:
            return (event.var, depths[event]) if event in depths else event
        return key(event.within(())), keys(event.world)

    def keys(events: Events) -> Hashable:
        return frozenset([key(event) for event in events]), len(events)

    match expr:
        case Term(of, given, do, mean, policies, star):
            outcome = tuple([(event.var, keys(event.world)) for event in of]) if mean else keys(of)
            return Term, outcome, keys(given), keys(do), mean, frozenset(policies), star
        case Sum(over, body):
            inner = dict(depths)
            # A symbol is known by the depth of its sum, and by its rank among its variable's symbols there.
            depth = max(depths.values(), default=0) + 1
            ranks: Counter[str] = Counter()
            for event in over:
                inner[event] = depth + ranks[event.var]
                ranks[event.var] += 1
            return Sum, frozenset(ranks.items()), shape(body, inner)
        case Product(parts) | Add(parts):
            return type(expr).__name__, frozenset(Counter([shape(part, depths) for part in parts]).items())
        case Ratio(numerator, denominator):
            return Ratio, shape(numerator, depths), shape(denominator, depths)
        case Ref(name):
            return Ref, name, tuple(map(key, expr.args))
        case Policy(name, _, _, random):
            return Policy, name, random, tuple(map(key, own_events(expr)))
        case Bridge(term, at, across):
            return Bridge, shape(term, depths), keys(at), frozenset(event.var for event in across)
        case Threshold():
            return Threshold, key(expr.of), expr.relation, key(expr.bound)
        case Value() | Same():
            return type(expr).__name__, keys(own_events(expr))
    return expr


def size(formula: Formula) -> int:
    """How many variable names a reader has to read, those in the named parts included."""
    nodes = [node for body in bodies(formula) for _, node in places(body)]
    events = [event for node in nodes for event in written_in(node)]
    return len(list(flattened(events))) + sum(len(part.params) for part in formula.where)


def subtracts(expr: Expr) -> bool:
    """Whether any part is taken away from another, so that the whole may be 0 however large its parts are."""
    return any(number.value < 0 for number in subtrees(expr, Number))
