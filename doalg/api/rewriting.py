"""Do-calculus by hand: one rule at a time, and independences between worlds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from doalg.api.graph import as_diagram, posed_graph
from doalg.api.reader import read_independence, read_query, read_variables
from doalg.calculus.laws import LAWS
from doalg.calculus.moves import Refusal, apply_at, steps_from
from doalg.calculus.proof import Chain, Step
from doalg.calculus.three_rules import RULES
from doalg.criteria.criterion import Verdict
from doalg.criteria.cross_world import open_path_across
from doalg.errors import ProofError, QueryError, propose
from doalg.expr.tree import Events, Expr, Formula, bare
from doalg.expr.walk import places, shape
from doalg.graph.any_member import AnyMember
from doalg.graph.diagram import Diagram, Names, Path
from doalg.render.derivations import proof_text


@dataclass(frozen=True, repr=False)
class Move:
    """A valid `step` from the expression `start`. It counts as true."""

    start: Expr
    step: Step

    @property
    def result(self) -> Expr:
        """The expression after the step."""
        return self.step.result

    def __repr__(self) -> str:
        return proof_text([Chain(self.start, (self.step,))], Formula(self.result))


@dataclass(frozen=True, repr=False)
class Forbidden:
    """A `rule` that does not apply, because `path` is open: with `in_class`, in some member. It counts as false."""

    rule: str
    path: Path
    in_class: bool = False

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        where = " in some member" if self.in_class else ""
        return f"{self.rule.capitalize()} does not apply: the path {self.path} is open{where}."


def rewrite(
    graph: object, expression: object, rule: str | int, variables: Names = (), term: object = None
) -> Move | Forbidden:
    """Apply `rule` for `variables`, in `term` or else in the first part of `expression` where it is valid.

    `rule` is 1, 2 or 3, which insert, delete or exchange as the variables allow, or the name of a law.
    A variable may have a value, as in "S=1".
    """
    diagram = posed_graph(graph)
    line = read_query(diagram, expression, "expression")
    name = f"rule {rule}" if str(rule).isdigit() else str(rule).lower()
    if name not in (*RULES, *LAWS):
        raise QueryError(f"{rule} is not a rule. {propose(name, (*RULES, *LAWS))}", "rule")
    names = map(str, [variables] if isinstance(variables, str) or not isinstance(variables, Iterable) else variables)
    events = tuple(event for text in names for event in _events(diagram, text))
    if any(event.world for event in events):
        raise QueryError("A rule takes plain variables, without subscripts.", "variable")
    wanted = None if term is None else shape(read_query(diagram, term, "term"))
    refusals, why = [], "the expression has no such term"
    for place, part in places(line):
        if wanted in (None, shape(part)):
            try:
                found = apply_at(diagram, line, place, name, events)
            except ProofError as error:
                why = str(error)
                continue
            if not isinstance(found, Refusal):
                return Move(line, found)
            refusals.append(found)
    if not refusals:
        raise QueryError(f"{name.capitalize()} does not fit here: {why}.", "rule")
    return Forbidden(name, refusals[0].path, isinstance(diagram, AnyMember))


def moves(graph: object, expression: object) -> Iterator[Move]:
    """One by one, every valid rewrite of `expression` that involves one variable, or none."""
    diagram = posed_graph(graph)
    line = read_query(diagram, expression, "expression")
    return (Move(line, step) for step in steps_from(diagram, line))


def independent(graph: object, statement: str) -> Verdict:
    """Whether the graph implies a `statement` about counterfactuals, such as `Y(x) ⊥ X | Z` or `Y(x) _||_ X | Z`."""
    diagram = as_diagram(graph, "An independence of counterfactuals")
    first, second, given = read_independence(diagram, statement)
    if path := open_path_across(diagram, first, second, given):
        why = f"the path {path} is open" if path.arrows else f"both sides hold {path}"
        return Verdict(False, f"Separation does not show it: {why}.", path)
    return Verdict(True, "The graph implies it: every path between the two sides is blocked.")


def _events(graph: Diagram, text: str) -> Events:
    return (bare(text),) if text in graph.index else read_variables(graph, text)
