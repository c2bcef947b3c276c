"""The wording of each assumption, as prose with mathematics in it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from doalg.calculus.bridges import Proximal
from doalg.expr.tree import Expr, Term
from doalg.hypotheses import Hypothesis
from doalg.render.display import Display, plain
from doalg.render.layout import Layout
from doalg.render.lines import PieceRow
from doalg.render.notation import DEFAULT, Notation
from doalg.render.subscripts import Subscripts

if TYPE_CHECKING:
    from doalg.identification.interpretation.assumptions import Assumption
    from doalg.identification.interpretation.exclusions import Exclusion

# The prose brings its own spaces.
Wording = list[str | PieceRow]
# A list stops after this many items; the assumption's fields have them all.
MOST_LISTED = 40
_GRAPH = {
    "dag": "every direct effect of one of its nodes on another, and every hidden common cause of two, is drawn.",
    "pdag": "the true causal graph is one of the DAGs in the class, so every common cause of two nodes is drawn.",
    "mag": "the true causal graph has this maximal ancestral graph, and the sample is not selected.",
    "pag": "the true causal graph, which may have hidden causes, is in the class, and the sample is not selected.",
}


def statement(assumption: "Assumption", show: Layout) -> Wording:
    treatments, outcomes = _names(assumption.treatments, show), _names(assumption.outcomes, show)
    match assumption.name:
        case "graph" if assumption.window:
            words: Wording = [f"in every period, {_GRAPH['dag']} In the proof, ", show.row("G")]
            return [*words, f" has {assumption.window}, and links the nodes that share a cause before them."]
        case "graph":
            return [_GRAPH[assumption.graph_kind]]
        case "positivity":
            graph = show.notation.graph
            positive = map(Subscripts(graph).term, assumption.positive) if graph else assumption.positive
            # Terms of two arms are one where no subscript is left.
            needs: list[Wording] = [[show.row(show(term), " > ", show.literal(0))] for term in dict.fromkeys(positive)]
            needs += [[show.row(show(part), " ≠ ", show.literal(0))] for part in assumption.nonzero]
            return ["at all the values that the formula takes, ", *_clauses(needs), "."]
        case "consistency":
            words = ["a unit seen at some value of ", *treatments, " has the ", *outcomes]
            words.append(" that setting that value would give.")
            if assumption.mediators:
                words += [" Likewise with ", *_names(assumption.mediators, show), " as the outcome."]
            if assumption.others:
                words += [" Likewise for ", *_names(assumption.others, show), ", which the proof also sets."]
            return words
        case "linearity":
            return ["each variable is a weighted sum of its causes, plus an error that no action changes."]
        case "binary":
            names = [name for each in assumption.hypotheses for name in each.first]
            verb = " take" if show.node_list(names)[1:] else " takes"
            return [*_names(names, show), verb, " only the values 0 and 1."]
        case "monotonicity":
            edges = [_monotone(each, show) for each in assumption.hypotheses]
            paths = ". The graph implies that no other causal path upsets that order."
            return ["in each unit, with its other causes held fixed, ", *_clauses(edges), paths]
        case "parallel trends":
            trends = [_trends(each, treatments, show) for each in assumption.hypotheses]
            return ["with ", *treatments, " set to 0, ", *_clauses(trends), "."]
        case "completeness" if assumption.proximal:
            return _complete(assumption.proximal, show)
        case "no interference":
            return ["setting one unit's ", *treatments, " does not affect another unit's ", *outcomes, "."]
    claims = [_exclusion(claim, show) for claim in assumption.exclusions[: MOST_LISTED + 1]]
    claims += [[show.exchangeable(*claim)] for claim in assumption.independences[: MOST_LISTED + 1]]
    words = ["the graph implies that ", *_clauses(claims), "."]
    if assumption.name == "cross-world independence":
        return ["with independent errors, ", *words]
    return words


def _monotone(edge: Hypothesis, show: Layout) -> Wording:
    never = " never falls as " if edge.kind == "monotone" else " never rises as "
    return [show.nodes(edge.second), never, show.nodes(edge.first), " rises"]


def _trends(trends: Hypothesis, treatment: Wording, show: Layout) -> Wording:
    words: Wording = ["the mean change from ", show.nodes(trends.first), " to ", show.nodes(trends.second)]
    words += [" would be the same whichever value of ", *treatment, " the units took"]
    return [*words, ", among those alike in ", *_names(trends.given, show)] if trends.given else words


def _complete(roles: Proximal, show: Layout) -> Wording:
    z, w, u = (_names(names, show) for names in (roles.treatment_proxies, roles.outcome_proxies, roles.hidden))
    words: Wording = ["the proxies vary richly enough with ", *u, ": at each value of "]
    words += [*_names(roles.treatments, show), " and of the formula's covariates" if roles.covariates else ""]
    words += [", no function of ", *u, " but 0 has mean 0 at every value of ", *z, ", or at every value of ", *w]
    return [*words, ". The bridge equation has a solution, which for discrete variables follows."]


def _exclusion(claim: "Exclusion", show: Layout) -> Wording:
    causes, effects, mediators = (_names(names, show) for names in claim)
    if not claim.mediators:
        several = len(show.node_list(claim.causes)) > 1
        return [*causes, " have" if several else " has", " no effect on ", *_names(claim.effects, show, " or ")]
    through = " goes through at least one of " if len(show.node_list(claim.mediators)) > 1 else " goes through "
    return ["any effect of ", *causes, " on ", *effects, through, *mediators]


def _clauses(claims: Sequence[Wording]) -> Wording:
    words = [part for claim in claims[:MOST_LISTED] for part in ("; ", *claim)][1:]
    return [*words, "; and others, which the proof shows"] if claims[MOST_LISTED:] else words


def _names(names: Sequence[str], show: Layout, last: str = " and ") -> Wording:
    return in_sentence(show.node_list(names), last)


def in_sentence(rows: Sequence[PieceRow], last: str = " and ") -> Wording:
    """A list with commas and "and". A long one ends with a count."""
    items: Wording = [*rows]
    if items[MOST_LISTED:]:
        items[MOST_LISTED - 1 :] = [f"{len(items) - MOST_LISTED + 1} more"]
    joints = ["", *[", "] * (len(items) - 2), last]
    return [part for pair in zip(joints, items, strict=False) for part in pair]


def statement_text(assumption: "Assumption", notation: Notation = DEFAULT) -> str:
    exprs: list[Expr] = [*assumption.positive, *assumption.nonzero]
    exprs += [Term(claim.variables) for claim in assumption.independences[: MOST_LISTED + 1]]
    names = [*assumption.treatments, *assumption.outcomes, *assumption.others]
    names += [name for each in assumption.hypotheses for name in each.names]
    names += [name for role in assumption.proximal or () for name in role]
    names += [name for claim in assumption.exclusions for nodes in claim for name in nodes]
    words = statement(assumption, Display(notation, exprs, names))
    return "".join(part if isinstance(part, str) else plain(part) for part in words)
