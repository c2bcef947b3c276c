"""Exact answers from a written model, with an error in the user's words wherever a value does not exist."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

from doalg.api.arguments import read_at
from doalg.data.spellings import as_level
from doalg.errors import ModelError, PositivityError, QueryError, listed
from doalg.expr.tree import Event, Events, Formula, Literal, Term, default_symbol
from doalg.expr.walk import bodies, events_in, factual, free_symbols, settings_in, terms
from doalg.scm.exact import Exact, Undefined, given_policies
from doalg.scm.model import Model
from doalg.scm.network import Network
from doalg.scm.policy_equations import with_equations
from doalg.scm.sparse import Assignment, SparseTable, State, renamed, rows_of, spread, state_of
from doalg.scm.tabulation import network_of
from doalg.syntax.models import Constant


def _defined(cell: Any) -> Fraction:
    if not isinstance(cell, Undefined):
        return Fraction(cell)
    if cell.failure:
        raise ModelError(cell.failure)
    place = listed(f"{axis.var}={value}" for axis, value in zip(cell.axes, cell.row, strict=True))
    raise PositivityError(
        f"The value does not exist in this model: a condition has probability 0{place and f' when {place}'}."
    )


def _settings(formula: Formula, fixed: Mapping[Event, State]) -> dict[str, list[State]]:
    """The values that the formula's actions give, some of which the variables may never take by themselves."""
    found: dict[str, list[State]] = {}
    for term in (term for body in bodies(formula) for term in terms(body)):
        for event in settings_in(term):
            if (value := fixed.get(event, event.value)) is not None:
                found.setdefault(event.var, []).append(state_of(value))
    return found


def _literal(var: str, value: Any) -> Event:
    return Event(var, value=value)


def literal_of(value: State) -> Literal:
    return float(value) if isinstance(value, Fraction) else value


def scalar(table: SparseTable) -> Fraction:
    return _defined(table.cells.get((), 0))


class Evaluator:
    def __init__(self, model: Model) -> None:
        self.model = model

    @cached_property
    def network(self) -> Network:
        return network_of(self.model, {})

    def _exact(self, formula: Formula, fixed: Mapping[Event, State], policies: object = None) -> Exact:
        events = events_in(bodies(formula))
        self.model.require(event.var for event in events)
        network, settings = self.network, _settings(formula, fixed)
        if any(value not in network.domains[var] for var, values in settings.items() for value in values):
            network = network_of(self.model, settings)
        for var, symbol, _, _ in events:
            if symbol in network.domains[var] and symbol != default_symbol(var):
                raise QueryError(f'{symbol} is a category of {var}. Put it in quotes: {var}="{symbol}".')
        return Exact(network, given_policies(with_equations(policies, bodies(formula)), network.domains))

    def values(self, formula: Formula, at: object, policies: object = None) -> SparseTable:
        """The formula for every row of the symbols that `at` leaves free."""
        mentioned = (event for event in free_symbols(formula.formula) if event not in formula.any_value)
        symbols = tuple(dict.fromkeys([*formula.free, *mentioned]))
        self.model.require(event.var for event in (*symbols, *formula.any_value))
        # One `at` serves both sides of a refutation, so it may name a variable that this side lacks.
        given = read_at((*symbols, *formula.any_value), at, spare=self.model.programs)
        fixed = {event: as_level(self.network.domains[event.var], state_of(value)) for event, value in given.items()}
        exact = self._exact(formula, fixed, policies)
        for event, value in fixed.items():
            if value not in exact.domains[event.var]:
                values = listed(map(str, exact.domains[event.var]))
                raise QueryError(f"{event.var} never takes the value {value}. It takes {values}.")
        table = exact.evaluate(formula)
        table = renamed(table, [_literal(a.var, fixed[a]) if a in fixed else a for a in table.axes])
        axes = tuple(event for event in symbols if event not in fixed)
        spare = tuple(axis for axis in table.axes if axis not in axes)
        cells = spread(table, axes + spare, exact.domains)
        choices = list(rows_of([exact.domains[axis.var] for axis in spare]))

        def cell(row: Assignment) -> Fraction:
            found = [cells.get(row + choice, 0) for choice in choices]
            return _defined(next((value for value in found if not isinstance(value, Undefined)), found[0]))

        return SparseTable(axes, {row: cell(row) for row in rows_of([exact.domains[axis.var] for axis in axes])})

    def law(self, of: Events, given: Events = ()) -> dict[Assignment, Fraction]:
        """The rows of `of` that can occur, with their chances."""
        formula = Formula(Term(of, given))
        exact = self._exact(formula, {})
        cells = spread(exact.evaluate(formula), factual(of), exact.domains)
        rows = sorted(cells, key=lambda row: [(isinstance(value, str), value) for value in row])
        return {row: _defined(cells[row]) for row in rows}

    def predict(self, observed: Mapping[str, State], changed: Model) -> dict[str, State | None]:
        """The values in the `changed` model of which the observations leave no doubt."""
        world = []
        for var, program in changed.programs.items():
            if program is not self.model.programs[var]:
                if len(program) > 1 or not isinstance(program[0], Constant):
                    raise QueryError(f"A unit's counterfactual sets {var} to one value, as in {{{var!r}: 1}}.")
                world.append(_literal(var, program[0].value))
        given = tuple(_literal(var, value) for var, value in observed.items())
        laws = {var: self.law((Event(var, "(value)", world=tuple(world)),), given) for var in self.model.observed}
        return {var: next(iter(law))[0] if len(law) == 1 else None for var, law in laws.items()}
