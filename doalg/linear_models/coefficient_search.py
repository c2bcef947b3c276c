"""Which coefficients and effects of a linear model the covariances determine, and by what formulas.

All is decided at one random point modulo a prime, and the formula is written from the steps that worked there. Take
Z -> X -> Y with X <-> Y:

1. X less its cause does not covary with Z, so Z -> X is a regression.
2. The known methods are tried, the most familiar first: no set closes the single door, but Z is an instrument.
3. Had it not been, the derivative of cov(Z, Y − λ X) = 0, the one equation left, would tell whether λ is free.
4. If it is not, products of unknowns are eliminated; failing that, a second model is sought.
5. Both formulas are evaluated at another random point, where they must give that point's coefficients.
"""

from collections.abc import Collection, Iterable, Mapping
from random import Random
from typing import Literal, NamedTuple

from doalg.linear_models.known_methods import Found, KnownMethods
from doalg.linear_models.linearisation import Collected, Jacobian, Macaulay, collected, linked
from doalg.linear_models.moment_equations import Demand, MomentEquations
from doalg.linear_models.path_model import PathModel
from doalg.linear_models.polynomials import Atom, Cramer, atoms_in, equal_to
from doalg.linear_models.random_points import ExactPoint
from doalg.linear_models.second_models import TwoModels, two_models

BUDGET = 1000
# In entries touched: the work of one unit of the budget, and that of a first, quick elimination.
_WORK, _QUICK = 10_000, 60_000


class Free(NamedTuple):
    """It can change, together with `others`, while the covariances stay as they are."""

    others: list[Atom]


class NoScale(NamedTuple):
    """It changes with the unit or the sign of a latent `node`, which nothing sets."""

    node: str


Obstruction = Free | NoScale | TwoModels
LinearStatus = Literal["identified", "not identifiable", "unknown"]


class LinearFindings(NamedTuple):
    """A formula refers only to those before it. What is in neither table is unknown.

    What has no scale may have a formula too, which holds on the scale of `equations.model`.
    """

    equations: MomentEquations
    formulas: dict[Atom, Cramer]
    obstructions: dict[Atom, Obstruction]
    unscaled: frozenset[str] = frozenset()

    def status(self, atom: Atom) -> LinearStatus:
        if atom in self.obstructions:
            return "not identifiable"
        return "identified" if atom in self.formulas else "unknown"

    def listable(self, atoms: Iterable[Atom]) -> list[Atom]:
        """The coefficients and effects that mean the same on any scale of the latent nodes."""
        return [a for a in atoms if a.kind in ("coefficient", "effect") and self.unscaled.isdisjoint(a[1:3])]

    def needed_by(self, atoms: Iterable[Atom]) -> list[Atom]:
        """These, and all that their formulas refer to, in order."""
        needed = set(atoms)
        for atom in reversed(self.formulas):
            if atom in needed:
                needed |= self.formulas.keys() & self.formulas[atom].system.atoms()
        return [atom for atom in self.formulas if atom in needed]


def search(model: PathModel, demand: Demand, budget: int | None = None) -> LinearFindings:
    scaled = model.scaled()
    equations = MomentEquations(ExactPoint(scaled, 1, demand.slopes), demand)
    no_scale: dict[Atom, Obstruction] = {
        atom: NoScale(end) for atom in demand.wanted for end in (atom.second, atom.first) if end in model.unscaled
    }
    wanted = [atom for atom in demand.wanted if atom not in no_scale]
    found = _CoefficientSearch(equations, wanted, _WORK * (BUDGET if budget is None else budget))
    found.run()
    check = ExactPoint(scaled, 2, demand.slopes)
    for atom, formula in found.formulas.items():
        if not check.bears_out(atom, formula):
            raise AssertionError(f"The formula for {atom} fails in a random model.")
    return LinearFindings(equations, found.formulas, found.obstructions | no_scale, frozenset(model.unscaled))


class _CoefficientSearch:
    def __init__(self, equations: MomentEquations, wanted: Collection[Atom], budget: int) -> None:
        self._equations, self._model, self._point = equations, equations.model, equations.point
        self._wanted, self._budget, self._rng = dict.fromkeys(wanted), budget, Random(0)
        self.formulas: dict[Atom, Cramer] = {}
        self.obstructions: dict[Atom, Obstruction] = {}
        # What is not wanted may still lead to what is.
        self._pending = dict.fromkeys([*self._model.coefficients, *equations.definitions])

    def _is_known(self, atom: Atom) -> bool:
        return atom in self.formulas or (atom.kind == "cov" and not self._equations.is_hidden(atom))

    def _still_wanted(self) -> dict[Atom, None]:
        return {atom: None for atom in self._pending if atom in self._wanted}

    def _take(self, found: Iterable[tuple[Atom, Cramer]]) -> bool:
        before = len(self.formulas)
        # A method reads what is known, so it ends before anything changes.
        for atom, formula in list(found):
            self.formulas.setdefault(atom, formula)
            self._pending.pop(atom, None)
        return len(self.formulas) > before

    def _rule_out(self, obstructions: Mapping[Atom, Obstruction]) -> None:
        self.obstructions |= obstructions
        for atom in obstructions:
            del self._pending[atom]

    def _open_equations(self) -> list[Collected]:
        return collected(self._equations.defining(self.formulas), self._is_known, self._point)

    def run(self) -> None:
        methods, pending, fixed = KnownMethods(self._equations), self._pending, self._model.fixed
        self._take((atom, equal_to("fixed", ((fixed[atom],),))) for atom in pending if atom in fixed)
        self._take(methods.regressions(pending))
        # These two are quick, and settle most queries before any equation is written out.
        for method in methods.adjusted, methods.instruments:
            self._take(method(self._still_wanted()))
        if not self._still_wanted():
            return
        jacobian = Jacobian(self._open_equations(), self._point)
        self._rule_out({atom: Free(jacobian.moving_with(atom)) for atom in pending if not jacobian.confines(atom)})
        self._take(methods.conditional_instruments(self._still_wanted()))
        unwanted = [atom for atom in pending if atom not in self._wanted]
        for method in methods.adjusted, methods.instruments, methods.conditional_instruments:
            if self._still_wanted():
                self._take(method({atom: None for atom in unwanted if atom in pending}))
        if self._still_wanted():
            self._take(methods.instrumental_sets(pending))
        while self._still_wanted() and (
            self._take(self._substituted())
            or self._take(methods.half_treks(pending, self.formulas))
            or self._take(self._eliminated(min(_QUICK, self._budget)))
            or self._take_second_model()
            or self._take(self._eliminated(self._budget))
        ):
            pass

    def _substituted(self) -> Found:
        """What is set equal to something known, or is a polynomial in what is known."""
        same = self._model.same
        known = {same.get(atom, atom): atom for atom in reversed(self.formulas)}
        for atom in self._pending:
            if other := known.get(same.get(atom, atom)):
                yield atom, equal_to("set equal", ((other,),))
            elif (value := self._equations.definitions.get(atom)) and all(map(self._is_known, atoms_in(value))):
                yield atom, equal_to("path rule", value)

    def _eliminated(self, budget: int) -> Found:
        """One formula for each part of the equations. With that, a known method may give the rest."""
        equations = self._open_equations()
        jacobian = Jacobian(equations, self._point, traced=True)
        seen: set[Atom] = set()
        for atom in self._wanted:
            if atom in self._pending and atom not in seen:
                part = jacobian.bearing_on(atom)
                unknowns = {each for equation in part for each in equation.unknowns}
                seen |= unknowns
                implied = collected(self._equations.implied(unknowns), self._is_known, self._point)
                matrix = Macaulay([*part, *(each for each in implied if each.unknowns.keys() <= unknowns)])
                hidden = [each for each in unknowns if each.kind == "cov"]
                if found := matrix.smallest([*self._pending, *hidden], budget):
                    yield found

    def _take_second_model(self) -> bool:
        equations, seen = self._open_equations(), set[Atom]()
        for atom in self._wanted:
            if atom in self._pending and atom not in seen:
                part = linked(equations, atom)
                seen.update(*(equation.unknowns for equation in part))
                if found := two_models(self._equations, part, self._pending, 3 * self._budget, self._rng):
                    self._rule_out(dict.fromkeys(*found))
                    return True
        return False
