"""Linear algebra modulo a large prime, where a nonzero polynomial is as good as never 0 at a random point."""

from collections.abc import Iterable, Sequence

from doalg.scm.echelon import PRIME

# By column. Negative columns record which of the given rows a row is a combination of.
SparseRow = dict[int, int]


def solved(matrix: Sequence[Sequence[int]], rights: Iterable[Sequence[int]], prime: int = PRIME) -> list[list[int]]:
    """The X of `matrix` X = `rights`, by Gauss's elimination. A singular matrix is a ZeroDivisionError."""
    rows, tops = [[*row, *right] for row, right in zip(matrix, rights, strict=True)], []
    while rows:
        if (place := next((i for i, row in enumerate(rows) if row[0] % prime), None)) is None:
            raise ZeroDivisionError
        pivot, *top = rows.pop(place)
        inverse = pow(pivot, -1, prime)
        tops.append(top := [x * inverse % prime for x in top])
        for i, row in enumerate(rows):
            # An entry is reduced only when it is read, which saves most of the divisions.
            if factor := row.pop(0) % prime:
                rows[i] = [x - factor * y for x, y in zip(row, top, strict=True)]
    solution: list[list[int]] = []
    for top in reversed(tops):
        right = top[len(solution) :]
        for factor, known in zip(top, solution, strict=False):
            if factor:
                right = [x - factor * y for x, y in zip(right, known, strict=True)]
        solution.insert(0, [x % prime for x in right])
    return solution


def determinant(matrix: Sequence[Sequence[int]], prime: int = PRIME) -> int:
    rows, total = [list(row) for row in matrix], 1
    while rows:
        if (place := next((i for i, row in enumerate(rows) if row[0]), None)) is None:
            return 0
        pivot, *top = rows.pop(place)
        total, inverse = total * pivot * (-1) ** place % prime, pow(pivot, -1, prime)
        top = [x * inverse % prime for x in top]
        rows = [[(x - first * y) % prime for x, y in zip(rest, top, strict=True)] for first, *rest in rows]
    return total


class Echelon:
    """The span of some rows. `work` counts the entries that have been touched."""

    def __init__(self) -> None:
        self._pivots: dict[int, SparseRow] = {}
        self.work = 0

    def _reduced(self, row: SparseRow) -> SparseRow:
        row = {column: residue for column, entry in row.items() if (residue := entry % PRIME)}
        while row and (pivot := self._pivots.get(lead := max(row))):
            factor, held = PRIME - row[lead], row.get
            self.work += len(pivot) + len(row) // 4
            for column, entry in pivot.items():
                if residue := (held(column, 0) + factor * entry) % PRIME:
                    row[column] = residue
                else:
                    del row[column]
        return row

    def add(self, row: SparseRow, number: int | None = None) -> list[int] | None:
        """None if the row is new to the span; else the numbers of the rows that are dependent, its own among them."""
        row = self._reduced(row if number is None else {**row, ~number: 1})
        if (lead := max(row, default=-1)) < 0:
            return [~column for column in row]
        inverse = pow(row[lead], -1, PRIME)
        self._pivots[lead] = {column: entry * inverse % PRIME for column, entry in row.items()}
        return None

    def isolating(self, column: int) -> list[int] | None:
        """The numbers of the rows that combine to one with only this column, if any do."""
        row = self._reduced({column: 1})
        return sorted(~each for each in row) if max(row, default=-1) < 0 else None

    def moving_with(self, column: int) -> list[int]:
        """Where a null vector is not 0, `column` among them. No rows may isolate that column."""
        vector = {max(self._reduced({column: 1})): 1}
        for lead, row in sorted(self._pivots.items()):
            if entry := -sum([row[each] * vector[each] for each in row.keys() & vector.keys()]) % PRIME:
                vector[lead] = entry
        return sorted(vector)


def independent_columns(rows: Sequence[SparseRow], preferred: Iterable[int]) -> list[int]:
    """The first of the `preferred` columns that make independent rows a square, invertible matrix."""
    span, chosen = Echelon(), list[int]()
    for column in preferred:
        if len(chosen) < len(rows) and span.add({i: row.get(column, 0) for i, row in enumerate(rows)}) is None:
            chosen.append(column)
    return chosen
