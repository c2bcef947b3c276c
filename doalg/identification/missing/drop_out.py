"""Monotone drop-out, as patterns of a law with missing values.

Let an indicator say whether a unit would come if it had not left yet. Every combination of those has a chance, as
proofs and theorems assume, and an indicator is itself unseen once an earlier one is 0. So the data hold fewer patterns,
and no formula in them conditions on a unit that came back.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from doalg import limits
from doalg.errors import QueryError, listed
from doalg.expr.tree import Event, Expr, Formula, Term, bare
from doalg.expr.walk import map_terms
from doalg.graph.diagram import Diagram
from doalg.identification.binding import DROP_OUT
from doalg.identification.interpretation.indicators import indicators_of
from doalg.identification.interpretation.positivity import positivity
from doalg.problem import Problem
from doalg.render.text import text


def _earlier_indicators(graph: Diagram, indicators: Iterable[str]) -> dict[str, set[str]]:
    """For each indicator that has an edge to or from another, in order, its parents among them."""
    flags = set(indicators)
    before = {name: flags.intersection(graph.parents(name)) for name in graph.in_order(flags)}
    return {name: own for name, own in before.items() if own or flags.intersection(graph.children(name))}


class DropOut:
    """An edge between two indicators says that whoever has the first at 0 has the second at 0."""

    def __init__(self, graph: Diagram, indicators: Mapping[str, str]) -> None:
        self._graph, self._before = graph, _earlier_indicators(graph, indicators.values())
        if DROP_OUT not in indicators and {DROP_OUT, f"R_{DROP_OUT}"} <= graph.index.keys():
            raise QueryError(f'"{DROP_OUT}" is also a node. If that has gaps, write "{DROP_OUT}=R_{DROP_OUT}".')
        if not self._before:
            raise QueryError(
                "Drop-out follows the edges between indicators, and there are none. Name each variable with gaps "
                "in `missing`, and draw an edge from each visit's indicator to the next, as in R_Y2 -> R_Y3."
            )
        # What an indicator affects would tell of it in the units that have left.
        for name in (name for name, earlier in self._before.items() if earlier):
            if others := [child for child in graph.children(name) if child not in self._before]:
                raise QueryError(
                    f"Under drop-out an indicator affects only later ones, but {name} affects {listed(others)}. "
                    "Remove that edge, or list the patterns in `data`."
                )
        self._shown_by = {name: own for name, own in indicators.items() if own in self._before}
        # The variables whose gaps are no part of the drop-out.
        self.others = {name: own for name, own in indicators.items() if own not in self._before}

    def patterns(self, laws: Iterable[Term]) -> list[Term]:
        """For each law, a term for each point at which a unit may have left; the complete cases first."""
        stages: list[set[str]] = [set()]
        for name, earlier in self._before.items():
            stages += [stage | {name} for stage in stages if earlier <= stage]
            limits.require(len(stages), limits.SOURCES, "patterns of gaps")
        return [pattern for law in laws for pattern in self._patterns(law, stages[::-1])]

    def _with_earlier(self, indicators: Iterable[str]) -> set[str]:
        found = set(indicators)
        for name in reversed(self._before):
            if name in found:
                found |= self._before[name]
        return found

    def _patterns(self, law: Term, stages: Sequence[set[str]]) -> Iterator[Term]:
        own = {self._shown_by.get(event.var, event.var) for event in law.of} & self._before.keys()
        visits = self._graph.in_order(self._with_earlier(own))
        # Complete cases stand for the whole law. Any other fixed indicator would be read as "would attend".
        whole = {self._shown_by.get(event.var) for event in law.of}
        for event in (*law.given, *law.do, *(e for e in law.of if not e.symbol and e.var not in whole)):
            if event.var in visits or self._before.get(event.var):
                raise QueryError(
                    f"Under drop-out, a source cannot fix {event.var}, as {text(law)} does. "
                    "List the patterns of every source in place of missing."
                )
        variables = [event for event in law.of if event.var not in visits]
        for stage in stages:
            # Of a visit that it does not record, a law knows only that the units at a later one came to it.
            seen = self._with_earlier(own & stage)
            shown = [e for e in variables if e.var not in self._shown_by or self._shown_by[e.var] in seen]
            known = [name for name in visits if name in seen or (name in own and self._before[name] <= seen)]
            yield law._replace(of=(*shown, *(Event(name, value=1) if name in seen else bare(name) for name in known)))

    def with_stayers(self, expr: Expr) -> Expr:
        """With the earlier indicators at 1 beside each later one, which alone means another thing in the patterns."""
        return map_terms(expr, self._with_stayers)

    def _with_stayers(self, term: Term) -> Term:
        for policy in term.policies:
            if later := [event.var for event in (policy.of, *policy.reads) if self._before.get(event.var)]:
                raise QueryError(f"Under drop-out, a policy can neither read nor set {later[0]}. Remove it there.")
        of, given = list(term.of), list(term.given)
        for events in given, of:
            # The loop goes on to the events that it adds.
            for event in events:
                beside = [each for each in (*of, *given) if set(each.world) == set(event.world)]
                held = {each.var: each.value for each in (*beside, *term.do, *event.world)}
                outcomes = {each.var for each in beside if each in of}
                for name in sorted(self._before.get(event.var, ())):
                    if name not in held and event.value == 1:
                        events.append(Event(name, value=1, world=event.world))
                    elif held.get(name) != 1 or (events is given and name in outcomes):
                        raise QueryError(f"Under drop-out, a term can have {event.var} only at 1, or given {name}=1.")
        return term._replace(of=tuple(of), given=tuple(given))


def needed_return(problem: Problem, formula: Formula) -> tuple[str, str] | None:
    """An indicator and a later one, if the formula needs units that have the first at 0 and the second at 1."""
    before = _earlier_indicators(problem.graph, indicators_of(problem).missingness)
    for term in positivity(formula)[0] if before else ():
        failed = {event.var for event in term.of if event.value != 1} & before.keys()
        for event in (event for event in term.of if failed and event.var in before and event.value != 0):
            if earlier := failed.intersection(problem.graph.ancestors(event.var)) - {event.var}:
                return min(earlier), event.var
    return None
