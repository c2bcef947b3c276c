"""What an edge's attributes say about its ends and its time. Each is understood, known to be harmless, or refused."""

import re
from collections.abc import Collection, Hashable, Iterator, Mapping

from doalg.errors import DoalgError
from doalg.formats import vocabulary as known
from doalg.formats.sketch import Link, Sketch
from doalg.formats.vocabulary import ARROWS, KINDS, TRUTHS, Said, number_in, said_in
from doalg.graph.mixed import Doubt, Ends, Lag, Location, refusal

# A key that holds yes or no, and the ends for each.
_FLAGS: dict[str, dict[bool, Ends]] = {
    "bidirected": {True: "<->"},
    "bidirectional": {True: "<->"},
    "undirected": {True: "---"},
    "directed": {True: "-->", False: "---"},
}
_ONE_LAG = "Give a lag as one whole number of periods, as in lag=1, with an edge for each lag."
_LAG_LABEL = re.compile(r"lag ?[ =] ?([1-9][0-9]{0,8})")
_LINE_KEYS = ("style", "linestyle", "linetype", "lty")
_SAY_KIND = 'Give it type="->" for a cause or, for a hidden common cause, type="<->".'


def _asks_for_kind(words: frozenset[str]) -> bool:
    """As `edge`, `edge_type` and `type_id` do, and `edge_id` and `study_type` do not."""
    if rest := words - known.KIND_WORDS:
        return rest <= {"id", "name", "label", "code"} and bool(words - rest - {"edge", "link", "arc"})
    return bool(words)


class ReadEdge:
    """What the attributes of one link say. `ends` is None for an invisible edge, which only steers a layout."""

    def __init__(self, link: Link, first: str, second: str, explicit: bool) -> None:
        self.link, self.explicit = link, explicit
        self.subject = f"The edge between {first} and {second}"
        given = said_in(link.attributes, link.place)
        self.last = {said.key: said for said in given}
        self.attributes = [said for said in given if not self._is_dropped(said)]
        self.claims = [(said, ends) for said in self.attributes if (ends := self._claim(said))]
        # A chosen kind settles any doubt that the edge's looks raise.
        # Gephi calls every edge of a directed graph "Directed", so only a sign shows that someone chose the kind.
        self.typed = any(said.value in ARROWS and said.value != "directed" for said, _ in self.claims)
        lines = (self.last[key] for key in _LINE_KEYS if key in self.last)
        self.broken_line = next((said for said in lines if not known.SOLID_LINE.fullmatch(said.value)), None)
        self.looks = bool(self.broken_line), self.last["color"].value if "color" in self.last else ""
        self.ends: Ends | None = None
        self.lag: Lag | None = None
        if explicit or "style" not in self.last or "invis" not in self.last["style"].value:
            self.ends, self.lag = self._drawn(self._claimed()), self._lag()
            for said in self.attributes:
                if not self._claim(said):
                    self._require_harmless(said, self.ends)

    def _is_dropped(self, said: Said) -> bool:
        """Graph text has a sign for each kind of edge, so its labels and notes are only that."""
        only_note = self.explicit and said.words and said.words <= known.NOTE_WORDS
        return bool(only_note) or said.written.lower().startswith("note_")

    def refuse(self, said: Said, why: str) -> DoalgError:
        return refusal(said.place, f"{self.subject} has {said}{why}")

    def _claim(self, said: Said) -> Ends | None:
        """The ends that one attribute gives the edge, if it is about them."""
        if said.key in _FLAGS:
            if said.value not in TRUTHS:
                raise self.refuse(said, f", but {said.written} is yes or no.")
            return _FLAGS[said.key].get(TRUTHS[said.value])
        if _asks_for_kind(said.words):
            if said.value in KINDS:
                return KINDS[said.value]
            is_remark = self.explicit and said.value[0].isalpha() and "-" not in said.value[:2]
            if is_remark or said.value.startswith("http") or self._is_as_written(said):
                return None
            raise self.refuse(
                said,
                ", which is no kind that doalg knows. Write ->, <- or, for a hidden common cause, <->. "
                f"If it is only a remark, rename {said.written} to note_{said.written}.",
            )
        is_dashes = said.key in _LINE_KEYS and said.value == "--"
        return None if self._is_note(said) or is_dashes else ARROWS.get(said.value)

    def _is_as_written(self, said: Said) -> bool:
        """A `direction` may be an effect's sign or, beside bnlearn's `strength`, the share of graphs that agree."""
        share = number_in(said.value) if "strength" in self.last else None
        return said.key == "direction" and (said.value in ("-", "−") or 0.5 < (share or 0) <= 1)

    def _claimed(self) -> Ends:
        """A format's plain link is directed or undirected by default, so what departs from that decides."""
        written = self.link.ends
        others = [(said, ends) for said, ends in self.claims if ends != "-->"]
        if not others:
            directed = any(said.value not in known.INFLUENCES for said, _ in self.claims)
            return "-->" if written == "---" and directed else written
        ends = others[0][1] if written in ("-->", "---") else written
        for said, claimed in others:
            if claimed != ends:
                raise self.refuse(said, f", but it is also given as {ends}. Keep one, or write two edges.")
        return ends

    def _drawn(self, ends: Ends) -> Ends:
        """As in Graphviz, `arrowtail` and `arrowhead` give the shape at each end that has an arrow."""
        tail, head = self.last.get("arrowtail"), self.last.get("arrowhead")
        if tail and tail.value != "none" and ends == "-->" and not self.claims:
            raise self.refuse(tail, ", which Graphviz does not draw without dir. Add dir=both, back or forward.")
        left = self._shape(tail, "<") if tail and ends[0] == "<" else ends[0]
        right = self._shape(head, ">") if head and ends[2] == ">" else ends[2]
        drawn = ARROWS[f"{left}-{right}"]
        for said in (tail, head):
            if said and said.value in known.BARS and drawn == "<->":
                raise self.refuse(said, ", and a mark at its other end too. Give it one arrowhead, or two plain ones.")
        for said, claimed in self.claims:
            if said.key != "dir" and claimed not in ("-->", drawn):
                raise self.refuse(said, f", but it is drawn as {drawn}. Make the two agree.")
        return drawn

    def _shape(self, said: Said, arrow: str) -> str:
        if said.value == "none":
            return "-"
        if said.value in known.CIRCLES:
            return "o"
        if known.ARROWHEAD.fullmatch(said.value) or said.value in known.BARS:
            return arrow
        raise self.refuse(said, ", which may not mean an arrowhead. Draw a plain arrowhead there, or none.")

    def _lag(self) -> Lag | None:
        """One number is understood: under a key that says lag and no more, or in a label such as "lag 1"."""
        lags = [said for said in self.attributes if said.words & known.LAG_WORDS]
        lag = None
        for said in self.attributes:
            if not said.words & known.TIME_WORDS:
                if not (lags or lag) and said.key == "label" and (labelled := _LAG_LABEL.fullmatch(said.value)):
                    lag = Lag("lag", int(labelled[1]))
                elif not lags and known.LAG.search(said.value):
                    mend = "If there is none, give the edge a lag of 0."
                    raise self.refuse(said, f", which may mean a lag. {_ONE_LAG} {mend}")
            elif (steps := number_in(said.value)) and lags == [said] and said.key in ("lag", "timelag", "tau", "delay"):
                lag = Lag(said.written, steps)
            elif steps != 0 and TRUTHS.get(said.value) is not False:
                raise self.refuse(said, f". {_ONE_LAG} If it is no lag, rename {said.written} to note_{said.written}.")
        return lag

    def _require_harmless(self, said: Said, ends: Ends) -> None:
        if said.key in known.LOOKS or said.key in (*_FLAGS, "arrowhead", "arrowtail") or self._is_as_written(said):
            return
        if said.words & known.TIME_WORDS or (said.key in _LINE_KEYS and not known.OTHER_EDGE.search(said.value)):
            return
        if said.key in ("headport", "tailport"):
            if said.value not in known.COMPASS:
                raise self.refuse(
                    said, ", a part of a node. Make each variable a node of its own, and remove the port."
                )
        elif said.words & known.OBSERVED_KEYS or known.HIDING.search(said.key):
            if TRUTHS.get(said.value) is not (known.HIDING.search(said.key) is None):
                raise self.refuse(
                    said,
                    ", but only a node can be hidden. Remove it, and mark the node (latent=, or --latent), "
                    "or give the edge the type <-> for a hidden common cause.",
                )
        elif known.OTHER_EDGE.search(said.value) or self._key_in_doubt(said):
            remark = self._is_note(said) and not self._key_in_doubt(said)
            if ends != "<->" and not (remark and self.typed):
                mend = (
                    _SAY_KIND if remark else f"Remove {said.written}, and list each hidden common cause as an edge <->."
                )
                raise self.refuse(said, f", which leaves its kind or direction in doubt. {mend}")
        elif not (self._is_note(said) or known.OTHER_EDGE.search(said.key) or self._says_nothing(said)):
            raise self.refuse(
                said,
                ", which doalg does not know. It could give the edge's kind, its direction or a lag. "
                f"If it does not, remove {said.written} or rename it to note_{said.written:.40}.",
            )

    @staticmethod
    def _is_note(said: Said) -> bool:
        """Under a key that is a note only in part, as `n_cycles` is, a number may count anything."""
        wholly = said.words <= known.NOTE_WORDS | known.NOTE_QUALIFIERS
        return bool(said.words & known.NOTE_WORDS) and (wholly or number_in(said.value) is None)

    @staticmethod
    def _key_in_doubt(said: Said) -> bool:
        about_kind = said.words & known.END_WORDS and said.value not in known.INFLUENCES
        doubtful_key = known.OTHER_EDGE.search(said.key) and said.key not in known.NOTE_WORDS
        return bool(about_kind or doubtful_key) and TRUTHS.get(said.value) is not False

    def _says_nothing(self, said: Said) -> bool:
        """Whether the value of an unknown key can be neither a kind nor a lag."""
        if self.explicit:
            return True
        if (number := number_in(said.value)) is not None:
            return not number.is_integer() or (number == 0 and self.typed)
        if TRUTHS.get(said.value):
            return False
        return self.typed or said.value in known.INFLUENCES or said.value.startswith("http")


# An edge with the names of its two nodes, and its place.
_Named = tuple[str, str, ReadEdge, Location | None]


def read_edges(sketch: Sketch, names: Mapping[Hashable, str]) -> list[_Named]:
    """Most edges of a large graph have the same attributes but for their weights, so those are read once."""
    read: dict[Hashable, ReadEdge] = {}
    kinds: dict[tuple[str, str], Ends | None] = {}
    edges = []
    for link in sketch.links:
        a, b = names[link.first], names[link.second]
        key: Hashable = link.ends
        if link.attributes:
            key = (key, *[(str(k), str(v)) for k, v in link.attributes if not _is_weight(k, v)])
        if (edge := read.get(key)) is None:
            edge = read[key] = ReadEdge(link, a, b, sketch.explicit)
        if sketch.strict and kinds.setdefault((a, b), edge.ends) != edge.ends:
            raise refusal(
                link.place,
                f"The edge between {a} and {b} comes twice, of two kinds, and in a strict graph the two are one edge. "
                "Remove the word strict to keep both, or remove one of them.",
            )
        edges.append((a, b, edge, link.place))
    return edges


def _is_weight(key: object, value: object) -> bool:
    return key in ("weight", "Weight", "score", "Score", "beta", "penwidth") and number_in(str(value)) is not None


def edge_doubts(edges: list[_Named], hidden: Collection[str], explicit: bool) -> Iterator[Doubt]:
    """Between measured nodes a dashed arrow, or a second one that looks different, often stands for confounding."""
    if {edge.looks for _, _, edge, _ in edges} == {(False, "")}:
        return
    seen: dict[tuple[str, str], ReadEdge] = {}
    for a, b, edge, place in edges:
        if edge.ends == "---" and edge.broken_line and not (explicit or edge.typed):
            message = (
                f"The line between {a} and {b} has {edge.broken_line} and no arrowhead, which often means confounding. "
                "For a hidden common cause draw an arrowhead at each end, and for an unknown direction a solid line."
            )
            yield Doubt((), place, message)
        if edge.ends not in ("-->", "<--") or edge.typed or edge.lag or a in hidden or b in hidden:
            continue
        pair = (a, b) if edge.ends == "-->" else (b, a)
        twin = seen.setdefault(pair, edge)
        if edge.broken_line and not explicit:
            message = (
                f"The edge between {a} and {b} has {edge.broken_line}, which often means confounding or a hidden node. "
                f"{_SAY_KIND} If {pair[0]} is hidden, mark it latent (or pass latent=, or --latent)."
            )
            yield Doubt(pair, place, message)
        elif twin.looks != edge.looks:
            yield Doubt(pair, place, f"The edge between {a} and {b} comes twice, drawn in two ways. {_SAY_KIND}")
