"""What an edge's attributes say about its ends and its time. Each is understood, known to be harmless, or refused."""

import re
from collections.abc import Collection, Hashable, Iterator, Mapping

from doalg.errors import DoalgError
from doalg.formats import vocabulary as known
from doalg.formats.sketch import Link, Sketch
from doalg.formats.vocabulary import ARROWS, KINDS, TRUTHS, Attribute, attributes_in, number_in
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
        given = attributes_in(link.attributes, link.place)
        self.last = {attr.key: attr for attr in given}
        self.attributes = [attr for attr in given if not self._is_dropped(attr)]
        self.claims = [(attr, ends) for attr in self.attributes if (ends := self._claim(attr))]
        # A chosen kind settles any doubt that the edge's looks raise.
        # Gephi calls every edge of a directed graph "Directed", so only a sign shows that someone chose the kind.
        self.typed = any(attr.value in ARROWS and attr.value != "directed" for attr, _ in self.claims)
        lines = (self.last[key] for key in _LINE_KEYS if key in self.last)
        self.broken_line = next((attr for attr in lines if not known.SOLID_LINE.fullmatch(attr.value)), None)
        self.looks = bool(self.broken_line), self.last["color"].value if "color" in self.last else ""
        self.ends: Ends | None = None
        self.lag: Lag | None = None
        if explicit or "style" not in self.last or "invis" not in self.last["style"].value:
            self.ends, self.lag = self._drawn(self._claimed()), self._lag()
            for attr in self.attributes:
                if not self._claim(attr):
                    self._require_harmless(attr, self.ends)

    def _is_dropped(self, attr: Attribute) -> bool:
        """Graph text has a sign for each kind of edge, so its labels and notes are only that."""
        only_note = self.explicit and attr.words and attr.words <= known.NOTE_WORDS
        return bool(only_note) or attr.written.lower().startswith("note_")

    def refuse(self, attr: Attribute, why: str) -> DoalgError:
        return refusal(attr.place, f"{self.subject} has {attr}{why}")

    def _claim(self, attr: Attribute) -> Ends | None:
        """The ends that one attribute gives the edge, if it is about them."""
        if attr.key in _FLAGS:
            if attr.value not in TRUTHS:
                raise self.refuse(attr, f", but {attr.written} is yes or no.")
            return _FLAGS[attr.key].get(TRUTHS[attr.value])
        if _asks_for_kind(attr.words):
            if attr.value in KINDS:
                return KINDS[attr.value]
            is_remark = self.explicit and attr.value[0].isalpha() and "-" not in attr.value[:2]
            if is_remark or attr.value.startswith("http") or self._is_as_written(attr):
                return None
            raise self.refuse(
                attr,
                ", which is no kind that doalg knows. Write ->, <- or, for a hidden common cause, <->. "
                f"If it is only a remark, rename {attr.written} to note_{attr.written}.",
            )
        is_dashes = attr.key in _LINE_KEYS and attr.value == "--"
        return None if self._is_note(attr) or is_dashes else ARROWS.get(attr.value)

    def _is_as_written(self, attr: Attribute) -> bool:
        """A `direction` may be an effect's sign or, beside bnlearn's `strength`, the share of graphs that agree."""
        share = number_in(attr.value) if "strength" in self.last else None
        return attr.key == "direction" and (attr.value in ("-", "−") or 0.5 < (share or 0) <= 1)

    def _claimed(self) -> Ends:
        """A format's plain link is directed or undirected by default, so what departs from that decides."""
        written = self.link.ends
        others = [(attr, ends) for attr, ends in self.claims if ends != "-->"]
        if not others:
            directed = any(attr.value not in known.INFLUENCES for attr, _ in self.claims)
            return "-->" if written == "---" and directed else written
        ends = others[0][1] if written in ("-->", "---") else written
        for attr, claimed in others:
            if claimed != ends:
                raise self.refuse(attr, f", but it is also given as {ends}. Keep one, or write two edges.")
        return ends

    def _drawn(self, ends: Ends) -> Ends:
        """As in Graphviz, `arrowtail` and `arrowhead` give the shape at each end that has an arrow."""
        tail, head = self.last.get("arrowtail"), self.last.get("arrowhead")
        if tail and tail.value != "none" and ends == "-->" and not self.claims:
            raise self.refuse(tail, ", which Graphviz does not draw without dir. Add dir=both, back or forward.")
        left = self._shape(tail, "<") if tail and ends[0] == "<" else ends[0]
        right = self._shape(head, ">") if head and ends[2] == ">" else ends[2]
        drawn = ARROWS[f"{left}-{right}"]
        for attr in (tail, head):
            if attr and attr.value in known.BARS and drawn == "<->":
                raise self.refuse(attr, ", and a mark at its other end too. Give it one arrowhead, or two plain ones.")
        for attr, claimed in self.claims:
            if attr.key != "dir" and claimed not in ("-->", drawn):
                raise self.refuse(attr, f", but it is drawn as {drawn}. Make the two agree.")
        return drawn

    def _shape(self, attr: Attribute, arrow: str) -> str:
        if attr.value == "none":
            return "-"
        if attr.value in known.CIRCLES:
            return "o"
        if known.ARROWHEAD.fullmatch(attr.value) or attr.value in known.BARS:
            return arrow
        raise self.refuse(attr, ", which may not mean an arrowhead. Draw a plain arrowhead there, or none.")

    def _lag(self) -> Lag | None:
        """One number is understood: under a key that says lag and no more, or in a label such as "lag 1"."""
        lags = [attr for attr in self.attributes if attr.words & known.LAG_WORDS]
        lag = None
        for attr in self.attributes:
            if not attr.words & known.TIME_WORDS:
                if not (lags or lag) and attr.key == "label" and (labelled := _LAG_LABEL.fullmatch(attr.value)):
                    lag = Lag("lag", int(labelled[1]))
                elif not lags and known.LAG.search(attr.value):
                    mend = "If there is none, give the edge a lag of 0."
                    raise self.refuse(attr, f", which may mean a lag. {_ONE_LAG} {mend}")
            elif (steps := number_in(attr.value)) and lags == [attr] and attr.key in ("lag", "timelag", "tau", "delay"):
                lag = Lag(attr.written, steps)
            elif steps != 0 and TRUTHS.get(attr.value) is not False:
                raise self.refuse(attr, f". {_ONE_LAG} If it is no lag, rename {attr.written} to note_{attr.written}.")
        return lag

    def _require_harmless(self, attr: Attribute, ends: Ends) -> None:
        if attr.key in known.LOOKS or attr.key in (*_FLAGS, "arrowhead", "arrowtail") or self._is_as_written(attr):
            return
        if attr.words & known.TIME_WORDS or (attr.key in _LINE_KEYS and not known.OTHER_EDGE.search(attr.value)):
            return
        if attr.key in ("headport", "tailport"):
            if attr.value not in known.COMPASS:
                raise self.refuse(
                    attr, ", a part of a node. Make each variable a node of its own, and remove the port."
                )
        elif attr.words & known.OBSERVED_KEYS or known.HIDING.search(attr.key):
            if TRUTHS.get(attr.value) is not (known.HIDING.search(attr.key) is None):
                raise self.refuse(
                    attr,
                    ", but only a node can be hidden. Remove it, and mark the node (latent=, or --latent), "
                    "or give the edge the type <-> for a hidden common cause.",
                )
        elif known.OTHER_EDGE.search(attr.value) or self._key_in_doubt(attr):
            remark = self._is_note(attr) and not self._key_in_doubt(attr)
            if ends != "<->" and not (remark and self.typed):
                mend = (
                    _SAY_KIND if remark else f"Remove {attr.written}, and list each hidden common cause as an edge <->."
                )
                raise self.refuse(attr, f", which leaves its kind or direction in doubt. {mend}")
        elif not (self._is_note(attr) or known.OTHER_EDGE.search(attr.key) or self._says_nothing(attr)):
            raise self.refuse(
                attr,
                ", which doalg does not know. It could give the edge's kind, its direction or a lag. "
                f"If it does not, remove {attr.written} or rename it to note_{attr.written:.40}.",
            )

    @staticmethod
    def _is_note(attr: Attribute) -> bool:
        """Under a key that is a note only in part, as `n_cycles` is, a number may count anything."""
        wholly = attr.words <= known.NOTE_WORDS | known.NOTE_QUALIFIERS
        return bool(attr.words & known.NOTE_WORDS) and (wholly or number_in(attr.value) is None)

    @staticmethod
    def _key_in_doubt(attr: Attribute) -> bool:
        about_kind = attr.words & known.END_WORDS and attr.value not in known.INFLUENCES
        doubtful_key = known.OTHER_EDGE.search(attr.key) and attr.key not in known.NOTE_WORDS
        return bool(about_kind or doubtful_key) and TRUTHS.get(attr.value) is not False

    def _says_nothing(self, attr: Attribute) -> bool:
        """Whether the value of an unknown key can be neither a kind nor a lag."""
        if self.explicit:
            return True
        if (number := number_in(attr.value)) is not None:
            return not number.is_integer() or (number == 0 and self.typed)
        if TRUTHS.get(attr.value):
            return False
        return self.typed or attr.value in known.INFLUENCES or attr.value.startswith("http")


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
