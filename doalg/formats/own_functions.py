"""The functions that a script defines. Their bodies are told by indentation, which serves for R as for Python."""

import re
from typing import NamedTuple

_DEFINITION = re.compile(
    r"""^(?=(?P<margin>[ \t]*+)
        (?: def[ \t]++(?P<python>\w++) | (?P<r>[\w.]++)[ \t]*+(?:<-|=)[ \t]*+(?:function|\\|lambda\b) )
        [ \t]*+ \(? (?P<parameters>[^():]{0,500}+) (?P<body> .*+ (?:\n (?:(?P=margin)[ \t{].*+ | \r?(?=\n)) )*+ ))""",
    re.VERBOSE | re.MULTILINE,
)


class OwnFunction(NamedTuple):
    """`name` is as a call has it, without what stands before a dot."""

    name: str
    parameters: frozenset[str]
    body: str
    span: range
    # Python passes a graph itself, and R a copy.
    changes_caller: bool


def own_functions(text: str) -> list[OwnFunction]:
    return [
        OwnFunction(
            (found["python"] or found["r"]).rpartition(".")[2],
            frozenset(re.findall(r"(?:^|,)\s*+([\w.]++)", found["parameters"])),
            found["body"],
            range(*found.span("body")),
            bool(found["python"]) or "<<-" in found["body"],
        )
        for found in _DEFINITION.finditer(text)
    ]
