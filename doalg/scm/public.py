"""The public structural causal model."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

from doalg import extras, limits
from doalg.api.arguments import plain_value
from doalg.api.graph import Graph, as_diagram
from doalg.api.reader import read_formula
from doalg.errors import ModelError, QueryError, about
from doalg.expr.tree import Event, Expr, Formula
from doalg.graph.diagram import Names
from doalg.records import Json
from doalg.scm.abduction import predict
from doalg.scm.generic import random_network
from doalg.scm.model import Model
from doalg.scm.sparse import Assignment, State, state_of
from doalg.scm.tabulation import continuous_draw
from doalg.scm.values import Evaluator, literal_of
from doalg.scm.writing import dump_model, listed_noise, load_model, model_lines, model_of
from doalg.syntax.models import Apply, Call, Constant, Program, Read, Statement, parse_equation, parse_model

if TYPE_CHECKING:
    from doalg.scm.sampling import Draws

SAMPLE_CELLS = 200_000_000


def _state(name: str, value: object) -> State:
    if (plain := plain_value(value)) is None:
        raise ModelError(f"The value of {name} must be a number or text, but it is {value!r:.40}.")
    state: State = state_of(plain)
    return state


def _program(name: str, source: object) -> Program:
    """Text, a function of its parameters' names, a list of chances, a frozen scipy distribution, or a constant."""
    if isinstance(source, str):
        return parse_equation(source)
    if isinstance(source, list | tuple):
        return listed_noise(name, source)
    if hasattr(source, "ppf"):
        return Constant(0), Constant(1), Apply("Uniform", 2), Call(source.ppf, 1)
    if callable(source):
        import inspect

        parameters = inspect.signature(source).parameters.values()
        names = [p.name for p in parameters if p.default is p.empty]
        if not names:
            raise ModelError(f'The function of {name} reads nothing. Give it its noise: noise={{"U": "Normal(0, 1)"}}.')
        return (*map(Read, names), Call(source, len(names)))
    return (Constant(_state(name, source)),)


class SCM:
    """A structural causal model, as in `SCM("U ~ Bernoulli(1/2); X := U; Y := X + U + Normal(0, 1)")`. It never
    changes.

    Args:
        equations: The model's text, or a mapping from each variable to its equation, as text or a Python function.
        noise: With such a mapping, another from each noise variable to its distribution.
        latent: The variables that are not measured.
    """

    def __init__(
        self,
        equations: str | Mapping[str, object] | Model,
        noise: Mapping[str, object] | None = None,
        latent: Names = (),
    ) -> None:
        if isinstance(equations, Model):
            self._model = equations
            return
        if not isinstance(noise, Mapping | None):
            raise ModelError(f'noise maps names to distributions, as in {{"U": "Normal(0, 1)"}}, not {noise!r:.40}.')
        statements = [Statement(name, _program(name, law), "noise") for name, law in (noise or {}).items()]
        with about("model", equations):
            if isinstance(equations, Mapping):
                statements += [Statement(name, _program(name, source)) for name, source in equations.items()]
            else:
                statements += parse_model(equations)
            hidden = {latent} if isinstance(latent, str) else set(latent)
            self._model = Model.of(s._replace(mark="latent") if s.name in hidden else s for s in statements)
            self._model.require(hidden)

    @classmethod
    def random(cls, graph: object, seed: int = 0, sizes: Sequence[int] = (2,), cross_world: bool = False) -> Self:
        """A random discrete model of `graph`, in which every combination of values has a positive probability.

        Args:
            seed: The same seed gives the same model.
            sizes: Each variable takes the values 0, 1 and so on, as many as a choice from these.
            cross_world: Tie a unit's potential outcomes together at random. Otherwise they keep its rank.
        """
        diagram = as_diagram(graph, "A model")
        if not sizes or not all(isinstance(size, int) and 2 <= size <= 100 for size in sizes):
            raise ModelError("sizes lists how many values a variable may take, from 2 to 100, as in sizes=[2, 3].")
        network = random_network(diagram, seed, sizes=sizes, cross_world=cross_world, grain=100)
        return cls(model_of(network, diagram.nodes, diagram.latent))

    @classmethod
    def from_json(cls, node: object) -> Self:
        """Read the `node` that `to_json` wrote."""
        with about("model"):
            return cls(load_model(node))

    def to_json(self) -> Json:
        """The model as plain values."""
        return dump_model(self._model)

    def __str__(self) -> str:
        return "\n".join(model_lines(self._model).values())

    def __repr__(self) -> str:
        return f"SCM({'; '.join(model_lines(self._model).values())!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SCM) and self._model == other._model

    def __hash__(self) -> int:
        return hash(self._model.order)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._model,)

    @property
    def observed(self) -> tuple[str, ...]:
        """The measured variables, in the order of their equations."""
        return self._model.observed

    @property
    def noise(self) -> tuple[str, ...]:
        """The named noise variables."""
        return tuple(name for name in self._model.programs if name in self._model.noise)

    @cached_property
    def graph(self) -> Graph:
        """The model's causal graph."""
        return Graph(self._model.parts())

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self._model)

    def do(self, settings: str | Mapping[str, object] | None = None, /, **values: object) -> Self:
        """The model after an intervention.

        Give the `values` by name, as in `do(X=1)`. Or give `settings`: a mapping, `do({"Blood pressure": 120})`, or new
        equations, `do("X := Z > 0")`.
        """
        with about("do", settings):
            if isinstance(settings, str):
                programs = {statement.name: statement.program for statement in parse_model(settings)}
            elif isinstance(settings, Mapping | None):
                programs, values = {}, {**(settings or {}), **values}
            else:
                raise ModelError(f'An action is written do(X=1), do({{"X": 1}}) or do("X := 1"), not {settings!r:.40}.')
            for name, value in values.items():
                programs[name] = (Constant(value),) if isinstance(value, str) else _program(name, value)
            return type(self)(self._model.do(programs))

    def sample(self, size: int, seed: int = 0, hidden: bool = False) -> dict[str, "Draws"]:
        """Draw `size` units: a numpy array for each observed variable and, with `hidden`, for the rest and the noise.

        With the same `seed`, row i is the same unit in this model and in every `do()` of it.
        """
        if not all(isinstance(number, Integral) and number >= 0 for number in (size, seed)):
            raise ModelError("The number of rows and the seed must be whole numbers, and not negative.")
        limits.require(size * len(self._model.programs), SAMPLE_CELLS, "values in a sample")
        extras.require("Sampling", "numpy")
        from doalg.scm.sampling import sample

        with about("model"):
            return sample(self._model, size, seed, self._model.programs if hidden else self.observed)

    def evaluate(
        self,
        query: str | Expr | Formula,
        at: Mapping[str, object] | None = None,
        policies: Mapping[str, object] | None = None,
    ) -> Fraction | dict[Assignment, Fraction]:
        """The exact value of a query or of an estimand, in a model with finite noise.

        `at` gives values to variables or symbols. If some are left free, the result maps their values, in the
        order in which they first appear, to a fraction. `policies` holds a function or a nested table for each policy.
        """
        if not isinstance(query, str | Expr | Formula):
            raise QueryError(f"Expected a query or an estimand, but found {query!r:.40}.", "query")
        if isinstance(query, str):
            query = read_formula(lambda: as_diagram(self.graph), query, self._model.require)
        formula = query if isinstance(query, Formula) else Formula(query)
        axes, cells = self._evaluator.values(formula, at, policies)
        return cells if axes else cells[()]

    def joint(self, variables: Names | None = None) -> dict[Assignment, Fraction]:
        """The exact law of `variables`, by default of `observed`: the chance of each row that can occur."""
        if isinstance(variables, str):
            variables = [variables]
        names = self.observed if variables is None else variables
        return self._evaluator.law(tuple(Event(name, f"v{i}") for i, name in enumerate(names)))

    def counterfactual(self, observed: Mapping[str, object], do: str | Mapping[str, object]) -> dict[str, Any]:
        """What one unit, seen with the `observed` values, would have been under `do`.

        A variable that the observations do not determine is None.
        """
        if not isinstance(observed, Mapping | None):
            raise ModelError(f'Give values by name, as in {{"X": 1}}, not as {observed!r:.40}.')
        facts = {name: _state(name, value) for name, value in (observed or {}).items()}
        changed = self.do(do)._model
        self._model.require(facts)
        if continuous_draw(self._model) or continuous_draw(changed):
            values = predict(self._model, facts, changed)
            return {name: None if value is None else literal_of(value) for name, value in values.items()}
        return self._evaluator.predict(facts, changed)
