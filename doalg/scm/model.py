"""A structural causal model: noise U with its law P(U), and variables V with their equations F (Pearl 2009, 7.1.1)."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TypeVar

from doalg import limits
from doalg.errors import GraphError, ModelError, propose
from doalg.graph.diagram import Diagram, Parts
from doalg.syntax.models import Instruction, Program, Read, Statement

T = TypeVar("T")
# U, N, U1, N_Y and the like, as the textbooks write noise.
NOISE_NAME = re.compile(r"[UN]([0-9]*|_.*)")


def reads(program: Program) -> tuple[str, ...]:
    return tuple(dict.fromkeys(step.name for step in program if isinstance(step, Read)))


def fold(program: Program, visit: Callable[[int, Instruction, list[T]], T]) -> T:
    """Run a postfix program. `visit` is given each step with its position and its operands."""
    stack: list[T] = []
    for position, step in enumerate(program):
        first = len(stack) - step.arity
        stack[first:] = [visit(position, step, stack[first:])]
    return stack[0]


@dataclass(frozen=True)
class Model:
    """`programs` holds the noise and the variables as they were written; `order` has causes first."""

    programs: Mapping[str, Program]
    order: tuple[str, ...]
    noise: frozenset[str]
    latent: frozenset[str]

    @classmethod
    def of(cls, statements: Iterable[Statement]) -> "Model":
        programs: dict[str, Program] = {}
        noise, latent = set[str](), set[str]()
        for name, program, mark, drawn in statements:
            if name in programs:
                raise ModelError(f"{name} is defined twice. Keep one of its equations.", node=name)
            programs[name] = program
            if mark == "noise" or (drawn and not mark and NOISE_NAME.fullmatch(name)):
                (latent if reads(program) else noise).add(name)
            elif mark:
                latent.add(name)
        if not programs.keys() - noise:
            raise ModelError("The model has no variable. Give it an equation, such as X := Bernoulli(1/2).")
        edges = [(cause, name) for name, program in programs.items() for cause in reads(program)]
        for cause, name in edges:
            if cause not in programs:
                raise ModelError(
                    f"The equation of {name} reads {cause}, which is not defined. {propose(cause, programs)} "
                    f"If it is a category, put it in single quotes: '{cause}'.",
                    node=cause,
                )
        try:
            order = Diagram(Parts(programs, edges)).nodes
        except GraphError as error:
            raise ModelError(f"The equations feed back into each other. {error}") from None
        return cls(programs, order, frozenset(noise), frozenset(latent))

    @cached_property
    def observed(self) -> tuple[str, ...]:
        return tuple(name for name in self.programs if name not in self.noise and name not in self.latent)

    def readers(self) -> dict[str, list[str]]:
        """For each noise term, the variables whose equations read it."""
        found: dict[str, list[str]] = {name: [] for name in self.programs if name in self.noise}
        for name, program in self.programs.items():
            for cause in self.noise.intersection(reads(program)):
                found[cause].append(name)
        return found

    def parts(self) -> Parts:
        """The model's graph. Equations that share noise are joined by a bidirected edge."""
        nodes = [name for name in self.programs if name not in self.noise]
        directed = [(cause, name) for name in nodes for cause in reads(self.programs[name]) if cause not in self.noise]
        groups = self.readers().values()
        limits.require(sum(len(group) * (len(group) - 1) // 2 for group in groups), limits.EDGES, "edges")
        bidirected = [pair for group in groups for pair in combinations(group, 2)]
        return Parts(nodes, directed, bidirected, {"latent": self.latent})

    def require(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.programs:
                raise ModelError(f"{name} is not in the model. {propose(str(name), self.programs)}", node=str(name))

    def do(self, programs: Mapping[str, Program]) -> "Model":
        """Surgery: the model with other equations for some of its names."""
        self.require(programs)
        marks = dict.fromkeys(self.noise, "noise") | dict.fromkeys(self.latent, "latent")
        return Model.of(
            Statement(name, programs.get(name, old), marks.get(name, "")) for name, old in self.programs.items()
        )
