"""Models as text and as JSON, both of which read back, and tables as equations."""

from collections.abc import Mapping, Sequence
from decimal import Context
from fractions import Fraction
from typing import Any

from doalg.errors import ModelError, ParseError
from doalg.expr.wire import field, items
from doalg.records import Json
from doalg.render.text import name_text, quoted
from doalg.scm.model import NOISE_NAME, Model, fold, reads
from doalg.scm.network import Network
from doalg.scm.operators import apply, law
from doalg.scm.sparse import Assignment, State, state_of
from doalg.syntax.models import (
    DISTRIBUTIONS,
    Apply,
    Call,
    Constant,
    Instruction,
    Lookup,
    Program,
    Read,
    Statement,
    draws,
    parse_equation,
)

_LEVELS = ["if", "or", "and", "not", "< <= > >= == !=", "^", "+ -", "* / // %", "negative", "**", "atom"]
_BINDING = {name: level for level, names in enumerate(_LEVELS) for name in names.split()}
_KEYWORDS = ("if", "else", "and", "or", "not")


def model_name(name: str) -> str:
    return quoted(name) if name in _KEYWORDS else name_text(name)


def state_text(value: State) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'" if isinstance(value, str) else str(value)


def table_text(table: Any) -> str:
    if not isinstance(table, Mapping):
        return state_text(table)
    if len(table) > 1 and list(table) == list(range(len(table))):
        return f"[{', '.join(map(table_text, table.values()))}]"
    return "{" + ", ".join(f"{state_text(key)}: {table_text(entry)}" for key, entry in table.items()) + "}"


def _constant(value: State) -> tuple[str, int]:
    text = state_text(value)
    if isinstance(value, Fraction) and Fraction(decimal := Context().divide(*value.as_integer_ratio())) == value:
        text = str(decimal)
    if "/" in text and not isinstance(value, str):
        return text, _BINDING["/"]
    return text, _BINDING["negative" if text[0] == "-" else "atom"]


def _written(position: int, step: Instruction, operands: list[tuple[str, int]]) -> tuple[str, int]:
    """The text of a step, and how tightly it binds."""

    def operand(i: int, least: int) -> str:
        return operands[i][0] if operands[i][1] >= least else f"({operands[i][0]})"

    match step:
        case Constant(value):
            return _constant(value)
        case Read(name):
            return model_name(name), _BINDING["atom"]
        case Apply("if"):
            return f"{operand(0, 1)} if {operand(1, 1)} else {operand(2, 0)}", 0
        case Apply("-" | "not" as name, 1):
            level = _BINDING["negative" if name == "-" else name]
            return name.replace("not", "not ") + operand(0, level), level
        case Apply(name) if name in _BINDING:
            level = _BINDING[name]
            chains = name != "**" and level != _BINDING["<"]
            sign = name if name in ("*", "/") else f" {name} "
            return operand(0, level if chains else level + 1) + sign + operand(1, level + 1), level
    inside = ", ".join(text for text, _ in operands)
    if isinstance(step, Lookup):
        return f"{table_text(step.table)}[{inside}]", _BINDING["atom"]
    called = step.name if isinstance(step, Apply) else f"<{getattr(step.function, '__name__', 'function').strip('<>')}>"
    return f"{called}({inside})", _BINDING["atom"]


def equation_text(program: Program) -> str:
    return fold(program, _written)[0]


def model_lines(model: Model) -> dict[str, str]:
    lines = {}
    for name, program in model.programs.items():
        usual = bool(NOISE_NAME.fullmatch(name))
        last = program[-1]
        drawn = isinstance(last, Apply) and last.name in DISTRIBUTIONS
        if name in model.noise:
            mark = "" if usual and draws(program) else "noise "
            sign = "~" if draws(program) else ":="
        else:
            mark = "latent " if name in model.latent else ""
            sign = "~" if drawn and not usual else ":="
        lines[name] = f"{mark}{model_name(name)} {sign} {equation_text(program)}"
    return lines


def listed_chances(program: Program) -> list[Fraction] | None:
    """The chances of 0, 1, ..., for a draw that spells them out."""
    last = program[-1]
    if not isinstance(last, Apply) or last.name not in ("Bernoulli", "Categorical") or draws(program[:-1]):
        return None
    chances = fold(program, lambda position, step, operands: (law if step is last else apply)(step, operands))
    return [*map(Fraction, chances.values())] if isinstance(chances, dict) else None


def dump_model(model: Model) -> Json:
    if any(isinstance(step, Call) for program in model.programs.values() for step in program):
        raise ModelError("A model that holds Python functions has no JSON form. Write its equations as text.")
    node: Json = {"noise": {}, "equations": {}}
    for name, program in model.programs.items():
        if name in model.noise:
            node["noise"][name] = [*map(str, listed_chances(program) or ())] or equation_text(program)
        else:
            node["equations"][name] = equation_text(program)
    return node | {"latent": sorted(model.latent)} if model.latent else node


def _number(value: State) -> Program:
    if isinstance(value, Fraction):
        return Constant(value.numerator), Constant(value.denominator), Apply("/", 2)
    return (Constant(value),)


def _draw(chances: Sequence[Program]) -> Program:
    if len(chances) < 3:
        return (*chances[1], Apply("Bernoulli", 1)) if len(chances) == 2 else (Constant(0),)
    return (*(step for chance in chances for step in chance), Apply("Categorical", len(chances)))


def listed_noise(name: str, chances: Sequence[object]) -> Program:
    """A draw of 0, 1, ... with the given chances, which are numbers or text such as "1/3"."""
    programs = [parse_equation(str(chance)) for chance in chances]
    values = [
        None if reads(p) or draws(p) else fold(p, lambda _, step, operands: apply(step, operands)) for p in programs
    ]
    numbers = [value for value in values if isinstance(value, int | Fraction) and value >= 0]
    if len(numbers) < len(values) or sum(numbers) != 1:
        raise ModelError(f"The chances of {name} must be numbers from 0 to 1 that add up to 1, such as 1/3 and 2/3.")
    return _draw(programs)


def load_model(node: object) -> Model:
    noise, equations = field(node, "noise", dict, {}), field(node, "equations", dict)
    latent = list(items(node, "latent", str, []))
    if stray := [name for name in latent if name not in equations]:
        raise ParseError(f'"latent" names {stray[0]}, which has no equation.')
    statements = []
    for name, drawn in noise.items():
        program = listed_noise(name, drawn) if isinstance(drawn, list) else parse_equation(field(noise, name, str))
        statements.append(Statement(name, program, "noise"))
    hidden = dict.fromkeys(latent, "latent")
    statements += [Statement(n, parse_equation(field(equations, n, str)), hidden.get(n, "")) for n in equations]
    return Model.of(statements)


def model_of(network: Network, variables: Sequence[str], latent: frozenset[str]) -> Model:
    """A network's tables as equations. All that is not among `variables` is noise."""
    names = [*(name for name in network.domains if name not in variables), *variables]
    marks = dict.fromkeys(names, "noise") | {name: "latent" if name in latent else "" for name in variables}
    return Model.of(Statement(name, _tabulated(network, name), marks[name]) for name in names)


def _tabulated(network: Network, name: str) -> Program:
    inputs, weights, total = network.mechanisms[name]
    values = network.domains[name]

    def lookup(entries: Mapping[Assignment, State]) -> Program:
        if not inputs:
            return _number(entries[()])
        table: dict[State, Any] = {}
        for row, entry in entries.items():
            level = table
            for key in row[:-1]:
                level = level.setdefault(key, {})
            level[row[-1]] = entry
        return (*map(Read, inputs), Lookup(table, len(inputs)))

    if total == 1:
        return lookup({row[:-1]: row[-1] for row in weights})
    # The weights leave out a chance of 0.
    rows = dict.fromkeys(row[:-1] for row in weights)
    chances = [{row: state_of(Fraction(weights.get((*row, v), 0), total)) for row in rows} for v in values]
    draw = _draw([lookup(entries) for entries in chances])
    return draw if list(values) == list(range(len(values))) else (*draw, Lookup(dict(enumerate(values)), 1))
