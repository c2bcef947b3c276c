"""Which formula to estimate. The shortest is not always the one."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from typing import TYPE_CHECKING

from doalg.answers.kinds import Identified
from doalg.api.expressions import Estimand
from doalg.errors import DataError, listed
from doalg.estimation.contrasts import Contrast
from doalg.estimation.sources import SampledLaw
from doalg.expr.tree import Expr, Formula, Ratio, Term, bare, product, summed
from doalg.expr.walk import bodies, free_symbols, fresh, map_terms, places, terms
from doalg.graph.diagram import Diagram
from doalg.identification.interpretation.indicators import indicators_of
from doalg.identification.solutions import Solution
from doalg.identification.solver import solve
from doalg.problem import Sources

if TYPE_CHECKING:
    from doalg.estimation.debiasing.gap_models import Filled


def cautious_first(answer: Identified) -> list[Formula]:
    """The estimand, after one that holds however the covariates depend on one another, if that is another.

    People leave out the edges among covariates, and the shortest formula takes that for independence.
    """
    problem, estimand = answer.problem, answer.estimand
    graph, every = problem.graph, [term for body in bodies(estimand) for term in terms(body)]
    names = _variables(estimand) | {event.var for term in terms(problem.query) for event in term.given}
    others = {*graph.descendants(problem.treatments), *problem.outcomes, *graph.selected, *graph.population}
    indicators = {e.var for term in problem.sources.listed for e in term.events if not e.symbol}
    if gaps := indicators_of(problem).missingness:
        # Covariates that depend on one another may need more of the causes of their gaps.
        names |= set(graph.ancestors(gaps)) - graph.latent
    covariates = graph.in_order(names - others - indicators)
    joint = {(a.var, b.var) for term in every for a in term.of for b in term.events}
    pairs = list(combinations(covariates, 2))
    if not problem.treatments or all(pair in joint or pair[::-1] in joint for pair in pairs):
        return [estimand]
    linked = Diagram(graph.parts._replace(directed=(*graph.directed, *pairs)))
    found = solve(problem._replace(graph=linked), None)
    if isinstance(found, Solution) and _variables(found.formula) <= names:
        return [found.formula, estimand]
    return [estimand]


def without_gaps(answer: Identified, sources: Sequence[SampledLaw]) -> "tuple[Identified, Filled] | None":
    """The answer if the estimand's variables had no missing values, and the weights that make up for those."""
    problem = answer.problem
    if not (gaps := indicators_of(problem).missingness):
        return None
    from doalg.estimation.debiasing.gap_models import filled

    used = (_variables(answer.estimand) - gaps).union(problem.variables)
    if not (found := filled(problem, sources, used)):
        return None
    laws = [source.law for source in found.sources if source.law]
    shown = [law._replace(of=tuple([event for event in law.of if event.var in used])) for law in laws]
    problem = problem._replace(sources=Sources(tuple([law for law in shown if law.of])))
    if not isinstance(solution := solve(problem, 0), Solution):
        return None
    whole = Identified(problem=problem, estimand=Estimand.of(solution.formula), _solution=solution)
    # The weights need serve only the variables that the formula has.
    found = filled(answer.problem, sources, _variables(solution.formula).union(problem.variables))
    return (whole, found) if found and found.models else None


def only_responses_lack(answer: Identified) -> bool:
    """Whether the gaps are all in outcomes and other effects of the treatments, and the estimand has no weights."""
    problem, estimand = answer.problem, answer.estimand
    if any(isinstance(node, Ratio) for body in bodies(estimand) for _, node in places(body)):
        return False
    gaps, affected = indicators_of(problem).missingness, {*problem.graph.descendants(problem.treatments)}
    whole = (law for law in problem.sources.listed if all(e.symbol for e in law.of if e.var in gaps))
    always = {event.var for law in whole for event in law.events}
    return _variables(estimand) <= always.union(gaps, affected.difference(problem.treatments), problem.outcomes)


def _variables(formula: Formula) -> set[str]:
    return {event.var for body in bodies(formula) for term in terms(body) for event in term.events}


def through_front_door(query: Expr, contrast: Contrast, mediators: Sequence[str]) -> Expr:
    """Arithmetic on the contrast's terms, with the front-door formula in place of each (Pearl 1995)."""
    m, x = tuple(map(bare, mediators)), contrast.among or fresh(bare(contrast.treatment), free_symbols(query))

    def formula(term: Term) -> Expr:
        response: Expr = Term((term.of[0].within(()),), (x, *m), mean=term.mean)
        if x.symbol:
            response = summed([x], product([response, Term((x,))]))
        return summed(m, product([Term(m, (contrast.arms[term],)), response]))

    return map_terms(query, formula)


def other_gaps(graph: Diagram, column: str, sources: Sequence[SampledLaw]) -> list[str]:
    """Sentences to follow a refusal of the empty cells of one column, so that the user can mend all at once."""
    others: dict[str, None] = {}
    for source in {source.table: source for source in sources}.values():
        for name in graph.observed:
            # A column that no formula needs may be unreadable.
            with suppress(DataError):
                if name not in (column, *source.gaps) and source.table.has(name) and source.table.has_empty_cells(name):
                    others[name] = None
    sentences = [f"There are empty cells in {listed(others)} too."] if others else []
    named = {name for source in sources for name in source.gaps}
    if drawn := [name for name in (column, *others) if f"R_{name}" in graph.index and name not in named]:
        sentences.append(f"The graph already has an indicator for {listed(drawn)}, which `missing` has yet to name.")
    return sentences


def require_random_gaps(graph: Diagram, query: Expr, answer: Identified | None, sources: Sequence[SampledLaw]) -> None:
    """Refuse to drop rows as if at random, where the graph has an indicator R_Y that depends on what is used."""
    used = _variables(Formula(query)) | (set() if answer is None else _variables(answer.estimand))
    for table in dict.fromkeys(source.table for source in sources if source.table.reading.drop_missing):
        for name in graph.observed:
            if (indicator := f"R_{name}") not in graph.index or name not in used or not table.has(name):
                continue
            path = graph.open_path(graph.numbers(indicator), graph.numbers(used - {indicator}), set())
            if path is not None and table.has_empty_cells(name):
                raise DataError(
                    f"`drop_missing` takes {name} to be missing completely at random, but the graph has {path}. "
                    f'Use missing="{name}" in its place.',
                    "drop_missing",
                )
