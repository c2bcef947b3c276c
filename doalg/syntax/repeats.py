"""Product signs, histories and indices, written out period by period. The text is plain signs, and no longer LaTeX.

A legend says which nodes each letter has: Period t = 0, ⋯, 9 has A_t and L_t, as in A_9 = "Dose 9". Without one, the
letter L has the nodes L0, L1, ⋯ or L_0, L_1, ⋯.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from unicodedata import normalize

from doalg import limits
from doalg.errors import QueryError
from doalg.syntax.parser import in_quotes
from doalg.syntax.symbols import PLAIN_WORD, Symbols, split
from doalg.syntax.traced import Traced

_MOST_WRITTEN = 1_000_000
_WORD = r'(?:"[^"]*+"|[^\W_](?:\w|\.(?=\w))*+)'
_PERIOD = re.compile(
    r"\s*Period (?P<index>[a-z]) ?= ?(?P<first>[0-9]{1,9}), ?(?:⋯|\.\.\.) ?, ?(?P<last>[0-9]{1,9})"
    r"(?: ?\( ?named (?P<labels>[0-9, ]+)\))? ?has (?P<letters>(?:[A-Z]_\{?[a-z]\}?(?: ?,| and)? ?)+?)"
    r"(?:, ?as in (?P<examples>(?:[^.]|\.(?=\w))*+))?\.(?: ?(?:⋯ )?(?=[^ ]))?"
)
_EXAMPLE = re.compile(
    rf"([A-Z])_([0-9]{{1,9}}) ?= ?(?:({_WORD})|\( ?({_WORD}(?: ?, ?{_WORD})*+) ?\))(?: ?,? and | ?, ?| ?\Z)"
)
_BARS = re.compile(
    r"A bar marks a history, empty before it starts ?: ?"
    r"([A-Z])_bar_\{?([a-z])\}? ?= ?\(\1_([0-9]+), ?⋯ ?, ?\1_\{?\2\}?\)"
    r" and \1_bar ?= ?\(\1_\3, ?⋯ ?, ?\1_([0-9]{1,9})\)\. ?"
)
_INDEX = r"[0-9]{1,9}|[a-z]|\{ ?[a-z] ?(?:[-+] ?[0-9]{1,9} ?)?\}"
_MARK = rf"[A-Za-z](?=_)(?:_bar)?(?:_(?:{_INDEX}))?'*(?![^\W_]|_\w)"
_PARTS = re.compile(r"(.)(_bar)?(?:_\{? ?([a-z])? ?([-+])? ?([0-9]*) ?\}?)?('*)")
_EVENT = re.compile(
    rf"(?<![\w.])(?P<step>d)?(?P<mark>{_MARK})(?: ?= ?(?P<value>{_MARK}|-?[0-9.]+e[-+][0-9]+|-?{_WORD}'*))?"
)
_PRODUCT = re.compile(r"∏|Π(?= ?_ ?\{ ?[a-z] ?=)")
_LIMITS = re.compile(r" ?_ ?\{ ?([a-z]) ?= ?([0-9]{1,9}) ?\} ?\^ ?(?:\{ ?([0-9]{1,9}) ?\}|([0-9]))")
_FACTOR = re.compile(r"[ *]*(?:(?:Pr|P|p|f)\*? ?)?[(\[]")
_END = re.compile(r" ?(?:[-+)\]}=;]|d|,? ?(?:where|and|for)\b|\Z)")
_HOW = r"A product runs over periods, with numbers for its limits: \prod_{t=0}^{9} P(l_t | \bar{a}_{t-1})."
_LEGEND = 'A legend of periods looks like: Period t = 0, …, 9 has A_t and L_t, as in A_9 = "Dose 9".'
_NOTHING = "\1"


class Repeats:
    """In the text, a name in quotes is a token. `token` makes one of such a name, and `spelling` gives it back."""

    def __init__(self, nodes: Sequence[str], token: Callable[[str], str], spelling: Callable[[str], str]) -> None:
        self._symbols, self._token, self._spelling = Symbols(nodes), token, spelling
        self._series: dict[str, dict[int, list[str]]] = {}
        self._written = 0

    def written_out(self, draft: Traced) -> Traced:
        original = draft
        draft = draft.sub(r"[^\x00-\x7f]\u0304?|.\u0304", _barred)
        if re.match(r"\s*Period [a-z] ?=", draft.text):
            draft = self._without_legend(draft)
        else:
            self._series = self._numbered()
            bars = re.findall(r"([A-Za-z])_bar", draft.text)
            if not (_PRODUCT.search(draft.text) or any(letter.upper() in self._series for letter in bars)):
                return original
        draft.forbid(_NOTHING, "This character has no meaning in a formula.")
        draft = draft.sub(rf"Σ ?_ ?({_MARK})", r"Σ_{\1}")
        edits: list[tuple[int, int, str]] = []
        done = 0
        while sign := _PRODUCT.search(draft.text, done):
            edits += self._edits(draft, done, sign.start(), {})
            done, text = self._product(draft, sign)
            edits.append((sign.start(), done, text))
        draft = draft.edited([*edits, *self._edits(draft, done, len(draft.text), {})])
        for pattern in f"{_NOTHING} ?, ?", f", ?{_NOTHING}", rf"do ?\( ?{_NOTHING} ?\) ?,?", rf"\| ?{_NOTHING}":
            draft = draft.sub(pattern, "")
        draft.forbid(_NOTHING, "This history is empty, so nothing is left of its list.")
        return draft.sub(r"[,|] *(?=[)\]])", "") if "do" in draft.text else draft

    def _numbered(self) -> dict[str, dict[int, list[str]]]:
        found: dict[str, dict[int, list[str]]] = {}
        for node in self._symbols.nodes:
            name = re.fullmatch(r"([A-Z])_?(0|[1-9][0-9]{0,8})", re.sub(r"(?<=^.)\[([0-9]+)\]$", r"\1", node))
            if name and not self._symbols.matches(name[1]):
                found.setdefault(name[1], {}).setdefault(int(name[2]), []).append(node)
        return {
            letter: dict(sorted(own.items()))
            for letter, own in found.items()
            if sum(map(len, own.values())) == len(own) == max(own) - min(own) + 1
        }

    def _without_legend(self, draft: Traced) -> Traced:
        done = 0
        while sentence := _PERIOD.match(draft.text, done):
            self._define(draft, sentence)
            done = sentence.end()
        if bars := _BARS.match(draft.text, done):
            periods = list(self._series.get(bars[1], ()))
            if periods[:1] + periods[-1:] != [int(bars[3][:10]), int(bars[4])]:
                raise draft.refusal(done, f"These are not the periods that the legend gives {bars[1]}.", QueryError)
            done = bars.end()
        if re.match(r"\s*(?:Period [a-z] ?=|A bar )", draft.text[done:]):
            raise draft.refusal(done, f"doalg cannot read on from here. {_LEGEND}")
        return draft.edited([(0, done, "")])

    def _first_of(self, letter: str, label: str) -> str:
        bracketed = f"{letter}[{label}]"
        return self._token(f'"{bracketed}"') if bracketed in self._symbols.nodes else letter + label

    def _define(self, draft: Traced, sentence: re.Match[str]) -> None:
        periods = range(int(sentence["first"]), int(sentence["last"]) + 1)
        if not 0 < len(periods) <= len(self._symbols.nodes):
            raise draft.refusal(sentence.start("first"), "The graph does not have these periods.", QueryError)
        written = re.findall("[0-9]+", sentence["labels"]) if sentence["labels"] else list(map(str, periods))
        if len(set(written)) != len(periods) or len(written) != len(periods):
            raise draft.refusal(sentence.start("labels"), f"The {len(periods)} periods need a name each.", QueryError)
        labels = dict(zip(periods, written, strict=True))
        letters = re.findall("[A-Z]", sentence["letters"])
        examples = {letter: (periods[0], [self._first_of(letter, written[0])]) for letter in letters}
        done, end = sentence.span("examples")
        while done < end:
            found = _EXAMPLE.match(draft.text, done, end)
            if not found or found[1] not in letters or int(found[2]) not in periods:
                raise draft.refusal(done, f"doalg cannot read on from here. {_LEGEND}")
            examples[found[1]] = int(found[2]), re.findall(_WORD, found[3] or found[4])
            done = found.end()
        for letter, (period, words) in examples.items():
            if letter in self._series:
                raise draft.refusal(sentence.start("letters"), f"{letter} is defined twice. Keep one.", QueryError)
            columns = []
            for name in (split(self._spelling(word))[0] for word in words):
                if len(choices := list(self._like(name, labels[period], written))) != 1:
                    problem = "in more than one way" if choices else "for each of these periods"
                    message = f"The graph {'has' if choices else 'lacks'} a node like {name} {problem}."
                    raise draft.refusal(sentence.start("letters"), message, QueryError)
                columns += choices
            self._series[letter] = dict(zip(periods, map(list, zip(*columns, strict=True)), strict=True))

    def _like(self, name: str, label: str, labels: Sequence[str]) -> Iterator[list[str]]:
        """The ways to find a node for each of `labels`, where `name` has `label`."""
        nodes = self._symbols.nodes
        for node in [name] if name in nodes else self._symbols.matches(name):
            for found in re.finditer(f"(?<![0-9]){label}(?![0-9])", node):
                if nodes.issuperset(own := [node[: found.start()] + each + node[found.end() :] for each in labels]):
                    yield own

    def _product(self, draft: Traced, sign: re.Match[str]) -> tuple[int, str]:
        """Where a product ends, and its factors in brackets."""
        text = draft.text
        if not (bounds := _LIMITS.match(text, sign.end())):
            raise draft.refusal(sign.start(), _HOW)
        index, periods = bounds[1], range(int(bounds[2]), int(bounds[3] or bounds[4]) + 1)
        start = end = bounds.end()
        while factor := _FACTOR.match(text, end):
            close = _closed(draft, factor.end())
            if not re.search(rf"_\{{? ?{index}\b", text[end:close]):
                break
            end = close
        if end == start or not periods or _PRODUCT.search(text, start, end):
            raise draft.refusal(sign.start(), _HOW)
        if not _END.match(text, end):
            raise draft.refusal(end, "It is not clear if this is under the product sign. Put it before the sign.")
        start += len(text[start:end]) - len(text[start:end].lstrip(" *"))
        factors = []
        for period in periods:
            edits = list(self._edits(draft, start, end, {index: period}))
            if not edits:
                raise draft.refusal(sign.start(), _HOW)
            ends = [start, *(last for _, last, _ in edits)]
            factors.append("".join(text[done:first] + new for done, (first, _, new) in zip(ends, edits, strict=False)))
            factors.append(text[ends[-1] : end] + " ")
            self._count(end - start)
        return end, f"({''.join(factors)})"

    def _count(self, characters: int) -> None:
        self._written += characters
        limits.require(self._written, _MOST_WRITTEN, "characters in a draft with its periods written out")

    def _edits(self, draft: Traced, start: int, end: int, index: dict[str, int]) -> Iterator[tuple[int, int, str]]:
        while found := _EVENT.search(draft.text, start, end):
            start = found.end("mark")
            if (names := self._names(draft, found, "mark", index)) is None:
                continue
            if len(names) != 1 and draft.text.startswith(("(", "_{", "^"), start):
                message = "A history with a subscript of its own is not read. Write its variables out, or use do()."
                raise draft.refusal(found.start(), message)
            if found["value"] and len(names) != 1:
                values = self._names(draft, found, "value", index)
                values = [found["value"].removesuffix("_bar")] * len(names) if values is None else values
                if len(values) != len(names):
                    raise draft.refusal(found.start("value"), "These values are for other periods.", QueryError)
                names, start = [f"{name}={value}" for name, value in zip(names, values, strict=True)], found.end()
            text = " ".join(f"d{name}" for name in names) if found["step"] else ", ".join(names)
            self._count(len(text))
            yield found.start(), start, text or _NOTHING

    def _names(self, draft: Traced, found: re.Match[str], group: str, index: dict[str, int]) -> list[str] | None:
        """The variables or the values that a letter with a bar or an index stands for. None if it is something else."""
        if not (parts := _PARTS.fullmatch(found[group])) or not (series := self._series.get(parts[1].upper())):
            return None
        letter, bar, running, sign, number, primes = parts.groups("")
        if not (bar or running or number) or (running not in (*index, "") and not bar):
            return None
        if running and running not in index:
            raise draft.refusal(found.start(group), f"No product sign gives {running} its values.", QueryError)
        first, last = next(iter(series)), next(reversed(series))
        period = index.get(running, 0) + int(f"{sign}{number or 0}") if running or number else last
        if period > last or (period < first and not bar):
            if not (bar or running) and self._symbols.matches(found[group].rstrip("'")):
                return None
            message = f"{letter.upper()} has the periods {first} to {last}, but this needs period {period}."
            raise draft.refusal(found.start(group), message, QueryError, len(found[group]))
        nodes = (node for each in range(first if bar else period, period + 1) for node in series[each])
        return [self._word(node, letter.islower()) + primes for node in nodes]

    def _word(self, node: str, is_value: bool) -> str:
        word = node.lower() if is_value and len(self._symbols.matches(node)) == 1 else node
        return word if PLAIN_WORD.fullmatch(node) else self._token(in_quotes(word))


def _barred(found: re.Match[str]) -> str:
    letter, *marks = list(normalize("NFD", found[0]))
    return f"{letter}_bar" if marks == ["\u0304"] and letter.isascii() else found[0]


def _closed(draft: Traced, start: int) -> int:
    """The end of the bracket that opens just before `start`."""
    depth = 1
    for found in re.compile(r"([(\[])|[)\]]").finditer(draft.text, start):
        if not (depth := depth + (1 if found[1] else -1)):
            return found.end()
    raise draft.refusal(start - 1, "This bracket is never closed.")
