"""The kernel: replay a proof from plain data against the user's graph and data.

A step is never taken on trust. The kernel works out for itself what the step's rule gives at the step's place,
and compares that with the line that the proof shows. A law of assumed.py holds under the hypotheses that its
step cites, which the problem must have.

The invariant, in any model that gives every possible event a chance: wherever a chain's first line has a value,
every later line has the same one. A line has none if any part of it divides by 0 or conditions on the impossible.
Each law keeps the invariant forwards, and what a step backwards brings in must always have a value. So no divisor
is 0 where the query has a value.

Trees are taken to be of the form that `expr.wire` loads.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence

from doalg.calculus.assumed import ASSUMED_LAWS, require_domains
from doalg.calculus.availability import available
from doalg.calculus.bayes import in_joints
from doalg.calculus.laws import LAWS, Certainty, certainty, require
from doalg.calculus.linearity import multiplied_out
from doalg.calculus.policy_laws import acting
from doalg.calculus.proof import Chain, Step, Use
from doalg.calculus.three_rules import RULES, open_path, side_condition
from doalg.calculus.world_laws import WORLD_LAWS
from doalg.errors import GraphError, ProofError
from doalg.expr.tree import ZERO, Definition, Event, Events, Expr, Formula, Ref, Term
from doalg.expr.walk import (
    Place,
    bodies,
    children,
    free_symbols,
    replaced_at,
    shape,
    substitute,
    terms,
    written_in,
)
from doalg.graph.diagram import Diagram
from doalg.problem import Problem

# The laws that hold between any two lines with the same normal form.
NORMAL_FORMS: dict[str, Callable[[Expr], Hashable]] = {
    "linearity": multiplied_out,
    "Bayes' rule": in_joints,
    "cancellation": in_joints,
}


def check(problem: Problem, formula: Formula, chains: Sequence[Chain]) -> None:
    """Raise ProofError unless `chains` prove that the query equals `formula`, and the sources give all its terms."""
    check_equality(problem, formula, chains)
    for body in bodies(formula):
        for term in terms(body):
            names = ", ".join(event.var for event in term.events)
            require(available(problem, term), f"The formula has a term in {names} that the data do not give.")


def check_equality(problem: Problem, formula: Formula, chains: Sequence[Chain]) -> None:
    """Raise ProofError unless `chains` prove `formula` equal to the query, in each positive model where it exists."""
    graph, query = problem.graph, problem.query
    require(chains, "The proof is empty.")
    place = "A named part"
    try:
        parts, named = _named_parts(graph, formula)
        require_domains(problem, [*bodies(formula), *(chain.start for chain in chains)])
        for number, chain in enumerate(chains):
            of_lemma = f" of lemma {number + 1}" if number + 1 < len(chains) else ""
            place = f"The first line{of_lemma}"
            _well_formed(graph, chain.start, parts)
            line = chain.start
            for count, step in enumerate(chain.steps, 1):
                place = f"Step {count}{of_lemma} ({step.law or step.rule})"
                _replay(problem, line, step, chains[:number], parts, named)
                line = step.result
    except (ProofError, GraphError) as error:
        raise ProofError(f"{place} is not valid: {str(error).removesuffix('.')}.") from None
    require(_alike(chains[-1].start, query), "The proof does not start at the query.")
    require(_alike(chains[-1].end, formula.formula), "The proof does not end at the formula.")
    declared = {*free_symbols(query), *formula.any_value}
    require(declared >= {*free_symbols(formula.formula), *formula.free}, "The formula has an undeclared symbol.")
    require(free_symbols(query).keys().isdisjoint(formula.any_value), "A symbol of the query cannot take any value.")


def _alike(first: Expr, second: Expr) -> bool:
    # Most lines are written just as their rule gives them, and == is the quicker test.
    return first == second or shape(first) == shape(second)


def _replay(
    problem: Problem,
    line: Expr,
    step: Step,
    lemmas: Sequence[Chain],
    parts: Mapping[str, Definition],
    named: Mapping[str, Certainty],
) -> None:
    """Raise ProofError unless `step` leads on from `line`."""
    _well_formed(problem.graph, step.result, parts)
    if problem.assumptions:
        taken = [events for use in step.uses for events in use.args]
        _known(problem.graph, sum(taken, ()))
        require_domains(problem, [step.result, *map(Term, taken)])
    source, target = (step.result, line) if step.backwards else (line, step.result)
    changes = {use.at: _rewritten(problem, _part_at(source, use.at), step, use, lemmas, parts) for use in step.uses}
    new = replaced_at(source, changes)
    normal = NORMAL_FORMS.get(step.law)
    same = normal(new) == normal(target) if normal else _alike(new, target)
    require(same, "it gives another line")
    if not step.backwards:
        return
    # A 0 swallows the factors beside it, and a normal form is of the whole line, so then any part may be new.
    if normal or ZERO in changes.values():
        brought = [source]
    elif (step.rule, step.law) == ("probability", "definition"):
        brought = []
    else:
        brought = [_part_at(source, place) for place in changes]
    is_safe = all(certainty(part, named) >= Certainty.DEFINED for part in brought)
    require(is_safe, "backwards, it could bring in a division by 0")


def _rewritten(
    problem: Problem, old: Expr, step: Step, use: Use, lemmas: Sequence[Chain], parts: Mapping[str, Definition]
) -> Expr:
    """What the step's rule makes of `old`."""
    graph = problem.graph
    if step.rule in RULES and step.before and step.after:
        require(_alike(old, step.before), "its place holds another term")
        condition = side_condition(graph, step.rule, step.before, step.after)
        require(list(map(set, condition)) == list(map(set, step.independence or ())), "it needs another independence")
        if path := open_path(graph, condition):
            raise ProofError(f"the path {path} is open")
        return step.after
    if step.rule == "probability" and step.law in LAWS:
        return LAWS[step.law](old, use.args)
    if step.rule == "probability" and step.law == "definition":
        return unfolded(old, parts)
    if step.rule == "probability" and step.law in NORMAL_FORMS:
        return old
    if step.rule == "counterfactual" and step.law in WORLD_LAWS:
        for events in use.args:
            _known(graph, events)
        return WORLD_LAWS[step.law](graph, old, use.args)
    if step.rule == "assumption" and step.law in ASSUMED_LAWS:
        require(set(step.cites) <= set(problem.assumptions), "it cites an assumption that the problem lacks")
        return ASSUMED_LAWS[step.law](problem._replace(assumptions=step.cites), old, use.args)
    if step.rule == "lemma" and use.lemma is not None:
        require(0 <= use.lemma < len(lemmas), "it cites no earlier lemma")
        lemma = lemmas[use.lemma]
        renaming = _values(symbols_of(lemma.start, lemma.end), use.args[0])
        require(_alike(substitute(lemma.start, renaming), old), "its place holds another term")
        return substitute(lemma.end, renaming)
    raise ProofError("there is no such rule")


def symbols_of(start: Expr, end: Expr) -> Events:
    """The symbols of a lemma, in the order in which a step gives their values."""
    return tuple(free_symbols(start) | free_symbols(end))


def _values(symbols: Events, args: Events) -> dict[Event, Event]:
    """The symbols of a variable take its values in turn, and the last serves all the rest."""
    values: dict[str, list[Event]] = {}
    for event in args:
        if not event.world:
            values.setdefault(event.var, []).append(event)
    found = {}
    for symbol in symbols:
        left = values.get(symbol.var, [symbol])
        found[symbol] = left.pop(0) if len(left) > 1 else left[0]
    return found


def _part_at(line: Expr, place: Place) -> Expr:
    for i in place:
        require(0 <= i < len(children(line)), "the line has no such place")
        line = children(line)[i]
    return line


def _well_formed(graph: Diagram, expr: Expr, parts: Mapping[str, Definition]) -> None:
    if not isinstance(expr, Term):
        if isinstance(expr, Ref):
            _definition(expr, parts)
        _known(graph, written_in(expr))
        for child in children(expr):
            _well_formed(graph, child, parts)
        return
    _known(graph, expr.events + tuple(event for policy in expr.policies for event in (policy.of, *policy.reads)))
    require(not expr.star, "a term has an unresolved P*")
    require(not expr.mean or expr.of[0].symbol, "a mean is of a variable, and not of one of its values")
    set_nodes = [event.var for event in (*expr.do, *(policy.of for policy in expr.policies))]
    require(len(set(set_nodes)) == len(set_nodes), "a term sets a variable twice")
    if expr.policies:
        # Policies that make a cycle define no distribution, and this raises.
        acting(graph, expr)


def _known(graph: Diagram, events: Events) -> None:
    for var, _, _, world in events:
        if var not in graph.index:
            raise ProofError(f"{var} is not in the graph")
        if world:
            require(len({event.var for event in world}) == len(world), "a subscript sets a variable twice")
            _known(graph, world)


def _named_parts(graph: Diagram, formula: Formula) -> tuple[dict[str, Definition], dict[str, Certainty]]:
    """Each part refers only to those before it, and mentions only its own parameters."""
    parts: dict[str, Definition] = {}
    named: dict[str, Certainty] = {}
    for part in formula.where:
        _well_formed(graph, part.body, parts)
        require(part.name not in parts, f"{part.name} is defined twice")
        require(free_symbols(part.body).keys() <= set(part.params), f"{part.name} lacks a parameter")
        parts[part.name], named[part.name] = part, certainty(part.body, named)
    return parts, named


def _definition(ref: Ref, parts: Mapping[str, Definition]) -> Definition:
    require(ref.name in parts, f"{ref.name} is not defined before it is used")
    part = parts[ref.name]
    matching = [event.var for event in ref.args] == [event.var for event in part.params]
    require(matching, f"the arguments of {ref.name} are not its parameters")
    return part


def unfolded(expr: Expr, parts: Mapping[str, Definition]) -> Expr:
    if not isinstance(expr, Ref):
        raise ProofError("it applies to a named part")
    part = _definition(expr, parts)
    return substitute(part.body, dict(zip(part.params, expr.args, strict=True)))
