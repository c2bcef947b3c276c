"""The kernel: replay a proof from plain data against the user's graph and data.

A step is never taken on trust. The kernel works out for itself what the step's rule gives at the step's place,
and compares that with the line that the proof shows. The laws are in laws.py, linearity.py, bayes.py and
worlds.py; those in assumed.py hold under the hypotheses that their step cites, which the problem must have.

The invariant, in any model that gives every possible event a chance: wherever a chain's first line has a value,
every later line has the same one. A line has none if any part of it divides by 0 or conditions on the impossible.
Each law keeps the invariant forwards, and what a step backwards brings in must always have a value. So no divisor
is 0 where the query has a value.

Trees are taken to be of the form that `expr.wire` loads.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence

from doalg.calculus.assumed import ASSUMED_LAWS, require_domains
from doalg.calculus.bayes import in_joints
from doalg.calculus.laws import LAWS, Certainty, certainty, is_ordinary, require
from doalg.calculus.linearity import multiplied_out
from doalg.calculus.proof import Chain, SideCondition, Step, Use
from doalg.calculus.worlds import WORLD_LAWS, acting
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
from doalg.graph.any_member import AnyMember, causes_of
from doalg.graph.diagram import Diagram, Path
from doalg.problem import Problem

RULES = ("rule 1", "rule 2", "rule 3")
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


def side_condition(graph: Diagram, rule: str, before: Term, after: Term) -> SideCondition:
    """The independence under which `rule` turns one term into the other (Pearl 1995, Theorem 3)."""
    require(is_ordinary(before) and is_ordinary(after), "it applies to ordinary terms, with each variable once")
    require(shape(before._replace(given=(), do=())) == shape(after._replace(given=(), do=())), "the outcome changes")
    small, large = sorted((before, after), key=lambda term: (len(term.do), len(term.given)))
    given, do, more_given, more_do = set(small.given), set(small.do), set(large.given), set(large.do)
    if rule == "rule 1":
        require(do == more_do and given < more_given, "it inserts or deletes observations, and nothing else")
        moved = more_given - given
    elif rule == "rule 2":
        moved = more_do - do
        require(do < more_do and given == more_given | moved, "it exchanges actions and observations, and nothing else")
    else:
        require(do < more_do and given == more_given, "it inserts or deletes actions, and nothing else")
        moved = more_do - do
    outcomes, changed, actions, kept = map(graph.numbers_of, (before.of, moved, do, given & more_given))
    into = set(actions)
    if rule == "rule 3":
        into |= changed - causes_of(graph, kept, avoid=actions)
    out_of = changed if rule == "rule 2" else set()
    return SideCondition(*map(graph.named, (outcomes, changed, actions | kept, into, out_of)))


def open_path(graph: Diagram, condition: SideCondition) -> Path | None:
    """A path that refutes the independence, in the user's graph with its latent nodes, or in a member of a class."""
    first, second, given, into, out_of = map(graph.numbers, condition)
    if isinstance(graph, AnyMember):
        from doalg.calculus.every_member import open_strides

        strides = open_strides(graph.whole, second, given, into, out_of)
        return next((stride.path(graph.whole) for stride in strides if stride.end in first), None)
    found = graph.edges.cut(into, out_of).open_path(second, first, given)
    return found and Path(tuple(graph.nodes[node] for node in found[0]), tuple(found[1]))


def available(problem: Problem, term: Term) -> bool:
    """Whether the term is a margin or a conditional of one of the distributions at hand."""
    graph, listed = problem.graph, problem.sources.listed
    names = {event.var for event in term.events}
    if not is_ordinary(term):
        return False
    if not listed:
        return (
            all(name in graph.index for name in names)
            and graph.latent.isdisjoint(names)
            and (problem.sources.all_experiments or not term.do)
        )
    gaps_in = problem.sources.gaps_in
    sources = [s for s in listed if len(s.do) == len(term.do) and _meets(term.do, s.do) and _meets(term.given, s.given)]
    return any(
        _is_margin(term.of + term.given, source, gaps_in(source))
        and not (term.mean and any(term.of[0].var == event.var and not event.symbol for event in source.of))
        and (
            len(term.given) == len(source.given)
            or any(set(s.given) == set(source.given) and _is_margin(term.given, s, gaps_in(s)) for s in sources)
        )
        for source in sources
    )


def _meets(events: Events, required: Events) -> bool:
    """Whether `events` hold each required variable, and at its literal where it has one."""
    names = {event.var for event in events}
    return all(event.var in names if event.symbol else event in events for event in required)


def _is_margin(events: Events, source: Term, gaps: Mapping[str, str]) -> bool:
    """An indicator of `gaps` need not be at its literal if the events have none of its variables."""
    names = {event.var for event in source.of + source.given}
    free = set(gaps.values()).difference(gaps.get(event.var) for event in events)
    required = (event for event in source.of if not (event.symbol or event.var in free))
    return all(event.var in names for event in events) and set(events).issuperset(required)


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
