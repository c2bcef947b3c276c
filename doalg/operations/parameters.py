"""How a request declares its fields, and how what a shell was given is checked against them.

A field is written `limit: Annotated[int, "its help"] = 100`. One without a default is required.
"""

import inspect
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeVar, get_args, get_origin

from doalg.disk import Upload
from doalg.errors import ParseError, propose
from doalg.expr.wire import field
from doalg.records import Record

T = TypeVar("T")
R = TypeVar("R", bound="Request")
# An option that may be repeated.
Texts = Sequence[str]
# The same, for names of nodes, several of which may come in one entry: "X,Y".
NodeNames = Collection[str]
# Besides the plain kinds:
# - "value": a number or text.
# - "graph": whatever a `Graph` is made from.
# - "document": text. A command names a file, or - for stdin, and a request holds the text or its JSON.
# - "source": the same, but a command may give the text itself.
# - "tables": a list. A command names files, and a request holds JSON tables.
FieldKind = Literal["text", "texts", "names", "int", "number", "flag", "value", "graph", "document", "source", "tables"]
_KINDS: dict[object, FieldKind] = {
    str: "text",
    Texts: "texts",
    NodeNames: "names",
    int: "int",
    float: "number",
    bool: "flag",
}
_JSON_SCALARS = (str, bool, int, float)
_LONGEST_TIMEOUT = 1_000_000
_PARAMETERS: dict[type, dict[str, "Parameter"]] = {}


class Option(NamedTuple):
    """For a field that needs more than its help. `name` is what users write, if that is not the field's name."""

    help: str
    name: str = ""
    kind: FieldKind | None = None
    choices: tuple[str, ...] = ()
    positional: bool = False


class Parameter(NamedTuple):
    """A field `name` of a request, and the argument `--name` of a command.

    `group` is the heading of the shared fields that it is among, if any.
    """

    name: str
    attribute: str
    kind: FieldKind
    help: str
    choices: tuple[str, ...]
    positional: bool
    required: bool
    default: Any
    group: str

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def is_list(self) -> bool:
        return self.kind in ("texts", "names", "tables")


class Request(Record):
    """Time limit"""

    timeout: Annotated[float | None, "give up after this many seconds"] = None

    def spelled_out(self) -> Self:
        """The same request without shorthands in its fields."""
        return self

    def field_naming(self, node: str) -> str | None:
        """A list that has `node` as an entry, or as in "X=1". `latent` and `names` are part of the graph itself."""
        for parameter in parameters_of(type(self)).values():
            entries = vars(self).get(parameter.attribute, ()) if parameter.kind in ("names", "texts") else ()
            is_named = any(node in (entry, entry.rpartition("=")[0].strip()) for entry in entries)
            if is_named and parameter.name not in ("latent", "names"):
                return parameter.name
        return None

    def call(self, function: Callable[..., T], /, *arguments: Any, **keywords: Any) -> T:
        """Call a function, and give its other parameters the fields that have their names."""
        request: type = type(self)
        wanted = _shared_names(request, function, len(arguments))
        return function(*arguments, **{name: getattr(self, name) for name in wanted} | keywords)


@cache
def _shared_names(request: type, function: Callable[..., Any], skipped: int) -> list[str]:
    """The function's parameters, after the first few, that are also fields of the request."""
    own = {parameter.attribute for parameter in parameters_of(request).values()}
    return [name for name in list(inspect.signature(function).parameters)[skipped:] if name in own]


def parameters_of(request: type) -> dict[str, Parameter]:
    if request not in _PARAMETERS:
        _PARAMETERS[request] = _declared(request)
    return _PARAMETERS[request]


def _declared(request: type) -> dict[str, Parameter]:
    found: dict[str, Parameter] = {}
    for owner in reversed(request.__mro__):
        for attribute, annotation in inspect.get_annotations(owner).items():
            parameter = _parameter(owner, attribute, *get_args(annotation))
            found[parameter.name] = parameter
    return found


def _parameter(owner: type, attribute: str, hint: Any, option: Option | str) -> Parameter:
    help, name, kind, choices, positional = Option(option) if isinstance(option, str) else option
    hint = next(iter(get_args(hint))) if type(None) in get_args(hint) else hint
    if get_origin(hint) is Literal:
        hint, choices = str, get_args(hint)
    group = owner.__doc__ or ""
    required, default = attribute not in vars(owner), vars(owner).get(attribute)
    kind = kind or _KINDS[hint]
    if default not in (None, ()) and kind != "flag":
        help += f" (default: {default})"
    return Parameter(name or attribute, attribute, kind, help, choices, positional, required, default, group)


def read_request(request: type[R], given: Mapping[str, Any]) -> R:
    """A field that is None counts as left out."""
    parameters, fields = parameters_of(request), {}
    for name, value in given.items():
        if name not in parameters:
            raise ParseError(f"This operation has no field {name!r:.40}. {propose(name, parameters)}", field=name)
        if value is not None:
            fields[parameters[name].attribute] = checked(parameters[name], value)
    for name, parameter in parameters.items():
        if parameter.required and parameter.attribute not in fields:
            raise ParseError(f'The field "{name}" is missing: {parameter.help}.', field=name)
    if not 0 < fields.get("timeout", 1) <= _LONGEST_TIMEOUT:
        raise ParseError(
            f"The timeout is a number of seconds, above 0 and up to {_LONGEST_TIMEOUT:,}.", field="timeout"
        )
    return request(**fields)


def _uploaded(value: Any, name: str) -> Any:
    """{"file": its name, "base64": its bytes} is a file, and anything else stays as it is."""
    if not (isinstance(value, dict) and value.keys() == {"file", "base64"} and isinstance(value["base64"], str)):
        return value
    from base64 import b64decode

    try:
        return Upload(field(value, "file", str), b64decode(value["base64"], validate=True))
    except ValueError:
        raise ParseError('The "base64" of a file is its bytes in Base64, with no line breaks.', field=name) from None


def checked(parameter: Parameter, value: Any) -> Any:
    """What JSON cannot hold, such as a path or a frame, comes from a command or from Python, and passes as it is."""
    name = parameter.name

    def as_a(kind: type[T], item: object = value) -> T:
        return field({name: item}, name, kind)

    items = value if isinstance(value, list | tuple) else [value]
    match parameter.kind:
        case "graph":
            return as_a(str) if isinstance(value, (*_JSON_SCALARS, list)) else _uploaded(value, name)
        case "texts" | "names":
            return [as_a(str, item) for item in items]
        case "tables":
            return [
                as_a(dict, item) if item is None or isinstance(item, (*_JSON_SCALARS, list)) else _uploaded(item, name)
                for item in items
            ]
        case "flag":
            return as_a(bool)
        case "number" | "value" if isinstance(value, float) and math.isfinite(value):
            return value
        case "value" if isinstance(value, int):
            return int(value)
        case "int" | "number":
            return as_a(int)
        case "document" | "source" if isinstance(value, dict):
            import json

            return json.dumps(value)
    if parameter.choices and as_a(str) not in parameter.choices:
        raise ParseError(f'"{name}" cannot be {value!r:.40}. {propose(value, parameter.choices)}', field=name)
    return as_a(str)
