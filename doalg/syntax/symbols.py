"""Which node each word of a draft is a value of, and which words are the same value."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from lark import Token, Tree

from doalg.errors import QueryError, propose
from doalg.expr.tree import default_symbol
from doalg.syntax.parser import Misplaced, unquoted

DraftNode = Tree[Token]
# The names that every display writes without quotes.
PLAIN_WORD = re.compile(r"[A-Za-z][A-Za-z0-9_]*(?<!_)")
NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?")
_INDEX = re.compile(r"[0-9]+|star|tilde|bar")


class UnknownWordError(QueryError):
    """A word that the graph gives no meaning."""


def parts(node: Any) -> list[Any]:
    children: list[Any] = node.children
    return children


def kind_of_part(item: Any) -> str:
    """The rule of a tree, the type of a token, or a sign itself."""
    if isinstance(item, Tree):
        return str(item.data)
    return str(item.type if isinstance(item, Token) and item.type != "SIGN" else item)


def refusal(item: Any, message: str) -> Misplaced:
    """For a token, or for a tree at its first token."""
    token = item if isinstance(item, Token) else next(item.scan_values(lambda value: isinstance(value, Token)))
    return Misplaced(token, message, QueryError)


def split(token: str) -> tuple[str, str]:
    """A name, and its primes."""
    if token.startswith('"'):
        end = token.rindex('"') + 1
        return unquoted(token[:end]) + token[end:].replace("'", ""), "'" * token.count("'", end)
    return token.replace("'", ""), "'" * token.count("'")


def is_own_symbol(var: str, word: object) -> bool:
    """Whether a word in quotes is how a display writes any value of `var`: "low dose" for the node "Low dose"."""
    return word == var.lower() and not PLAIN_WORD.fullmatch(var)


def value_places(items: Iterable[Any]) -> Iterator[tuple[list[Any], int]]:
    """Each list and index at which a word stands for a value, and not for a variable as X does in X = x."""
    for node in (node for item in items if isinstance(item, Tree) for node in item.iter_subtrees()):
        if node.data in ("factor", "names", "arbitrary"):
            yield from ((node.children, i) for i, item in enumerate(parts(node)) if item.type == "NAME")
        elif node.data == "event":
            yield parts(parts(node)[-1]), 0
        elif node.data == "indicator":
            yield from ((parts(side), 0) for side in parts(node) if isinstance(side, Tree))


def values_in(items: Iterable[Any]) -> set[str]:
    return {str(holder[i]) for holder, i in value_places(items)}


def query_side(tree: DraftNode) -> list[Any]:
    """What stands before a claim's equals sign. Any other text has no such side."""
    return parts(tree)[: parts(tree).index("=")] if "=" in parts(tree) else []


def set_apart(tree: DraftNode) -> None:
    """Prime the X of E_X[1[X = x] X], where the query has x. Elsewhere X and x are one symbol."""
    free = {word.lower(): word for word in values_in(query_side(tree))}
    primes = "'" * (1 + max((word.count("'") for word in values_in([tree])), default=0))
    for row in [parts(node) for node in tree.iter_subtrees()][::-1]:
        for i, binder in enumerate(row):
            if kind_of_part(binder) not in ("sum", "average"):
                continue
            if not (clashes := [str(n) for n in parts(parts(binder)[0]) if free.get(n.lower(), n) != n]):
                continue
            ends = (j for j in range(i + 1, len(row)) if binder.data == "average" or row[j] in ("+", "-", "="))
            head, *body = parts(binder)
            body += row[i + 1 : next(ends, len(row))]
            used = values_in(body)
            for holder, j in value_places([head, *body]):
                if (word := holder[j]) in clashes and {word, free[word.lower()]} <= used:
                    holder[j] = word.update(value=word + primes)


class Symbols:
    """`owners` holds, for each word such as the t of X = t, the nodes that the draft gives it to."""

    def __init__(self, nodes: Iterable[str]) -> None:
        self.nodes = set(nodes)
        self.owners: dict[str, set[str]] = {}
        self.written: set[str] = set()
        self._alike: dict[str, list[str]] = {}
        for node in sorted(self.nodes):
            self._alike.setdefault(node.lower().replace("_", ""), []).append(node)

    def matches(self, word: str) -> list[str]:
        alike = self._alike.get(word.lower().replace("_", ""), [])
        return [node for node in alike if node.lower() == word.lower()] or alike

    def _node(self, token: Token, word: str, named: bool) -> str | None:
        """The node that a word spells, or is a value of. With `named` it stands before an equals sign."""
        found = self.matches(word)
        owners = set() if named else self.owners.get(word, set())
        if word in found and owners <= {word} and (named or word != word.lower() or self.written.issuperset(found)):
            return word
        if len(choices := sorted({*found, *owners})) > 1:
            raise refusal(
                token, f"{word} could belong to {' or '.join(choices)}. Write which, as in {choices[0]}={word}."
            )
        return choices[0] if choices else None

    def symbol(self, var: str, word: str, primes: str) -> str:
        return (default_symbol(var) if var in self.matches(word) else word.replace(".", "_")) + primes

    def read(self, token: Token, named: bool = False) -> tuple[str, str, str]:
        """The variable, its symbol, and what is left as a subscript: y_x gives Y, y and x."""
        word, primes = split(token)
        cuts = [len(word), *reversed([i for i, char in enumerate(word) if char == "_"][:20])]
        for cut in cuts:
            if var := self._node(token, word[:cut], named):
                rest = word[cut + 1 :]
                if rest == "bar" and word[0].isupper():
                    raise refusal(token, f"A bar on {var} may be a mean or a history. Write out what it stands for.")
                if _INDEX.fullmatch(rest) and (word[:cut] != var or not rest.isdigit()):
                    return var, f"{self.symbol(var, word[:cut], '')}_{rest}{primes}", ""
                if rest and token.endswith("'"):
                    raise refusal(token, f"It is not clear what is primed in {token}. Write y_{{x'}} or y'_x.")
                if rest.isdigit():
                    self._require_no_indexed_twin(token, var, rest)
                return var, self.symbol(var, word[:cut], primes), rest
        message = f"{word} is neither a node nor a value of one. {propose(word, self.nodes)}"
        if len(word) == 1 and all(len(node) > 1 for node in self.nodes):
            message += ' To use letters, start with a legend: Let A be "…", Y be "…" and L = ("…", "…").'
        raise Misplaced(token, message, UnknownWordError)

    def _require_no_indexed_twin(self, token: Token, var: str, value: str) -> None:
        """Y_1 - Y_0 is of two potential outcomes or of two nodes, and never of one of each."""
        for word in sorted(self.written):
            stem, _, index = word.rpartition("_")
            if stem == var and index.isdigit() and (nodes := self.matches(word)):
                raise refusal(
                    token,
                    f"{var}_{value} is no node, so {word} could be the node {nodes[0]} or a potential outcome too. "
                    f"Write a potential outcome as {var}({value}) or {var}({index}).",
                )

    def is_variable(self, word: str, var: str) -> bool:
        """Whether a word that is given as a value of `var` names a variable instead, as Z, Y_0 and m_x do."""
        stem, _, rest = word.rpartition("_")
        if word in self.nodes:
            return word != var or (word != word.lower() and len(self.matches(word)) == 1)
        if self.matches(word) or not self.matches(stem):
            return False
        return bool(self.matches(rest)) or (stem in self.nodes and stem != stem.lower() and rest.isdigit())
