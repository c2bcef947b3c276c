"""Checking a query and the data against a graph, and spelling out their shorthands."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from doalg import limits
from doalg.errors import QueryError, listed, propose
from doalg.expr.tree import Bridge, Event, Events, Expr, Policy, Ref, Term, Threshold, bare, default_symbol
from doalg.expr.walk import children, flattened, map_terms, own_events, places, terms, written_in
from doalg.graph.diagram import CycleError, Diagram
from doalg.problem import OBSERVED, Sources
from doalg.render.text import literal_text, name_text, text

if TYPE_CHECKING:
    from doalg.identification.missing.drop_out import DropOut

# The entry of `missing` which says that nobody comes back.
DROP_OUT = "drop-out"


def marked_query(graph: Diagram) -> Term:
    """The effect of the marked exposures on the marked outcomes."""
    if not (graph.exposure and graph.outcome):
        raise QueryError('Give a query, such as "P(Y | do(X))", or mark the graph: X [exposure]; Y [outcome].', "query")
    outcomes, exposures = (graph.in_order(names) for names in (graph.outcome, graph.exposure))
    return Term(tuple(map(bare, outcomes)), (), tuple(map(bare, exposures)), star=bool(graph.population))


def bind(graph: Diagram, query: Expr) -> Expr:
    """The query without shorthands; one that makes no sense for the graph is an error."""
    if isinstance(query, Term):
        return _bound_term(graph, query)
    limits.require(sum(1 for _ in terms(query)), limits.TERMS, "terms in a query")
    for _, node in places(query):
        if isinstance(node, Ref):
            raise QueryError(f"{node.name}(...) is not a term. Write P(...) or E[...].", node=node.name)
        if isinstance(node, Bridge):
            raise QueryError("A bridge belongs in a formula. Ask for the effect, and assume proxies(Z, W).")
        if not isinstance(node, Term):
            _require_measured(graph, written_in(node))
        if isinstance(node, Threshold):
            _require_constant(graph, node.bound)
    if not (children(query) or own_events(query)):
        raise QueryError("The query is only a number. Ask for a term, such as P(Y | do(X)).")
    return map_terms(query, lambda term: _bound_term(graph, term))


def _require_constant(graph: Diagram, bound: Event) -> None:
    """The Z of Y > Z, and the Y_0 of Y_{X=1} > Y_0, would pass for symbols."""
    names = {bound.symbol, bound.symbol.rpartition("_")[0]} - {default_symbol(bound.var)}
    if bound.symbol != default_symbol(bound.var) and not names.isdisjoint(graph.index):
        raise QueryError(
            f"{bound.symbol} names a variable, but a threshold on {bound.var} is a number or a symbol. "
            "To compare two variables, add a node for their difference.",
            node=bound.var,
        )


def _bound_term(graph: Diagram, term: Term) -> Term:
    events = term.of + term.given + term.do
    index, names = graph.index, {var for var, _, _, world in events if not world}
    if len(names) == len(events) and names <= index.keys() and not (term.star or term.policies or graph.population):
        if graph.latent:
            _require_measured(graph, events)
        return term
    of, given, do = (bind_events(graph, events) for events in (term.of, term.given, term.do))
    term = _in_population(graph, term._replace(of=of, given=given, do=do))
    _require_distinct(term)
    if term.policies:
        _check_policies(graph, term)
    return term


def bind_events(graph: Diagram, events: Events) -> Events:
    events = _spelled(graph, events)
    _require_measured(graph, flattened(events))
    return events


def _spelled(graph: Diagram, events: Events, subscript: bool = False) -> Events:
    """Name the variable of the 1 in Y(1), and of the x in Y(x)."""
    spelled = []
    for event in events:
        if subscript and event.var not in graph.index and not event.world:
            stem = event.var or event.symbol.rstrip("'")
            owners = [name for name in graph.nodes if default_symbol(name) == stem]
            owners = owners if owners or event.var else sorted(graph.exposure)
            if len(owners) == 1 and (not event.var or event == bare(event.var)):
                event = event._replace(var=owners[0])
            elif not event.var:
                raise QueryError("Y(1) needs just one node marked [exposure]. Mark one, or name it: Y(X=1).")
        for setting in event.world:
            if not setting.var and setting.value is not None and graph.exposure == {event.var}:
                raise QueryError(_exposure_slip(graph, event.var, literal_text(setting.value)), node=event.var)
        spelled.append(event.within(_spelled(graph, event.world, True)))
    if subscript and len({event.var for event in spelled}) < len(spelled):
        raise QueryError(f"A subscript sets one variable twice, among {listed(e.var for e in spelled)}. Keep one.")
    return tuple(spelled)


def _exposure_slip(graph: Diagram, exposure: str, value: str) -> str:
    """X(1) on the exposure X is the constant 1. Its writer meant an outcome, an event, or an instrument's effect."""
    name = name_text(exposure)
    mends = [f"{name}={value} for that value of it"]
    effects = [node for node in graph.descendants(exposure) if node != exposure and node not in graph.latent]
    mends += [f"{name_text(node)}({value}) for an outcome" for node in (sorted(graph.outcome) or effects)[-1:]]
    causes = [cause for cause in graph.parents(exposure) if cause not in graph.latent]
    mends += [f"{name}({name_text(cause)}={value}) to set a cause of it" for cause in causes[:1]]
    return f"{name}({value}) sets the exposure {name} itself, so it is always {value}. Write {', or '.join(mends)}."


def _in_population(graph: Diagram, term: Term) -> Term:
    if term.star and not graph.population:
        raise QueryError("P* is the target population, but no node is marked. Add one: T [population]; T -> Z.")
    fixed = {event.var for event in term.given + term.do}
    unfixed = graph.in_order(graph.population - fixed)
    _require_measured(graph, map(bare, unfixed))
    if unfixed and not term.star:
        raise QueryError(
            f"{text(term)} leaves {listed(unfixed)} unfixed, which would mix the populations. "
            f"Write P*(...) for the target population, or add a condition such as {name_text(unfixed[0])}=1."
        )
    return term._replace(given=term.given + tuple(Event(name, value=0) for name in unfixed), star=False)


def _require_measured(graph: Diagram, events: Iterable[Event]) -> None:
    for var, _, _, _ in events:
        if var not in graph.index:
            mend = "Here an action is a subscript: Y_{X=x}." if var == "do" else propose(var, graph.nodes)
            raise QueryError(f"{var} is not in the graph. {mend}", node=var)
        if var in graph.latent:
            raise QueryError(f"{var} is latent, so no term can mention it. Drop it, or remove its mark.", node=var)


def _require_distinct(term: Term) -> None:
    actions = term.do + tuple(policy.of for policy in term.policies)
    if term.counterfactual:
        if actions:
            raise QueryError(f"{text(term)} mixes do() with subscripts. Put the action in the subscripts too.")
        return
    roles: dict[str, str] = {}
    for role, events in (("a treatment", actions), ("an outcome", term.of), ("a condition", term.given)):
        for var, *_ in events:
            if var in roles:
                both = f"{role} twice" if roles[var] == role else f"both {roles[var]} and {role}"
                message = f"{var} is {both} in {text(term)}. Keep it in one place."
                if (roles[var], role) == ("a treatment", "a condition"):
                    message += " For its natural value, write P(Y_{X=1} | X=0)."
                raise QueryError(message, node=var)
            roles[var] = role


def _check_policies(graph: Diagram, term: Term) -> None:
    from doalg.calculus.policy_laws import acting

    for policy in term.policies:
        _require_measured(graph, (policy.of, *policy.reads))
        if any(event != bare(event.var) for event in policy.reads) or len(set(policy.reads)) < len(policy.reads):
            raise QueryError(f"The policy {policy.name} reads distinct variables, without values: X ~ pi(Z, W).")
    names: dict[str, Policy] = {}
    for policy in term.policies:
        if names.setdefault(policy.name, policy) != policy:
            raise QueryError(f"{policy.name} names two policies. Give each its own name, such as pi1 and pi2.")
    try:
        acting(graph, term)
    except CycleError as error:
        path = " -> ".join(error.cycle)
        raise QueryError(f"The policy makes a cycle: {path}. It cannot read what its action causes.") from None


def bind_data(
    graph: Diagram, data: Sequence[Term] | None, indicators: dict[str, str], drop_out: "DropOut | None" = None
) -> Sources:
    """The distributions at hand, with the graph's marks and the `indicators` of missing values spelled out."""
    if data is None:
        if not (graph.selected or graph.population or indicators):
            return OBSERVED
        shown = [name for name in graph.observed if name not in graph.selected | graph.population]
        sample = tuple(Event(name, value=1) for name in graph.in_order(graph.selected))
        data = [_bound_term(graph, Term(tuple(map(bare, shown)), sample, star=bool(graph.population)))]
    if not data:
        raise QueryError("The list of data is empty. List a distribution, or leave it out for the observed law.")
    limits.require(len(data), limits.SOURCES, "distributions")
    for term in data:
        _require_whole(term, indicators)
    laws = _with_free_indicators(data)
    if drop_out:
        laws, indicators = drop_out.patterns(laws), drop_out.others
    sources = Sources.with_gaps(laws, indicators)
    limits.require(len(sources.listed), limits.SOURCES, "distributions")
    first, *others = sources.listed
    joint = not (first.given or first.do) and all(e.symbol for e in first.of) and len(first.of) == len(graph.observed)
    return OBSERVED if joint and not others else sources


def bind_source(graph: Diagram, term: Expr) -> Term:
    if not isinstance(term, Term) or term.mean or term.policies or term.counterfactual:
        raise QueryError(f"{text(term)} is not a distribution. Data look like P(X, Y) or P(Y | do(X), S=1).")
    return _bound_term(graph, term)


def _indicator_of(graph: Diagram, entry: str) -> tuple[str, str]:
    """Read "Y" as Y with the indicator R_Y, and "Y=R" as Y with the indicator R."""
    name, _, indicator = map(str.strip, (entry, "", "") if entry in graph.index else entry.partition("="))
    if name not in graph.index and "".join(filter(str.isalpha, entry.lower())) == "dropout":
        raise QueryError(f'{name} is not in the graph. To say that nobody comes back, write "{DROP_OUT}".')
    _require_measured(graph, [bare(name)])
    if (indicator := indicator or f"R_{name}") not in graph.index or indicator == name:
        raise QueryError(
            f"{name} may be missing, but the graph has no indicator {indicator}. Add that node with the edges "
            f'into it, or name another: "{name}=R".'
        )
    _require_measured(graph, [bare(indicator)])
    return name, indicator


def indicators_in(graph: Diagram, entries: Iterable[str]) -> dict[str, str]:
    """The one indicator of each variable, which is itself always seen."""
    found: dict[str, str] = {}
    for name, indicator in (_indicator_of(graph, entry) for entry in entries if entry != DROP_OUT):
        if found.setdefault(name, indicator) != indicator:
            raise QueryError(
                f"{name} has two indicators, {found[name]} and {indicator}. Give it one, with the causes of both."
            )
    for name, indicator in found.items():
        if indicator in found:
            raise QueryError(f"{indicator} says where {name} is seen, so it cannot have missing values itself.")
    return found


def _require_whole(term: Term, indicators: dict[str, str]) -> None:
    """The term must give its patterns. Complete cases, with the indicators at 1, stand for the whole law."""
    masked = {event.var: indicators[event.var] for event in term.of if event.var in indicators}
    if fixed := [
        event.var for event in term.given + term.do if event.var in indicators or event.var in masked.values()
    ]:
        raise QueryError(f"{fixed[0]} is a condition of {text(term)}. List that term's patterns in place of missing.")
    for event in term.of:
        if not event.symbol and (event.var in masked or (event.var in masked.values() and event.value != 1)):
            raise QueryError(f"{text(term)} has one value of {event.var}. List its patterns in place of missing.")


def _with_free_indicators(data: Sequence[Term]) -> list[Term]:
    """P(x, y, R_Y=1) and P(x, R_Y=0) give P(x, r_y), since an indicator that is so named and used is 0 or 1."""
    data, events = list(data), [event for term in data for event in term.events if not event.symbol]
    flags = dict.fromkeys(event.var for event in events if event.value == 0 and event.var.startswith("R_"))
    for name in (name for name in flags if all(event.value in (0, 1) for event in events if event.var == name)):
        seen, unseen, variable = Event(name, value=1), Event(name, value=0), bare(name.removeprefix("R_"))
        with_it = [term for term in data if seen in term.of and variable in term.of]
        for i, term in enumerate(data):
            rest = {event for event in term.of if event != unseen}
            alike = (other for other in with_it if (other.given, other.do) == (term.given, term.do))
            if variable not in rest and unseen in term.of and any(_has_margin(other, rest, seen) for other in alike):
                data[i] = term._replace(of=tuple([bare(name) if event == unseen else event for event in term.of]))
    return data


def _has_margin(term: Term, events: set[Event], pin: Event) -> bool:
    """Whether summing out some of the term's outcomes leaves just `events` and `pin`."""
    return events <= set(term.of) and all(event.symbol or event in events or event == pin for event in term.of)
