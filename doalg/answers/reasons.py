"""The identifier's failures and methods as users get them: in words, and as a witness."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from doalg.errors import listed
from doalg.identification.failures import (
    ColludingPath,
    Conflict,
    CrissCross,
    Failure,
    Hedge,
    InSomeMember,
    LackingFactor,
    LongFormula,
    ModelPair,
    Rescue,
    RestsOn,
    SearchEnd,
    SelectionPath,
    Unmentioned,
    Unsettled,
    value_text,
)
from doalg.identification.solver import Method
from doalg.render.display import display
from doalg.render.text import hypothesis_text, literal_text, name_text, text

if TYPE_CHECKING:
    from doalg.calculus.bridges import Unbridged

_SAME_RECORDS = "Two populations with different answers can give the same records."


class Witness(NamedTuple):
    """The reason for a failure, for programs to read.

    Attributes:
        kind: What stands in the way.
        term: The term that fails: the query, or one that it rests on.
        may_cancel: No theorem carries the term's failure over to the whole query, which is therefore unknown.
        nodes: The nodes to blame, such as a hedge's outer set or a path.
        district: The c-component that cannot be had, such as a hedge's inner set.
    """

    kind: Literal[
        "hedge", "lacking factor", "selection path", "unmentioned outcome",
        "self-censoring", "colluding path", "criss-cross", "two models",
        "conflict", "recanting witness", "recanting district",
        "budget spent", "too many variables", "search exhausted", "long formula",
        "undirected edge", "invisible edge", "no experiment serves",
    ]  # fmt: skip
    term: str
    may_cancel: bool
    nodes: tuple[str, ...] = ()
    district: tuple[str, ...] = ()


def witness_of(failure: Failure) -> Witness:
    term, may_cancel = text(failure.term), failure.may_cancel
    match failure.cause:
        case RestsOn(inner) | Unsettled(inner):
            return witness_of(inner._replace(may_cancel=may_cancel))
        case Hedge(inner_set, outer_set):
            return Witness("hedge", term, may_cancel, outer_set, inner_set)
        case LackingFactor(district, parents):
            return Witness("lacking factor", term, may_cancel, parents, district)
        case SelectionPath(selector, through):
            return Witness("selection path", term, may_cancel, (selector, through) if through else (selector,))
        case ColludingPath(path):
            is_direct = path.arrows in (("->",), ("<->",))
            return Witness("self-censoring" if is_direct else "colluding path", term, may_cancel, path.nodes)
        case CrissCross(variables, indicators):
            return Witness("criss-cross", term, may_cancel, variables + indicators)
        case ModelPair(part):
            return Witness("two models", term, may_cancel, part.nodes)
        case Unmentioned(outcomes):
            return Witness("unmentioned outcome", term, may_cancel, outcomes)
        case Conflict() as conflict:
            return Witness(conflict.kind, term, may_cancel, (conflict.witness or conflict.node,), conflict.district)
        case SearchEnd() as end:
            return Witness(end.kind, term, may_cancel)
        case LongFormula(indicators):
            return Witness("long formula", term, may_cancel, indicators)
        case InSomeMember(kind, edges, path, _, hedge):
            if hedge:
                return witness_of(failure._replace(cause=hedge))
            return Witness(kind, term, may_cancel, path or (edges[0][::2] if edges else ()))


def method_text(method: Method) -> str:
    if not method.nodes:
        return method.kind
    return f"{method.kind} {method.link} {listed(method.nodes)}"


def reason_of(failure: Failure) -> str:
    verdict = "is not identifiable" if failure.proven else "has no known formula"
    doubt = " But what is lacking may cancel, and no theorem rules out the whole query." if failure.may_cancel else ""
    subject = "The query" if isinstance(failure.cause, Unsettled) else display(failure.term)
    return f"{subject} {verdict}: {_cause(failure)}{doubt}"


def _cause(failure: Failure) -> str:
    match failure.cause:
        case RestsOn(inner, as_policy):
            if as_policy:
                return f"a fixed action is one such policy, and {reason_of(inner)}"
            kind = "another" if inner.term.counterfactual or inner.term.policies else "an ordinary"
            return f"it rests on {kind} term, and {reason_of(inner)}"
        case Unsettled(inner, (), unbridged) if unbridged:
            return _unbridged(unbridged)
        case Unsettled(inner) as unsettled:
            words = "none was found under these assumptions, nor two models that obey them and differ on it."
            return f"{words} {_mend(unsettled) or f'Without them, {reason_of(inner)}'}"
        case Hedge() as hedge:
            return str(hedge)
        case LackingFactor(district, parents, widened):
            actions = f" | do({', '.join(parents)})" if parents else ""
            even = ", nor would it if each source were a complete, unbiased law" if widened else ""
            return f"it needs the factor P({', '.join(district)}{actions}), and no source gives that{even}."
        case SelectionPath() as path:
            return _selection(path)
        case ColludingPath() as colluding:
            return f"{_colluding(colluding)}. {_SAME_RECORDS}"
        case CrissCross((first, second), (own, other)):
            crossing = f"each affects whether the other is recorded, and {other} affects {own} (a criss-cross)"
            return f"{first} and {second} are linked, {crossing}. {_SAME_RECORDS}"
        case ModelPair() as pair:
            return _model_pair(pair)
        case Unmentioned(outcomes):
            return f"no distribution at hand mentions {listed(outcomes)}."
        case Conflict() as conflict:
            return _conflict(conflict)
        case SearchEnd() as end:
            return _search_end(end)
        case LongFormula(indicators):
            return (
                f"it is identifiable, but the odds ratios of {listed(indicators)} are too many to write out. "
                "Fewer edges among those indicators would give a shorter formula."
            )
        case InSomeMember() as obstacle:
            from doalg.answers.class_reasons import obstacle_text

            return obstacle_text(obstacle)


def _mend(unsettled: Unsettled) -> str:
    if unsettled.lacking:
        return f"There is a formula if you also assume {listed(map(hypothesis_text, unsettled.lacking))}."
    if not unsettled.uncovered:
        return ""
    hypothesis, value = unsettled.uncovered
    stated, name = hypothesis_text(hypothesis), name_text(value.var)
    if hypothesis.kind == "parallel":
        return f"Note that {stated} speaks only of the mean outcome under {name}=0, which must stand for no treatment."
    found = "a symbol" if value.symbol else f"the text {literal_text(value.value)}"
    return f"Note that {stated} compares numbers, such as {name}=1 and {name}=0, and the query sets {name} to {found}."


def _unbridged(obstacle: "Unbridged") -> str:
    names = listed(obstacle.names)
    why = {
        "asked about": f"a bridge gives the outcome's law, and not its joint law with {names}",
        "affected": f"a bridge holds only given what comes first, and the treatment affects {names}",
        "confounded": "nothing was found to hold fixed that gives them their roles and would close every back door",
        "unmeasured": f"they do not both measure {names}, which would have to be held fixed",
        "not at hand": "the data must hold a bridge's terms as they stand, with no missing values or selection",
    }
    return f"the proxies give none, since {why[obstacle.kind]}. No two models were found that rule one out."


def _selection(path: SelectionPath) -> str:
    link = "is linked to the outcome other than through the treatment"
    if path.treatment:
        link = "shares a hidden cause with the outcome"
    if path.through:
        link = f"depends on {path.through}, and {path.through} {link}"
    if path.path:
        link = f"is linked to the outcome by the path {path.path}, and the conditions leave that open"
    moral = "Two populations with different answers can give the same sample."
    return f"every source is selected on {path.selector}, which {link}. {moral}"


def _colluding(colluding: ColludingPath) -> str:
    path = colluding.path
    name, *between, indicator = path.nodes
    links = {
        "->": f"{name} itself affects {indicator} (self-censoring)",
        "<->": f"{name} itself shares a hidden cause with {indicator}",
        "<-": f"{indicator} affects {name}",
    }
    link = links[path.arrows[0]]
    if between:
        link = f"the term involves {listed(between)}, on the colluding path {path}"
    return f"{name} is recorded only when {value_text(colluding.indicator)}, and {link}"


def _model_pair(pair: ModelPair) -> str:
    part, sizes, before = pair
    edges = [f"{a} -> {b}" for a, b in part.directed] + [f"{a} <-> {b}" for a, b in part.bidirected]
    noun = "edges" if len(edges) > 1 else "edge"
    used = f"only the {noun} {listed(edges, 20)}" if edges else "no edge at all"
    if sizes:
        used += f", and give {listed(f'{size} values to {name}' for name, size in sizes.items())}"
    models = "two models that obey the assumptions" if isinstance(before.cause, Unsettled) else "two models"
    words = f"{models} give the same data and different answers. They use {used}."
    if isinstance(before.cause, Unsettled) and (mend := _mend(before.cause)):
        return f"{words} {mend}"
    return f"{words} Behind this, {reason_of(before)}" if before.proven else words


def _conflict(conflict: Conflict) -> str:
    natural = f"the natural {conflict.node}"
    first, second, *_ = *map(value_text, conflict.values), natural, natural
    values = f"both {first} and {second}" if first != second else f"two copies of {conflict.node}"
    words = f"two worlds conflict in the factor of {listed(conflict.district)}, which needs {values} at once."
    if conflict.kind == "recanting witness":
        words += f" {conflict.witness} is a recanting witness (Avin, Shpitser and Pearl 2005)."
    elif conflict.kind == "recanting district":
        words += " That is a recanting district (Shpitser 2013)."
    return f"{words} {_rescue(conflict.rescue)}" if conflict.rescue else words


def _rescue(rescue: Rescue) -> str:
    name = name_text(rescue.treatment)
    way = f"an experiment on {name} would rescue it" if rescue.needs_experiment else "the data do give it"
    return f"If {name} has only the values 0 and 1, {way}: assume binary({name})."


def _search_end(end: SearchEnd) -> str:
    if end.kind == "budget spent":
        return f"the search ran out of its budget of {end.amount}. Try a `budget` of {max(end.amount, 100) * 10}."
    if end.kind == "too many variables":
        return (
            f"no complete method covers these data, and the {end.amount} variables that bear on them are "
            "more than the search can tell apart. Leave out the sources or the variables that matter least."
        )
    return "the search was exhausted. The three rules do not derive it from these data, but no theorem rules it out."
