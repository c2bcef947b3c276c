"""The letter that an author would give a variable, by its role: A for the treatment, L for covariates."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from string import digits

from doalg.expr.tree import Policy
from doalg.expr.walk import terms
from doalg.graph.period_names import by_variable, timed, variable_of
from doalg.hypotheses import of_kind
from doalg.problem import Problem
from doalg.render.notation import Notation
from doalg.render.series import Periods, Series
from doalg.render.sets import lists_in

# The letters for each role, best first. P, E, G and Q have other meanings.
_LETTERS = {
    "treatment": "AXD",
    "outcome": "YO",
    "instrument": "ZIV",
    "baseline": "BW",
    "treatment proxy": "Z",
    "outcome proxy": "W",
    "population": "TS",
    "selection": "SR",
    "missingness": "RS",
    "latent": "UH",
    "mediator": "MND",
    "covariate": "LWZCVB",
}
_SPARE_LETTERS = "VWZCBFHJKN"
_LETTERED_SETS = 3
_INDICES = "tkjisnm"


class Alphabet:
    """Hands out symbols that look like no name and no other symbol, in either case."""

    def __init__(self, notation: Notation, problem: Problem | None, names: Iterable[str]) -> None:
        self.symbols, self.sets = dict(notation.symbols), dict(notation.sets)
        self._roles = roles_in(problem) if problem else {}
        taken = [*names, *(problem.graph.nodes if problem else ()), *self.symbols.values(), *self.sets]
        taken += [policy.name for policy in policies_of(problem)]
        self._taken = {name.lower() for name in taken}
        self._stems = {variable_of(name).rstrip(digits).rstrip("_") for name in self._taken}
        self._variables = {variable_of(var): variable_of(own) for var, own in self.symbols.items() if timed(own)}
        self._in_series: dict[str, str] = {}
        self._nodes = problem.graph.nodes if problem else ()
        if notation.periods:
            self._reserve(notation.periods)

    def _reserve(self, periods: Periods) -> None:
        self._stems.update([periods.letter], (series.symbol.lower() for series in periods.series))
        for series in periods.series:
            if not series.patterns[1:]:
                numbered = enumerate(series.nodes, series.first)
                self._in_series |= {var: f"{series.symbol}{period}" for period, var in numbered}

    def _has_index(self, symbol: str, index: str) -> bool:
        """Whether a name, such as L_t or L_{t-1}, looks like the series in a product."""
        pattern = re.compile(rf"{symbol.lower()}_\{{?(?:{index}|bar)(?![a-z])")
        return any(map(pattern.match, self._taken))

    def name_series(self, found: Sequence[Series]) -> Periods | None:
        """A series keeps the letter of its nodes, if that could be taken for nothing else."""
        indices = [letter for letter in _INDICES if letter not in self._stems]
        if not indices:
            return None
        self._stems.add(indices[0])
        named: dict[str, Series] = {}
        for role in _LETTERS:
            for series in (series for series in found if self.role(series.nodes[1]) == role):
                symbol, stem = series.letter, series.patterns[0][0]
                # The value of L[1] is l_1.
                own = re.compile(re.escape(stem.lower().replace("[", "_")) + "(0|[1-9][0-9]*)")
                alike = (name for name in self._taken if name.partition("_")[0].rstrip(digits) == symbol.lower())
                # A node l1 would be typeset as the value of L1.
                has_twin = any(own.fullmatch(node.lower()) and not node.startswith(stem) for node in self._nodes)
                if not symbol or symbol in "EPG" or has_twin or not all(map(own.fullmatch, alike)):
                    [symbol] = self.take(role, 1)
                named[symbol] = series._replace(symbol=symbol)
        if any(symbol[1:] or self._has_index(symbol, indices[0]) for symbol in named):
            return None
        self._reserve(periods := Periods(indices[0], tuple(named.values())))
        return periods

    def role(self, name: str) -> str:
        return self._roles.get(name, "covariate")

    def take(self, role: str, how_many: int) -> list[str]:
        """One letter, with an index if it stands for several."""
        letters = _LETTERS[role] + _SPARE_LETTERS
        letter = next((letter for letter in letters if letter.lower() not in self._stems), letters[0])
        if how_many == 1 and letter.lower() not in self._stems:
            found = [letter]
        else:
            free = (f"{letter}{i}" for i in count(1) if f"{letter.lower()}{i}" not in self._taken)
            found = [next(free) for _ in range(how_many)]
        self._stems.add(letter.lower())
        self._taken.update(symbol.lower() for symbol in found)
        return found

    def name_sets(self, groups: Sequence[Sequence[str]]) -> None:
        for role in _LETTERS:
            own = sorted((group for group in groups if self.role(group[0]) == role), key=len, reverse=True)
            if len(own) > _LETTERED_SETS:
                self.sets.update(zip(self.take(role, len(own)), own, strict=True))
            else:
                self.sets.update((self.take(role, 1)[0], group) for group in own)

    def name_nodes(self, names: Iterable[str]) -> None:
        """The members of the set L are L1, L2 and so on, and the indicator R_X follows the symbol of X."""
        places = {var: f"{name}{i}" for name, members in self.sets.items() for i, var in enumerate(members, 1)}
        wanted = [name for name in names if name not in self.symbols]
        self.symbols |= {name: self._in_series[name] for name in wanted if name in self._in_series}
        wanted = [name for name in wanted if name not in self._in_series]
        self._name_variables(wanted)
        wanted = [name for name in wanted if name not in self.symbols]
        indicators = [name for name in wanted if name.startswith("R_") and name[2:] in {*wanted, *self.symbols}]
        by_role: dict[str, list[str]] = {}
        for name in wanted:
            symbol = places.get(name, "")
            if symbol[1:].isdigit() and symbol.lower() not in self._taken and symbol[0] in self.sets:
                self.symbols[name] = symbol
                self._taken.add(symbol.lower())
            elif name not in indicators:
                by_role.setdefault(self.role(name), []).append(name)
        for role in _LETTERS:
            if own := by_role.get(role):
                self.symbols.update(zip(own, self.take(role, len(own)), strict=True))
        for name in indicators:
            symbol = f"R_{self.symbols.get(name[2:], '')}"
            is_free = name[2:] in self.symbols and symbol.lower() not in self._taken
            self.symbols[name] = symbol if is_free else self.take("missingness", 1)[0]

    def _name_variables(self, names: Iterable[str]) -> None:
        """A variable has one letter for all its periods."""
        variables, everywhere = by_variable(names), by_variable(self._nodes)
        for role in _LETTERS:
            for variable, nodes in variables.items():
                if variable not in self._variables and role in map(self.role, everywhere.get(variable, nodes)):
                    [self._variables[variable]] = self.take(role, 1)
        for variable, nodes in variables.items():
            self.symbols |= {node: parts.called(self._variables[variable]) for node, parts in nodes.items()}


def roles_in(problem: Problem) -> dict[str, str]:
    graph = problem.graph
    # A query that sets a mediator as well marks it by nesting it, or by leaving it out of the graph's exposures.
    nested = {event.var for events in lists_in([problem.query]) for event in events if event.nested and event.world}
    treatments = graph.exposure.intersection(problem.treatments) or set(problem.treatments) - nested
    affected = set(graph.descendants(treatments))
    # Compliers are known by what the treatment would be under each value of an instrument.
    asked = (event for term in terms(problem.query) for event in term.given if event.var in treatments)
    instruments = {setting.var for event in asked for setting in event.world}
    treatments = treatments.union(set(problem.treatments) - affected) - instruments
    # Where a node has several roles, the last decides.
    nodes = {
        "mediator": affected.intersection(graph.ancestors(problem.outcomes)) - set(graph.ancestors(treatments)),
        "instrument": instruments,
        "baseline": [each.first[0] for each in of_kind(problem.assumptions, "parallel")],
        "treatment proxy": [name for each in of_kind(problem.assumptions, "proxies") for name in each.first],
        "outcome proxy": [name for each in of_kind(problem.assumptions, "proxies") for name in each.second],
        "latent": graph.latent,
        "missingness": [event.var for source in problem.sources.listed for event in source.of if not event.symbol],
        "selection": graph.selected,
        "population": graph.population,
        "outcome": problem.outcomes,
        "treatment": treatments,
    }
    return {name: role for role, names in nodes.items() for name in names}


def policies_of(problem: Problem | None) -> list[Policy]:
    return [policy for term in terms(problem.query) for policy in term.policies] if problem else []
