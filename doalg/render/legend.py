"""Which long names, sets and periods of a formula get short symbols. `alphabet` chooses the letters."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from doalg.errors import DoalgError
from doalg.expr.tree import Event, Events, Expr, Formula, Policy, Ref, Term, default_symbol
from doalg.expr.walk import bodies, places
from doalg.graph.period_names import variable_of
from doalg.problem import Problem
from doalg.render.alphabet import Alphabet, policies_of
from doalg.render.notation import Notation
from doalg.render.periods import FEWEST_FACTORS, Histories
from doalg.render.series import Periods, series_among
from doalg.render.sets import Sets, lists_in, together

# An equation whose names take more characters than this is hard to read, and then no name is longer than this.
_CROWDED = 80
LONG = 3
# A set this large gets a symbol in any equation, and a smaller one only in a crowded one.
_LARGE_SET = 5
_SMALLEST_SET = 3
_FEWEST_PERIODS = 4


def _look(name: str) -> str:
    return name.lower().replace("_", "")


def _spellings(events: Events) -> Iterable[str]:
    """The variables, and the symbols that the user gave their values, as the a of Dose = a."""
    return (name for event in events for name in (event.var, event.symbol.rstrip("'")) if name)


def _clashing(notation: Notation, nodes: Collection[str], lists: Sequence[Events]) -> list[str]:
    """The nodes that look like a value, printed or not: l beside the user's symbol L, and a beside A or Dose = a."""
    events = (event for events in lists for event in events if event.symbol)
    stems = {(event.var, event.symbol.rstrip("'")) for event in events}
    printed = {event.var for events in lists for event in events}
    # Where X and x are both printed, the layout keeps them apart.
    found = {stem for var, stem in stems if stem in nodes and (stem != default_symbol(var) or stem not in printed)}
    if chosen := {*dict(notation.symbols).values(), *dict(notation.sets)}:
        looks = set(map(_look, chosen))
        found.update(node for node in nodes if _look(node) in looks and node not in chosen)
    return sorted(found)


def _require_apart(lists: Iterable[Events], symbols: dict[str, str]) -> None:
    """If Dose is called A, its own symbol prints as a, and so does the a of Dose = a."""
    used = {(event.var, event.symbol) for events in lists for event in events if event.var in symbols}
    for var, symbol in sorted(used):
        stem, own = symbol.rstrip("'"), default_symbol(var)
        if stem != own and stem.lower() == symbols[var].lower() and (var, symbol.replace(stem, own)) in used:
            raise DoalgError(f"Two values of {var} would both print as {symbol}. Give {var} another symbol.")


def _periods(
    notation: Notation,
    problem: Problem | None,
    formulas: Sequence[Formula],
    lists: Sequence[Events],
    groups: Sequence[Sequence[str]],
) -> Periods | None:
    """The periods of a study, if a product sign can stand for some factors of `formulas`."""
    exprs = [body for formula in formulas for body in bodies(formula)]
    if sum(isinstance(node, Term) for expr in exprs for _, node in places(expr)) < FEWEST_FACTORS:
        return None
    order = problem.graph.index if problem else {}
    group = {var: number for number, members in enumerate(groups) for var in members}
    found = series_among(sorted(group, key=lambda var: order.get(var, 0)), group, notation.is_continuous)
    if all(len(series.labels) < _FEWEST_PERIODS for series in found):
        return None
    periods = Alphabet(notation, problem, (name for events in lists for name in _spellings(events))).name_series(found)
    histories = Histories(periods)
    calls = [node for expr in exprs for _, node in places(expr) if isinstance(node, Policy | Ref)]
    arguments = [call.args if isinstance(call, Ref) else call.reads for call in (*calls, *policies_of(problem))]
    arguments += [part.params for formula in formulas for part in formula.where]
    return periods if any(histories.products(exprs)) and all(map(histories.keeps_order, arguments)) else None


def abbreviated(
    notation: Notation,
    problem: Problem | None,
    formulas: Sequence[Formula],
    more: Iterable[Expr | Formula] = (),
    names: Iterable[Sequence[str]] = (),
) -> Notation:
    """With symbols and sets for the equations of `formulas`, if they need any, and then with `abbreviate` on.

    `more` expressions and lists of `names` are printed with them, as in a proof, and change none of their symbols.
    """
    notation = notation.under(problem.assumptions) if problem else notation
    if notation.abbreviate is False:
        return notation
    lists = list(lists_in([*formulas, problem.query] if problem else formulas))
    crowded = sum(len(variable_of(event.var)) for events in lists for event in events) > _CROWDED
    named = {var for members in dict(notation.sets).values() for var in members}.union(dict(notation.symbols))
    smallest = _SMALLEST_SET if crowded else _LARGE_SET
    groups = [[var for var in group if var not in named] for group in together(lists)]
    order = problem.graph.index if problem else {}
    if periods := notation.periods or _periods(notation, problem, formulas, lists, groups):
        notation = replace(notation, periods=periods)
        named.update(*(series.nodes for series in periods.series))
        groups = [[var for var in group if var not in named] for group in groups]
    clashing = _clashing(notation, order, lists)
    is_asked = notation.abbreviate or notation.symbols or notation.sets or periods
    if not (is_asked or crowded or clashing or max(map(len, groups), default=0) >= smallest):
        return notation

    def ordered(variables: Iterable[str]) -> list[str]:
        return sorted(dict.fromkeys(variables), key=lambda var: order.get(var, 0))

    alphabet = Alphabet(notation, problem, (name for events in lists for name in _spellings(events)))
    read = {event.var: i for policy in policies_of(problem) for i, event in enumerate(policy.reads)}
    alike: dict[tuple[int, str, bool], list[str]] = {}
    for number, group in enumerate(groups):
        # A set that a policy reads keeps the order of the policy's arguments.
        for var in sorted(ordered(group), key=lambda var: read.get(var, len(read))):
            alike.setdefault((number, alphabet.role(var), notation.is_continuous(var)), []).append(var)
    alphabet.name_sets([group for group in alike.values() if len(group) >= smallest])
    alphabet.name_nodes(clashing)
    sets, histories, printed = Sets(alphabet.sets), Histories(periods), set(clashing)
    # The lines of a proof repeat their lists.
    for stage in (lists, dict.fromkeys([*lists_in(more), *(tuple(map(Event, each)) for each in names)])):
        shown = (event.var for events in stage for event in histories.collapsed(sets.collapsed(events)))
        alone = ordered(var for var in shown if var not in histories.indexed)
        printed.update(alone)
        _require_apart([*lists, *stage], dict(notation.symbols))
        if crowded or notation.abbreviate:
            long = (var for var in alone if len(variable_of(var).removeprefix("R_")) > LONG)
            alphabet.name_nodes(var for var in long if var not in alphabet.sets)
    symbols = {var: symbol for var, symbol in alphabet.symbols.items() if var in printed}
    used = {name: members for name, members in alphabet.sets.items() if name in printed}
    return replace(notation, symbols=symbols, sets=used, abbreviate=bool(symbols or used or periods))


def with_symbols(notation: Notation, problem: Problem, names: Iterable[str]) -> Notation:
    """With a symbol for each of `names` that has none, as a figure needs when they do not fit."""
    alphabet = Alphabet(notation, problem, ())
    alphabet.name_nodes(names)
    return replace(notation, symbols=alphabet.symbols)


def in_full(notation: Notation) -> Notation:
    """For JSON, which has no legend and so keeps every name that the user has not changed."""
    return replace(notation, abbreviate=False) if notation.abbreviate else notation
