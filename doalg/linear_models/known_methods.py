"""The formulas that people know: regression, instruments, and the half-trek criterion.

Each says that some instruments do not covary with an equation's residual. The random point tells which do not, and
whether they suffice, which is what the graphical criteria tell by searching for systems of treks (Brito and Pearl 2002;
Foygel, Draisma and Drton 2012; Weihs et al. 2018). Only what to condition on is read from the graph.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from functools import cached_property

from doalg.criteria.separators import touched
from doalg.graph.edges import Edges, closure
from doalg.graph.reach import breadth_first
from doalg.linear_models.modular import Echelon, independent_columns, solved
from doalg.linear_models.moment_equations import MomentEquations, ObservedEquation
from doalg.linear_models.polynomials import Atom, Combination, Cramer, LinearMethod, Moments, alone, atoms_in, cov

Found = Iterator[tuple[Atom, Cramer]]


def minimal_separator(edges: Edges, first: int, second: int, allowed: Set[int]) -> list[int] | None:
    """The one nearest to `second`. Separation implies a zero partial correlation in cycles too (Spirtes 1995)."""
    allowed, ancestors = allowed - {first, second}, closure([first, second], edges.parents)
    near = edges.reached([second], allowed, ancestors)
    if first in near:
        return None
    wall = near & allowed & ancestors
    return sorted(touched(edges, {first}, wall, allowed, ancestors)) if wall else []


def _method(moments: Moments, column: int) -> LinearMethod:
    weights = (weight for each in (moments.outcome, *moments.instruments) for weight, _ in each)
    if any(atoms_in(weights)):
        return "half-trek"
    controls = moments.controls
    if len(controls) == len(moments.regressors):
        return "regression"
    if len(controls) + 1 < len(moments.regressors) or moments.regressors[column] in controls:
        return "instrumental set"
    return "conditional instrument" if controls else "instrument"


class KnownMethods:
    """Each method gives formulas for some of the slopes that are `pending`."""

    def __init__(self, equations: MomentEquations) -> None:
        self._equations, self._point, self._model = equations, equations.point, equations.model
        self._regressions: dict[tuple[str, ...], Cramer] = {}

    def _solved(self, moments: Moments, column: int = 0) -> Cramer:
        return Cramer(_method(moments, column), moments.system(), column, moments)

    def _regression(self, outcome: str, cause: str, controls: list[str]) -> Cramer:
        """The slope of `cause`. All the slopes of one regression share its system."""
        names = sorted([cause, *controls], key=self._model.index.__getitem__)
        if (key := (outcome, *names)) not in self._regressions:
            regressors = tuple(map(alone, names))
            self._regressions[key] = self._solved(Moments(regressors, regressors, alone(outcome)))
        return self._regressions[key]._replace(column=names.index(cause))

    def _open(self, pending: Collection[Atom]) -> Iterator[ObservedEquation]:
        return (each for each in self._equations.observed if any(atom in pending for atom in each.regressors))

    def regressions(self, pending: Collection[Atom]) -> Found:
        """Of a node on all of its causes."""
        for equation in self._open(pending):
            regressors, residual = tuple(equation.regressors.values()), self._point.with_nodes(equation.residual())
            if not any(self._point.against(regressor, residual) for regressor in regressors):
                formula = self._solved(Moments(regressors, regressors, equation.outcome))
                for column, atom in enumerate(equation.regressors):
                    if self._point.bears_out(atom, own := formula._replace(column=column)):
                        yield atom, own

    def adjusted(self, pending: Collection[Atom]) -> Found:
        """The single-door criterion for a coefficient, and the back-door criterion for an effect."""
        for atom in self._between_observed(pending):
            yield from self._conditioned(atom, [atom.first])

    def conditional_instruments(self, pending: Collection[Atom]) -> Found:
        """With ancestral sets, which suffice (van der Zander, Textor and Liśkiewicz 2015)."""
        for atom in self._between_observed(pending):
            yield from self._conditioned(atom, self.nearest([atom.first]))

    def _between_observed(self, pending: Collection[Atom]) -> list[Atom]:
        return [a for a in pending if a.kind in ("coefficient", "effect") and not self._equations.is_hidden(a)]

    def _conditioned(self, atom: Atom, candidates: Iterable[str]) -> Found:
        model, edges = self._model, self._model.edges
        cause, outcome = model.index[atom.first], model.index[atom.second]
        causal = {outcome} if atom.kind == "coefficient" else model.between(atom.first, atom.second, atom.held)
        parents = [[p for p in own if p != cause] if node in causal else own for node, own in enumerate(edges.parents)]
        children = list(edges.children)
        children[cause] = [child for child in children[cause] if child not in causal]
        cut = edges._replace(parents=parents, children=children)
        allowed = {model.index[name] for name in model.observed} - closure(causal, children) - {cause}
        for name in candidates:
            given = None if name == atom.second else minimal_separator(cut, model.index[name], outcome, allowed)
            if given is None:
                continue
            controls = [model.nodes[node] for node in given]
            if name == atom.first:
                formula = self._regression(atom.second, name, controls)
            else:
                instruments, regressors = (tuple(map(alone, [first, *controls])) for first in (name, atom.first))
                formula = self._solved(Moments(instruments, regressors, alone(atom.second)))
            if self._point.bears_out(atom, formula):
                yield atom, formula
                return

    def nearest(self, causes: Iterable[str]) -> list[str]:
        """The observed nodes that a path joins to the causes. Nearer ones, first, tend to be stronger instruments."""
        model = self._model
        order = breadth_first([model.index[name] for name in causes], self._neighbours.__getitem__)
        return [name for node in order if (name := model.nodes[node]) not in model.latent]

    @cached_property
    def _neighbours(self) -> list[tuple[int, ...]]:
        return [self._model.edges.neighbours(node) for node in range(len(self._model.nodes))]

    def instruments(self, pending: Collection[Atom]) -> Found:
        """One node, with nothing to condition on."""
        point, index = self._point, self._model.index
        for equation in self._open(pending):
            for atom, regressor in equation.regressors.items():
                if atom in pending:
                    residual, relevance = point.with_nodes(equation.residual([atom])), point.with_nodes(regressor)
                    valid = (z for z in self.nearest([atom.first]) if relevance[index[z]] and not residual[index[z]])
                    if name := next(valid, None):
                        yield atom, self._solved(Moments((alone(name),), (regressor,), equation.outcome))

    def instrumental_sets(self, pending: Collection[Atom]) -> Found:
        for equation in self._open(pending):
            yield from self._from_instruments(equation, pending, (), [])

    def all_instruments(self, atom: Atom) -> Cramer | None:
        """For two-stage least squares: every node that is an instrument for a whole equation, if they suffice."""
        point, index = self._point, self._model.index
        for equation in self._open([atom]):
            residual, regressors = point.with_nodes(equation.residual()), tuple(equation.regressors.values())
            valid = [name for name in self._model.observed if not residual[index[name]]]
            columns = list(map(point.with_nodes, regressors))
            relevance = [[column[index[name]] for column in columns] for name in valid]
            rank = len(independent_columns([dict(enumerate(row)) for row in relevance], range(len(columns))))
            if rank == len(columns):
                first_stage = solved([[point[cov(a, b)] for b in valid] for a in valid], relevance)
                instruments = tuple(alone(name) for name, row in zip(valid, first_stage, strict=True) if any(row))
                moments = Moments(instruments, regressors, equation.outcome)
                return self._solved(moments, list(equation.regressors).index(atom))
        return None

    def half_treks(self, pending: Collection[Atom], known: Collection[Atom]) -> Found:
        """What is known is taken out of the outcome, and out of other nodes, which may then serve as instruments."""
        for equation in self._open(pending):
            residuals = [
                other.residual(known) for other in self._equations.observed if any(a in known for a in other.regressors)
            ]
            yield from self._from_instruments(equation, pending, known, sorted(residuals, key=len))

    def _from_instruments(
        self,
        equation: ObservedEquation,
        pending: Collection[Atom],
        known: Collection[Atom],
        more: Sequence[Combination],
    ) -> Found:
        point = self._point
        slopes = [atom for atom in equation.regressors if atom not in known]
        regressors = [equation.regressors[atom] for atom in slopes]
        residual, columns = point.with_nodes(equation.residual()), list(map(point.with_nodes, regressors))
        candidates = dict.fromkeys([*regressors, *map(alone, self.nearest(atom.first for atom in slopes)), *more])
        valid = [each for each in candidates if not point.against(each, residual)]
        rows = [{j: point.against(each, column) for j, column in enumerate(columns)} for each in valid]
        span = Echelon()
        for number, row in enumerate(rows):
            span.add(row, number)
        for place, atom in enumerate(slopes):
            if atom in pending and (used := span.isolating(place)):
                instruments = tuple(valid[number] for number in used)
                own = sorted(range(len(slopes)), key=lambda j: (j != place, regressors[j] not in instruments))
                chosen = independent_columns([rows[number] for number in used], own)
                moments = Moments(instruments, tuple(regressors[j] for j in chosen), equation.residual(known))
                yield atom, self._solved(moments)
