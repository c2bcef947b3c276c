"""Terms that differ only in values, as instances of one general term: E[Y | do(a)] for A=1 and A=0."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from doalg.expr.tree import Event, Events, Term, bare
from doalg.expr.walk import flattened, fresh


class Pattern(NamedTuple):
    """Each of the `instances` is `general` with those values for some of its symbols."""

    general: Term
    instances: dict[Term, dict[Event, Event]]


def pinned_in(data: Iterable[Term]) -> set[str]:
    """The variables that some source holds at one value. What is derived for that value need not hold for others."""
    return {event.var for source in data for event in source.events if not event.symbol}


def patterns(terms: Sequence[Term], pinned: Collection[str], across_worlds: bool) -> list[Pattern]:
    """A pattern for each set of terms that are alike but for the values of variables that are not `pinned`.

    Terms are alike only if the same of their values are equal, so E[Y_1 | A=1] is unlike E[Y_0 | A=1]. With
    `across_worlds`, that is not asked of nested counterfactuals: E[Y_{1, M_0}] is like E[Y_{0, M_0}].
    """
    groups: dict[Hashable, dict[Term, None]] = {}
    for term in terms:
        ordered = _in_order(term)
        values = _values(ordered)
        blanks = [event if event.var in pinned else bare(event.var) for event in values]
        firsts = {event: i for i, event in reversed([*enumerate(values)])}
        untied = across_worlds and any(event.nested for event in flattened(term.events))
        key = _with_values(ordered, blanks), () if untied else tuple([firsts[event] for event in values])
        groups.setdefault(key, {})[term] = None
    return [_generalised(list(group)) for group in groups.values()]


def alone(term: Term) -> Pattern:
    return Pattern(term, {term: {}})


def _generalised(terms: list[Term]) -> Pattern:
    """A symbol for each place where the terms differ. Places that agree within every term get the same one."""
    columns = list(zip(*(_values(_in_order(term)) for term in terms), strict=True))
    general = {column: column[0] for column in columns if len(set(column)) == 1}
    varying = [column for column in dict.fromkeys(columns) if column not in general]
    for column in varying:
        general[column] = fresh(bare(column[0].var), general.values())
    instances = {term: {general[column]: column[i] for column in varying} for i, term in enumerate(terms)}
    # It is spelled in the order of the first term, whose values are numbered to see where each is sorted to.
    first = terms[0]
    numbered = [Event(event.var, value=i) for i, event in enumerate(_values(first))]
    at = dict(zip(_values(_in_order(_with_values(first, numbered))), columns, strict=True))
    return Pattern(_with_values(first, [general[at[event]] for event in numbered]), instances)


def _in_order(term: Term) -> Term:
    return term._replace(of=_sorted(term.of), given=_sorted(term.given), do=_sorted(term.do))


def _sorted(events: Events) -> Events:
    return tuple(sorted(map(_ordered, events), key=lambda event: [each.var for each in flattened([event])]))


def _ordered(event: Event) -> Event:
    return event.within(_sorted(event.world)) if event.world else event


def _values(term: Term) -> list[Event]:
    """The symbols and literals in reading order. A mean's own symbol is only a placeholder."""
    values = [event.within(()) for event in flattened(term.events) if not event.nested]
    return values[1:] if term.mean else values


def _with_values(term: Term, values: list[Event]) -> Term:
    def filled(events: Events, left: Iterator[Event]) -> Events:
        return tuple([(e if e.nested else next(left)).within(filled(e.world, left)) for e in events])

    left = iter([term.of[0], *values] if term.mean else values)
    return term._replace(of=filled(term.of, left), given=filled(term.given, left), do=filled(term.do, left))
