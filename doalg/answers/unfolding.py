"""A sequence that may be exponentially long, so that only as much of it is worked out as is asked for."""

from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import TypeVar, overload

from doalg import limits

T = TypeVar("T")
MOST_COUNTED = 4096
_SHOWN = 10


class Unfolding(Sequence[T]):
    """Iterating, indexing and slicing from the start are lazy. What needs the whole is refused past a limit."""

    def __init__(self, items: Iterator[T], what: str) -> None:
        self._items, self._what, self._known = items, what, list[T]()

    def _first(self, wanted: int) -> list[T]:
        self._known += islice(self._items, max(0, wanted - len(self._known)))
        return self._known

    def __iter__(self) -> Iterator[T]:
        for place in count():
            if len(self._first(place + 1)) <= place:
                return
            yield self._known[place]

    def __bool__(self) -> bool:
        return bool(self._first(1))

    def __len__(self) -> int:
        limits.require(len(self._first(MOST_COUNTED + 1)), MOST_COUNTED, f"{self._what} or more to count")
        return len(self._known)

    @overload
    def __getitem__(self, place: int) -> T: ...
    @overload
    def __getitem__(self, place: slice) -> list[T]: ...
    def __getitem__(self, place: int | slice) -> T | list[T]:
        if not isinstance(place, slice):
            return self._first(place + 1 if place >= 0 else len(self))[place]
        from_start = place.stop is not None and min(place.start or 0, place.stop, place.step or 1) >= 0
        return self._first(place.stop if from_start else len(self))[place]

    def __repr__(self) -> str:
        shown = self[: _SHOWN + 1]
        more = [f"… and more {self._what}"] if shown[_SHOWN:] else []
        return "\n".join([*map(str, shown[:_SHOWN]), *more]) or f"No {self._what}."
