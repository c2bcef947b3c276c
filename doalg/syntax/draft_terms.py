"""The terms of a draft as query text: probabilities, means and indicators."""

import re
from typing import Any

from lark import Token, Tree

from doalg.syntax.draft_events import EventSpeller, first_word, function_name, is_literal, is_policy, lone_event
from doalg.syntax.parser import in_quotes
from doalg.syntax.symbols import NUMBER, DraftNode, parts, refusal


def term_text(spell: EventSpeller, opener: Token, of: DraftNode, given: list[DraftNode]) -> str:
    if spell.policies.get(opener[:-1], ("", ""))[1] == "~":
        raise refusal(opener, f"{opener}...) may be a probability or the policy. Call the policy pi.")
    items = _as_action(spell, of, parts(given[0]) if given else [])
    conditions = spell.conditions([Tree("conditions", [*items])])
    star = "*" if "*" in opener else ""
    if opener.type == "E":
        return f"E{star}[{_outcomes(spell, parts(of))}{conditions}]"
    if len(parts(of)) == 1 and _is_all_nodes(spell, parts(of)[0]):
        return f"P{star}({_other_nodes(spell, of, items)}{conditions})"
    return f"P{star}({spell.events([of])}{conditions})"


def _as_action(spell: EventSpeller, of: DraftNode, conditions: list[DraftNode]) -> list[DraftNode]:
    """Move a subscript that holds a policy, as in P(y_{X ~ pi(Z)}), to the conditions that are returned."""
    items = [*parts(of), *conditions]
    variables = [item if item.data == "variable" else parts(item)[0] for item in items if isinstance(item, Tree)]
    world = parts(variables[0])[2:] if variables else []
    if not (world and any(map(is_policy, parts(world[0])))):
        return conditions
    for variable in variables:
        name, subscript = parts(variable)[0], parts(variable)[2:]
        if variable.data != "variable" or (subscript != world and name not in spell.graph.population):
            raise refusal(variable, "All the variables of a term with a policy need the same subscript. Use do().")
        del parts(variable)[1:]
    return [Tree("action", [*world]), *conditions]


def _is_all_nodes(spell: EventSpeller, event: DraftNode) -> bool:
    """Whether this is the V of P(V | do(Z)), which a node or a symbol of that name overrides."""
    is_alone = event in (lone_event(Token("NAME", "V")), lone_event(Token("NAME", "v")))
    return is_alone and not (spell.symbols.matches("v") or first_word(event) in spell.symbols.owners)


def _other_nodes(spell: EventSpeller, of: DraftNode, conditions: list[DraftNode]) -> str:
    actions = [event for item in conditions if item.data == "action" for event in parts(parts(item)[0])]
    taken = spell.nodes_of([*actions, *(item for item in conditions if item.data == "event")])
    taken |= spell.graph.selected | spell.graph.population
    if not (others := [node for node in spell.graph.observed if node not in taken]):
        raise refusal(of, "V stands for the observed nodes that are not behind the bar, and there are none.")
    return ", ".join(map(in_quotes, others))


def _outcomes(spell: EventSpeller, items: list[Any]) -> str:
    texts, kinds = [], ""
    for item in items:
        if isinstance(item, Token) or NUMBER.fullmatch(parts(item)[0]):
            texts.append(str(item if isinstance(item, Token) else parts(item)[0]))
            kinds += item if isinstance(item, Token) else "n" * len(parts(item))
        else:
            var, _, world = spell.variable(item, named=True)
            texts.append(in_quotes(var) + world)
            kinds += "v"
    if not re.fullmatch(r"[-+]?(n\*)?v([-+](n\*)?v)*", kinds):
        raise refusal(items[0], "E[...] holds a variable, or a sum such as 2 * Y(1) - Y(0). Write all else as a sum.")
    return " ".join(texts)


def _compared(spell: EventSpeller, left: DraftNode, right: DraftNode) -> str | None:
    """The variable whose values the two sides are, or None if both are constants."""
    tokens = [parts(side)[0] for side in (left, right)]
    words = [*filter(spell.spells_node, tokens), *(token for token in tokens if not is_literal(token))]
    return spell.symbols.read(words[0])[0] if words else None


def indicator_text(spell: EventSpeller, left: DraftNode, right: DraftNode) -> str:
    name, *call = parts(right)
    if call[:1] == ["("] and function_name(name) in spell.policies:
        acted_on = spell.policies[function_name(name)][0]
        return f"policy({spell.side(acted_on, left)} = {spell.rule(acted_on, right)})"
    if (var := _compared(spell, left, right)) is None:
        return str(int(parts(left) == parts(right)))
    if (first := spell.side(var, left)) == (second := spell.side(var, right)):
        raise refusal(left, "This compares a value with itself. Give one of the two another symbol, as in 1[x' = x].")
    return f"same({first}, {second})"


def threshold_text(spell: EventSpeller, left: DraftNode, relation: Token, right: DraftNode) -> str:
    if (var := _compared(spell, left, right)) is None:
        raise refusal(left, "This compares two constants. Write 1 or 0.")
    if (first := spell.side(var, left)) == (second := spell.side(var, right)):
        raise refusal(left, "This compares a value with itself. Give one of the two another symbol: 1[y' <= y].")
    return f"value({first} {relation} {second.removeprefix(f'{in_quotes(var)}=')})"
