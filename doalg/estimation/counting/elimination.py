"""Variable elimination over sparse counts (Dechter et al. 2024, arXiv:2411.10008, for why sparse tables suffice).

A product is worked through in the order in which its factors generate their values, so that each conditional is
asked only about strata that the factors before it give some weight. An empty one among those is a failure of
positivity; any other empty stratum is multiplied by zero, and does not matter.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from doalg.api.arguments import policy_law
from doalg.data.column_checks import WHOLES, require_numbers
from doalg.data.columns import MISSING
from doalg.data.keys import Ints
from doalg.data.spellings import find_level, level_of, setting
from doalg.errors import DataError, LimitError, PositivityError, listed
from doalg.estimation.counting.contraction import Contraction
from doalg.estimation.counting.counted import CountedSources
from doalg.estimation.counting.factors import ONE_ROW, Factor, Rows, multiplied, ones, summed_out
from doalg.expr import tree
from doalg.expr.fold import Fold, Leaf
from doalg.expr.thresholds import RELATIONS
from doalg.expr.tree import Definition, Event, Events, Expr, Formula, Literal, Number, Policy, Same, Term
from doalg.expr.walk import free_symbols
from doalg.render.display import display

# Tables that multiply out to more rows than this are first held to the strata, which they mostly outgrow.
_EARLY_CHECK = 10_000

THIN = 5


class _Pending(NamedTuple):
    """An expression that is planned once its context is known: the rows at which its value matters.

    A context holds the symbols that the expression `needs`. It generates its other `free` symbols itself.
    """

    free: Events
    needs: frozenset[Event]
    planned: Callable[[Rows], Factor]
    expr: Expr = tree.ONE


def _free(parts: Iterable[_Pending]) -> Events:
    return tuple(dict.fromkeys(symbol for part in parts for symbol in part.free))


class Eliminator(Fold[_Pending]):
    """Turns expressions into steps of `plan`. `thinnest` is the fewest observations that a conditional rests on.

    `thin_share` is the largest share of one term's strata that have fewer than THIN.
    """

    def __init__(self, data: CountedSources, where: Sequence[Definition], policies: Mapping[str, object]) -> None:
        self.plan = Contraction()
        self.thinnest, self.thin_share = math.inf, 0.0
        self._data, self._where, self._policies = data, tuple(where), policies
        self._margins: dict[tuple[int, Events, str], tuple[Rows, Ints, Ints]] = {}
        self._pending: dict[Expr, _Pending] = {}
        self._planned: dict[Hashable, Factor | PositivityError] = {}

    def table(self, expr: Expr) -> Factor:
        """The expression at every value of its free symbols."""
        whole = self.evaluate(Formula(tree.Product(tree.factors_of(expr)), self._where))
        return whole.planned(ONE_ROW)

    def levels(self, var: str) -> Sequence[Literal]:
        if not self._data.levels.get(var):
            raise DataError(f"No table has any value of {var}, and the formula needs its values.")
        return self._data.levels[var]

    def visit(self, expr: Expr) -> _Pending:
        if expr not in self._pending:
            self._pending[expr] = super().visit(expr)._replace(expr=expr)
        return self._pending[expr]

    def leaf(self, expr: Leaf) -> _Pending:
        free = tuple(free_symbols(expr))
        needs = frozenset(free)
        if isinstance(expr, Term) and not expr.mean:
            needs = needs.difference(expr.of)
        elif isinstance(expr, Policy):
            needs = needs.intersection(expr.reads)
        return _Pending(free, needs, partial(self._leaf, expr))

    def threshold(self, expr: tree.Threshold) -> _Pending:
        free = tuple(free_symbols(expr))
        return _Pending(free, frozenset(free), partial(self._in_range, expr))

    def sum_product(self, factors: Sequence[_Pending], over: Events) -> _Pending:
        free = tuple(symbol for symbol in _free(factors) if symbol not in over)
        generated = {symbol for factor in factors for symbol in factor.free if symbol not in factor.needs}
        # An addition would be tabulated at every value of the summed symbols that only its own terms generate.
        loose = set(over) - generated
        match [factor for factor in factors if isinstance(factor.expr, tree.Add) and factor.needs & loose]:
            case [_Pending(expr=tree.Add(terms)) as addition]:
                others = [factor for factor in factors if factor is not addition]
                products = ([*others, *map(self.visit, tree.factors_of(term))] for term in terms)
                return self.add([self.sum_product(each, over) for each in products])
        return _Pending(free, frozenset(free) - generated, partial(self._product, over, factors))

    def ratio(self, numerator: _Pending, denominator: _Pending) -> _Pending:
        needs = numerator.needs.union(denominator.free)
        return _Pending(_free([numerator, denominator]), needs, partial(self._ratio, numerator, denominator))

    def add(self, terms: Sequence[_Pending]) -> _Pending:
        free = _free(terms)
        return _Pending(free, frozenset(free), partial(self._added, terms))

    def _part(self, part: _Pending, context: Rows) -> Factor:
        """The part wherever it agrees with `context`, which holds at least the symbols that it needs."""
        known = [symbol for symbol in part.free if symbol in context.columns]
        rows = context.grouped(known)[0] if known else ONE_ROW
        key = part.planned, rows.size, tuple([(symbol, codes.tobytes()) for symbol, codes in rows.columns.items()])
        if key not in self._planned:
            try:
                self._planned[key] = part.planned(rows)
            except PositivityError as error:
                self._planned[key] = error
        if isinstance(found := self._planned[key], PositivityError):
            raise found
        return found

    def _added(self, terms: Sequence[_Pending], context: Rows) -> Factor:
        parts = [self._part(term, context) for term in terms]
        whole = ones(self.plan, context)
        parts = [p if len(p.rows.columns) == len(context.columns) else multiplied(self.plan, whole, p) for p in parts]
        places = [part.rows.matches(context).pairs()[1] for part in parts]
        reached, groups = np.unique(np.concatenate(places), return_inverse=True)
        places = np.split(groups, np.cumsum([len(place) for place in places[:-1]]))
        return Factor(context.take(reached), self.plan.added([p.slot for p in parts], places, len(reached)))

    def _leaf(self, expr: Leaf, context: Rows) -> Factor:
        match expr:
            case Term():
                return self._term(expr, context)
            case Number(value):
                rows = context if value else context.take(np.arange(0))
                return Factor(rows, self.plan.constant(np.full(rows.size, float(value))))
            case tree.Value(event):
                values = self._values(event, context)
                require_numbers(event.var, values)
                kept = np.flatnonzero(values)
                return Factor(context.take(kept), self.plan.constant(np.array(values, float)[kept]))
            case Same(first, second):
                if not first.symbol and not second.symbol:
                    return self._leaf(tree.ONE if first == second else tree.ZERO, context)
                same = np.equal(self._codes(first, context), self._codes(second, context))
                return ones(self.plan, context.take(np.flatnonzero(same)))
            case Policy():
                return self._policy(expr, context)

    def _in_range(self, expr: tree.Threshold, context: Rows) -> Factor:
        values, bounds = self._values(expr.of, context), self._values(expr.bound, context)
        if any(isinstance(value, str) for value in (*values, *bounds)):
            raise DataError(f"{expr.of.var} holds text, which has no order. Code it as numbers to use a threshold.")
        return ones(self.plan, context.take(np.flatnonzero([*map(RELATIONS[expr.relation], values, bounds)])))

    def _codes(self, event: Event, rows: Rows) -> Ints:
        if event.symbol:
            return rows.columns[event]
        return np.full(rows.size, level_of(event.var, self.levels(event.var), event.value))

    def _values(self, event: Event, rows: Rows) -> list[Literal]:
        if event.value is not None:
            return [event.value] * rows.size
        levels = self.levels(event.var)
        return [levels[code] for code in rows.columns[event].tolist()]

    def _stratum(self, events: Iterable[Event], rows: Rows, row: int) -> str:
        one = rows.take(np.array([row]))
        return ", ".join(setting(e.var, self._values(e, one)[0]) for e in events if e in rows.columns or not e.symbol)

    def _margin(self, table: int, events: Events, mean: str = "") -> tuple[Rows, Ints, Ints]:
        """The cells that have the literals among `events`, grouped by the symbols: rows, cells and their groups."""
        if (table, events, mean) in self._margins:
            return self._margins[table, events, mean]
        counts = self._data.counts[table]
        possible = np.ones(len(counts.sizes), bool)
        for var, symbol, value, _ in events:
            if not symbol:
                codes = counts.codes[var]
                possible &= (codes == level_of(var, self.levels(var), value)) | (codes == MISSING)
        cells = np.flatnonzero(possible)
        names = [event.var for event in events]
        counts.require_complete([*names, mean] if mean else names, cells)
        symbols = {event: counts.codes[event.var][cells] for event in events if event.symbol}
        rows, groups = Rows(symbols, len(cells)).grouped(symbols)
        return self._margins.setdefault((table, events, mean), (rows, cells, groups))

    def _require_strata(self, term: Term, context: Rows) -> tuple[Rows, Ints, Ints]:
        table, (_, given, *_) = self._data.located(term)
        strata, cells, groups = self._margin(table, given, term.of[0].var if term.mean else "")
        if len(empty := np.flatnonzero(context.matches(strata).counts == 0)):
            levels = {event.var: self.levels(event.var) for event in given if event.symbol}
            smooth = [var for var, each in levels.items() if len(each) > WHOLES and not isinstance(each[0], str)]
            model = f" Or, for a model, give `estimate` {listed(smooth)} as `continuous`." if smooth else ""
            raise PositivityError(
                f"Positivity fails: {display(term)} is needed at {self._stratum(given, context, empty[0])}, and no "
                f"row has that. Merge categories, or ask about a group in which every treatment occurs.{model}"
            )
        return strata, cells, groups

    def _term(self, term: Term, context: Rows) -> Factor:
        table, (of, given, *_) = self._data.located(term)
        counts, plan = self._data.counts[table], self.plan
        strata, cells, groups = self._require_strata(term, context)
        weights = plan.input(("totals", table), len(counts.sizes))
        below = plan.total(weights, cells, groups)
        if term.mean:
            every = np.arange(len(counts.sizes))
            weights = plan.product(weights, every, self._outcome(table, of[0].var), every)
            joint, above = strata, plan.total(weights, cells, groups)
        else:
            joint, joint_cells, joint_groups = self._margin(table, given + of)
            above = plan.total(weights, joint_cells, joint_groups)
        rows, _, tops = context.joined(joint)
        bottoms = rows.matches(strata).pairs()[1]
        sizes = np.bincount(groups, counts.sizes[cells])[np.flatnonzero(np.bincount(bottoms))]
        self.thinnest = sizes.min(initial=self.thinnest)
        self.thin_share = max(self.thin_share, np.count_nonzero(sizes < THIN) / max(len(sizes), 1))
        return Factor(rows, plan.quotient(above, tops, below, bottoms))

    def _outcome(self, table: int, var: str) -> int:
        """The mean of a variable in each cell."""
        counts = self._data.counts[table]
        if counts.measure is not None and counts.measure.name == var:
            return self.plan.input(("means", table), len(counts.sizes))
        require_numbers(var, self.levels(var))
        return self.plan.constant(np.array([*self.levels(var), 0], float)[counts.codes[var]])

    def _ratio(self, numerator: _Pending, denominator: _Pending, context: Rows) -> Factor:
        below = self._part(denominator, context)
        if len(empty := np.flatnonzero(context.matches(below.rows).counts == 0)):
            stratum = self._stratum(below.rows.columns, context, empty[0])
            place = f" at {stratum}" if stratum else ""
            raise PositivityError(
                f"Positivity fails: the formula divides by {display(denominator.expr):.200}, and in the data that is "
                f"zero{place}. Merge categories, or ask about values that occur."
            )
        above = self._part(numerator, context)
        rows, _, tops = context.joined(above.rows)
        return Factor(rows, self.plan.quotient(above.slot, tops, below.slot, rows.matches(below.rows).pairs()[1]))

    def _policy(self, policy: Policy, context: Rows) -> Factor:
        reads = context.grouped([event for event in policy.reads if event.symbol])[0]
        values = [self._values(event, reads) for event in policy.reads]
        var, levels = policy.of.var, self.levels(policy.of.var)
        places, codes, chances = [], [], []
        for row in range(reads.size):
            law = policy_law(self._policies, policy, [column[row] for column in values], levels, float)
            for value, chance in law.items():
                code = level_of(var, levels, value)
                if policy.of.symbol or code == find_level(levels, policy.of.value):
                    places.append(row)
                    codes.append(code)
                    chances.append(chance)
        chosen = {policy.of: np.array(codes, np.intp)} if policy.of.symbol else {}
        rows = Rows({**reads.take(np.array(places, np.intp)).columns, **chosen}, len(places))
        return multiplied(self.plan, ones(self.plan, context), Factor(rows, self.plan.constant(np.array(chances))))

    def _domain(self, symbol: Event) -> Factor:
        size = len(self.levels(symbol.var))
        return ones(self.plan, Rows({symbol: np.arange(size)}, size))

    def _product(self, over: Events, factors: Sequence[_Pending], context: Rows) -> Factor:
        """Take in one factor at a time, and sum out each symbol as soon as no factor is left that has it.

        What has been taken in is kept as `tables` that share no symbol.
        """
        tables = [ones(self.plan, context)] if context.columns else []
        waiting = list(factors)
        uses = Counter(symbol for factor in waiting for symbol in factor.free)
        unused = [symbol for symbol in over if symbol not in uses]
        tables += [summed_out(self.plan, self._domain(symbol), unused) for symbol in unused]
        bound = set(over)
        while waiting:
            failures = []
            # A factor that meets an empty stratum waits, since another may give that stratum no weight.
            for place in self._candidates(waiting, tables, uses, bound):
                factor = waiting[place]
                try:
                    tables = self._taken_in(factor, tables, {s for s in factor.free if uses[s] == 1 and s in bound})
                except PositivityError as error:
                    failures.append(error)
                    continue
                except LimitError:
                    if not failures:
                        raise
                    continue
                uses.subtract(factor.free)
                del waiting[place]
                break
            else:
                raise failures[0]
            if not tables[-1].rows.size:
                free = {s: np.arange(0) for s in uses if s not in bound}
                return ones(self.plan, Rows({**free, **context.take(np.arange(0)).columns}, 0))
        result = tables.pop() if tables else ones(self.plan, context)
        for table in tables:
            result = multiplied(self.plan, result, table)
        return result

    def _candidates(
        self, factors: Sequence[_Pending], tables: Sequence[Factor], uses: Mapping[Event, int], bound: set[Event]
    ) -> list[int]:
        """The factors to try next: those that need nothing from another, by how little they widen the tables."""
        known = {symbol for table in tables for symbol in table.rows.columns}
        coming = {symbol for factor in factors for symbol in factor.free if symbol not in factor.needs} - known
        ready = [place for place, factor in enumerate(factors) if factor.needs.isdisjoint(coming)]

        def growth(place: int) -> float:
            widths = {symbol: math.log1p(len(self.levels(symbol.var))) for symbol in factors[place].free}
            added = sum(width for symbol, width in widths.items() if symbol not in known)
            summed = sum(width for symbol, width in widths.items() if uses[symbol] == 1 and symbol in bound)
            return added - summed

        return sorted(ready or range(len(factors)), key=growth)

    def _taken_in(self, factor: _Pending, tables: Sequence[Factor], finished: set[Event]) -> list[Factor]:
        free, needs, _, expr = factor
        apart = [table for table in tables if table.rows.columns.keys().isdisjoint(free)]
        touching = [table for table in tables if not table.rows.columns.keys().isdisjoint(free)]
        known = {symbol for table in touching for symbol in table.rows.columns}
        touching += [self._domain(symbol) for symbol in free if symbol in needs and symbol not in known]
        if not touching:
            return [*apart, summed_out(self.plan, self._part(factor, ONE_ROW), finished)]
        joint = touching[0]
        for table in touching[1:]:
            if isinstance(expr, Term) and joint.rows.size * table.rows.size > _EARLY_CHECK:
                self._require_strata(expr, joint.rows.grouped([s for s in joint.rows.columns if s in needs])[0])
            joint = multiplied(self.plan, joint, table)
        return [*apart, summed_out(self.plan, multiplied(self.plan, joint, self._part(factor, joint.rows)), finished)]
