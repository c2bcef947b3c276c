"""A chain laid out on the data: for each link, the rows that it is fitted to and the points at which it is needed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from doalg.api.arguments import policy_law
from doalg.data.column_checks import require_numbers
from doalg.data.columns import numbered
from doalg.data.keys import Floats, Ints
from doalg.data.spellings import level_of, setting
from doalg.errors import PositivityError, QueryError
from doalg.estimation.debiasing.chains import Draw, MeanChain
from doalg.estimation.pooling import Pool
from doalg.estimation.samples import Variate
from doalg.estimation.sources import SampledLaw, located
from doalg.expr.products import plain_symbol
from doalg.expr.tree import Event, Events, Literal, Policy, Term

FEWEST_ROWS = 10
# A link's rows are repeated for each combination of the discrete values that it carries, up to this many.
MOST_COPIES = 8
# A policy that gives one value to more than this share of the rows sets a dose there.
PILED = 0.02


class Points(NamedTuple):
    """Values of some symbols. Each point comes from one of the pool's `rows`, and has a share of its `weights`."""

    rows: Ints
    columns: Mapping[Event, Variate]
    weights: Floats

    @property
    def size(self) -> int:
        return len(self.rows)

    def take(self, places: Ints) -> "Points":
        columns = {symbol: column.take(places) for symbol, column in self.columns.items()}
        return Points(self.rows[places], columns, self.weights[places])

    def inputs(self, symbols: Events) -> list[Variate]:
        return [self.columns[symbol] for symbol in symbols]


class Stage(NamedTuple):
    """A link of a chain, with its `term` as a plain conditional of one `table`.

    Its regression on `inputs` is fitted at `own`, to the next stage's predictions times `gains`. It is needed at
    `wanted`, which are the points of the stage before at the places `origins`, each with a policy's chance in `shares`.
    `doses` are those of the inputs that are continuous and set, so that no row has quite their values.
    """

    link: Draw
    table: int
    term: Term
    inputs: Events
    doses: Events
    own: Points
    gains: Floats
    wanted: Points
    origins: Ints
    shares: Floats

    @property
    def where(self) -> str:
        """The rows, in words."""
        pins = [setting(e.var, e.value) for e in self.term.given if not e.symbol and e not in self.doses]
        return ", ".join(pins)


def staged(chain: MeanChain, sources: Sequence[SampledLaw], pool: Pool, policies: object, seed: int) -> list[Stage]:
    stages: list[Stage] = []
    random = np.random.default_rng(seed)
    wanted, origins = Points(np.zeros(1, np.intp), {}, np.ones(1)), np.zeros(1, np.intp)
    for link in chain.links:
        table, term = located(sources, link.term)
        shares = np.ones(wanted.size)
        for policy in link.policies:
            wanted, places, chances = _acted(wanted, policy, policies, pool)
            origins, shares = origins[places], shares[places] * chances
        pinned = [e for e in term.given if not e.symbol and pool.columns[e.var].codes is None]
        chosen = [
            p.of
            for p in link.policies
            if p.of in term.given and pool.columns[p.of.var].codes is None and not _is_shift(p, wanted)
        ]
        fixed = {
            event: _column(pool.columns[event.var], [event.value], np.zeros(wanted.size, np.intp)) for event in pinned
        }
        wanted = wanted._replace(columns={**wanted.columns, **fixed})
        inputs = (*(event for event in term.given if event.symbol), *pinned, *link.carried)
        rows = pool.rows_of(table, term)
        read = [event for event in term.events if event.symbol or event in pinned]
        own = Points(rows, {event: pool.columns[event.var].take(rows) for event in read}, pool.weights[rows])
        stage = Stage(link, table, term, inputs, (*pinned, *chosen), own, np.ones(0), wanted, origins, shares)
        _require_rows(stage)
        own = _carrying(own, link.carried, wanted, random)
        gains = np.ones(own.size)
        for event in (event for event in term.of if not event.symbol):
            gains *= pool.has(event, own.rows)
        for symbol in chain.values if link is chain.links[-1] else ():
            require_numbers(symbol.var, own.columns[symbol].levels)
            gains *= np.where(gains != 0, np.asarray(own.columns[symbol].numbers), 0)
        stages.append(stage._replace(own=own, gains=gains))
        origins = np.flatnonzero(gains)
        if link is chain.links[-1] or not len(origins):
            break
        wanted = own if len(origins) == own.size else own.take(origins)
    return stages


def _is_shift(policy: Policy, points: Points) -> bool:
    """Whether it moves a continuous treatment without piling it up, so that what it sets has a density too.

    The mean then has a root-n estimate, with a ratio of densities for its weight (Díaz et al. 2023).
    """
    if not (natural := [event for event in policy.reads if event.var == policy.of.var and event.symbol]):
        return False
    before, after = (np.unique(points.columns[e].values, return_counts=True)[1] for e in (natural[0], policy.of))
    return bool(after.max() <= 2 * before.max() + PILED * points.size)


def _require_rows(stage: Stage) -> None:
    least = max(FEWEST_ROWS, len(stage.inputs) + 2) if stage.inputs else 2
    if (size := stage.own.size) >= least:
        return
    if not stage.where:
        raise PositivityError(f"There are only {size} observations, and this model needs at least {least}.")
    if not size:
        raise PositivityError(f"Positivity fails: no row has {stage.where}. Ask about values that occur together.")
    raise PositivityError(f"Only {size} of the rows have {stage.where}, and this model needs at least {least}.")


def _column(like: Variate, values: list[Literal | None], places: Ints) -> Variate:
    """A column of the same variable that holds `values` at these places."""
    if like.codes is None:
        for value in values:
            if value is None or isinstance(value, str):
                raise QueryError(f"{like.name} is a number, so it cannot be {value!r:.40}.")
        return Variate(like.name, np.array(values, float)[places])
    codes = np.array([level_of(like.name, like.levels, value) for value in values], np.intp)[places]
    return like._replace(codes=codes, numbers=None if like.numbers is None else np.array(like.levels, float)[codes])


def _acted(points: Points, policy: Policy, policies: object, pool: Pool) -> tuple[Points, Ints, Floats]:
    """A point for each choice that the policy may make at each point, with that point's place and the chance."""
    variable = pool.columns[policy.of.var]
    reads = [points.columns[e].literals() if e.symbol else [e.value] * points.size for e in policy.reads]
    cases, numbers = numbered([*zip(*reads, strict=True)] if reads else [()] * points.size)
    written = replace(policy, reads=tuple(map(plain_symbol, policy.reads)))
    laws = [policy_law(policies, written, case, variable.levels, float) for case in cases]
    if not policy.of.symbol:
        only = variable.levels[level_of(variable.name, variable.levels, policy.of.value)]
        laws = [{only: law.get(only, 0.0)} for law in laws]
    counts = np.array([len(law) for law in laws])
    places = np.arange(points.size).repeat(counts[numbers])
    choices = np.arange(len(places)) + (counts.cumsum()[numbers] - counts[numbers].cumsum())[places]
    values, codes = numbered([value for law in laws for value in law])
    acted = points.take(places)
    acted = acted._replace(columns={**acted.columns, policy.of: _column(variable, values, codes[choices])})
    return acted, places, np.array([chance for law in laws for chance in law.values()])[choices]


def _carrying(own: Points, carried: Events, wanted: Points, random: np.random.Generator) -> Points:
    """With values for the symbols that the term does not read: every value if they are few, or else another row's."""
    borrowed, copies = [], 1
    for symbol in carried:
        column = wanted.columns[symbol]
        levels = [] if column.codes is None else np.flatnonzero(np.bincount(column.codes)).tolist()
        if not levels or copies * len(levels) > MOST_COPIES:
            borrowed.append(symbol)
            continue
        copies *= len(levels)
        values = _column(column, [column.levels[code] for code in levels], np.tile(np.arange(len(levels)), own.size))
        own = own.take(np.arange(own.size).repeat(len(levels)))
        own = own._replace(columns={**own.columns, symbol: values})
    if not borrowed:
        return own
    others = np.tile(random.permutation(wanted.size), math.ceil(own.size / wanted.size))[: own.size]
    return own._replace(columns={**own.columns, **{s: wanted.columns[s].take(others) for s in borrowed}})
