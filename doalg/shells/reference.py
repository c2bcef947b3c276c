"""The page docs/commands.md, from the requests' types: `python -m doalg.shells.reference > docs/commands.md`."""

from collections.abc import Iterable

from doalg.operations import SUMMARIES, operation
from doalg.operations.parameters import Parameter, parameters_of

_INTRODUCTION = """# Commands

This page lists every command's options. [Use the command line](cli.md) has what they all share.
Each option has one name in all three interfaces: `--ignore-marks` in a command, and `ignore_marks` in a
[request](embedding.md) and in `doalg.ask`. An option marked … may be repeated, and is a list in a request. Where it
names nodes, `X,Y` is two of them, unless one is called so.
`python -m doalg.shells.reference` writes this page from the code."""


def _coded(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def _row(parameter: Parameter) -> str:
    spelled = parameter.name.upper() if parameter.positional else parameter.flag
    several = " …" if parameter.is_list else ""
    choices = f"; one of {_coded(parameter.choices)}" if parameter.choices else ""
    meaning = "".join(f"\\{sign}" if sign in "|*_<" else sign for sign in parameter.help)
    return f"| `{spelled}`{several} | {meaning}{choices} |"


def _table(parameters: list[Parameter]) -> str:
    return "\n".join(["| Option | Meaning |", "|---|---|", *map(_row, parameters)]) if parameters else ""


def reference() -> str:
    parts, groups = [_INTRODUCTION], dict[str, dict[str, Parameter]]()
    for name, summary in SUMMARIES.items():
        chosen = operation(name)
        parameters = parameters_of(chosen.request).values()
        shared = [parameter for parameter in parameters if parameter.group]
        for parameter in shared:
            groups.setdefault(parameter.group, {})[parameter.name] = parameter
        links = dict.fromkeys(f"[{p.group.lower()}](#{p.group.lower().replace(' ', '-')})" for p in shared)
        parts += [
            f"## {name}",
            f"{summary[0].upper()}{summary[1:]}. Its formats for `--to` are {_coded(chosen.formats)}.",
            _table([parameter for parameter in parameters if not parameter.group]),
            f"It also takes these shared options: {', '.join(links)}.",
        ]
    for group, members in groups.items():
        parts += [f"## {group}", _table(list(members.values()))]
    return "\n\n".join(filter(None, parts))


if __name__ == "__main__":
    print(reference())
