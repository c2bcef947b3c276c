"""Values whose fields are their annotations: the requests and results of operations.

A record's JSON, and the schema of that JSON, both follow from the one declaration. It is no dataclass, since
each of those compiles its methods at start-up.
"""

from fractions import Fraction
from typing import Any, dataclass_transform

Json = dict[str, Any]
# The default of a field for which None is a value of its own.
ABSENT: Any = object()
_PLAIN = frozenset([str, int, float, bool])


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Record:
    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A {type(self).__name__} cannot be changed.")

    def to_json(self) -> Json:
        """The fields in the order in which they were given. One that is left at its default is left out."""
        kind = type(self)
        return {name: plain(value) for name, value in vars(self).items() if value is not getattr(kind, name, ABSENT)}


def plain(value: Any) -> Any:
    """A value as JSON holds it. A dict is taken to be JSON already."""
    if isinstance(value, Record):
        return value.to_json()
    if hasattr(value, "_fields"):
        return dict(zip(value._fields, map(plain, value), strict=True))
    if isinstance(value, tuple | list):
        return [item if type(item) in _PLAIN else plain(item) for item in value]
    return str(value) if isinstance(value, Fraction) else value
