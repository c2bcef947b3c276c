"""What the outer mean of E[E[Y | x, Z, W] | W] runs over.

As in papers, a capital is random and a small letter is fixed, so that is Σ_z E[Y | x, z, w] P(z | w). Where a draft
leaves room for two readings, it is refused.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from lark import Token, Tree

from doalg.expr.tree import default_symbol
from doalg.syntax.draft_events import EventSpeller, first_word, is_number
from doalg.syntax.symbols import DraftNode, kind_of_part, parts, refusal, split, value_places

# The rules of the grammar for a term: P(...), E[...] and an iterated mean.
TERMS = ("probability", "expectation", "iterated")
OUTER_MEAN = "Say what the outer mean runs over, as in E_Z[E[Y | X=1, Z]]."
_FIXED_OR_NOT = "may be fixed or averaged over. Give it a value, or name what the mean runs over: E_Z[E[Y | x, Z]]."


def averaged_over(spell: EventSpeller, opener: Token, body: list[Any], given: list[DraftNode]) -> list[str]:
    """The events that the outer mean of `body` runs over, as query text. `given` holds its conditions, if any."""
    random = [*_random_conditions(spell, body)]
    conditions = [event for node in given for event in node.find_data("event")]
    outer = [event for node in given for event in parts(node) if event.data == "event"]
    known = {spell.event(event) for event in outer}
    over = {spell.event(event): event for event in random if spell.event(event) not in known}
    if not over:
        raise refusal(opener, f"No variable in this mean is random: z is a value of Z. {OUTER_MEAN}")
    fixed = spell.nodes_of(event for event in conditions if not spell.is_lone(event))
    fixed |= _at_own_symbol(spell, body, random)
    for event in over.values():
        var, symbol, world = spell.variable(parts(event)[0])
        if world or symbol != default_symbol(var) or var in fixed:
            raise refusal(event, f"{var} is random here, but also fixed or counterfactual. Write the sum out.")
    _require_one_law(spell, body, given, over.values())
    return list(over)


def _random_conditions(spell: EventSpeller, items: list[Any]) -> Iterator[DraftNode]:
    """The events of the variables that these terms are functions of."""
    for item in items:
        if isinstance(item, Token) or is_number(item):
            continue
        if item.data in ("group", "braces", "fraction"):
            yield from _random_conditions(spell, parts(item))
            continue
        if item.data not in TERMS:
            raise refusal(item, OUTER_MEAN)
        if item.data == "probability" and any(_is_random(spell, event) for event in parts(parts(item)[1])):
            raise refusal(item, f"This outcome {_FIXED_OR_NOT}")
        conditions = parts(parts(item)[-1]) if parts(item)[-1].data == "conditions" else []
        random = [event for event in conditions if event.data == "event" and _is_random(spell, event)]
        # Where a node's name is its own symbol, only a value beside it shows that the writer marks what is fixed.
        unclear = [word for word in map(first_word, random) if word.islower()]
        if unclear and conditions[1:] and all(e.data == "event" and len(parts(e)) == 1 for e in conditions):
            raise refusal(unclear[0], f"{unclear[0]} {_FIXED_OR_NOT}")
        yield from random


def _is_random(spell: EventSpeller, event: DraftNode) -> bool:
    """Whether an event is a variable and not one of its values: Z and not z, unless the node is called z."""
    word, primes = split(first_word(event))
    return len(parts(event)) == 1 and not primes and (word != word.lower() or word in spell.symbols.nodes)


def _require_one_law(spell: EventSpeller, body: list[Any], given: list[DraftNode], over: Iterable[DraftNode]) -> None:
    """In E[E[Y | do(x), M]], an M that X affects may be averaged as it is seen, or as it is under the action."""

    def acted_on(items: list[Any]) -> set[str]:
        actions = (node for item in items if isinstance(item, Tree) for node in item.find_data("action"))
        return spell.nodes_of(event for action in actions for event in parts(parts(action)[0]))

    affected = () if acted_on(given) else spell.graph.descendants(acted_on(body))
    for event in over:
        if (var := spell.node_of(parts(event)[0])) in affected:
            raise refusal(
                event,
                f"The action affects {var}, which may be averaged as it is seen or as it is under the action. "
                "Write the sum out for the first, or repeat the do() in the outer mean for the second.",
            )


def _at_own_symbol(spell: EventSpeller, items: list[Any], random: list[DraftNode]) -> set[str]:
    """The nodes X of which `items` hold a fixed x, which a sum over X would capture."""
    words = [holder[i] for holder, i in value_places(items)]
    fixed = [word for word in words if not any(word is first_word(event) for event in random)]
    for inner in (node for item in items if isinstance(item, Tree) for node in item.find_data("iterated")):
        own = [item for item in parts(inner)[1:] if kind_of_part(item) != "conditions"]
        fixed = [word for word in fixed if not any(word is first_word(e) for e in _random_conditions(spell, own))]
    return {node for word in fixed if "'" not in word for node in spell.symbols.matches(split(word)[0])}
