"""What a node's attributes say about its marks, above all whether it is hidden, and about its position."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches

from doalg.errors import GraphError, listed
from doalg.formats import vocabulary as known
from doalg.formats.sketch import Remark, refusal
from doalg.formats.vocabulary import MARK_KEYS, OBSERVED_KEYS, TRUTHS, UNROLL, Said, said_in
from doalg.syntax.graphs import position_of

_ROUND = ("circle", "ellipse", "oval", "doublecircle")
_BOXES = ("box", "rect", "rectangle", "roundrectangle", "plaintext", "plain", "none")
_GREY = re.compile(r"gr[ae]y|silver|^#([6-9a-e][0-9a-f])\1\1$")
_COLOUR_KEYS = ("color", "fillcolor", "fontcolor", "fill", "outline")
_SETTLE = 'If it is hidden, mark it latent (or pass latent=, or --latent). If it is measured, add observed="yes".'


class ReadNode:
    """`hidden` is None until an attribute or a customary drawing decides it."""

    def __init__(self, name: str, identifier: str, remarks: list[Remark]) -> None:
        self.name, self.identifier = name, identifier
        self.attributes = [said for remark in remarks for said in said_in(*remark)]
        self.last = {said.key: said for said in self.attributes}
        self.position = _position({key: value for remark in remarks for key, value in remark.attributes})
        self.marks: set[str] = set()
        self.hidden: bool | None = None
        for said in self.attributes:
            for mark, is_set in self._marks(said):
                if mark == "latent":
                    self.hidden = self.hidden or is_set
                elif is_set:
                    self.marks.add(mark)
        # To take a hidden node for a measured one would give wrong answers, so the customary drawings of one count.
        if self.hidden is None and any(map(_draws_hidden, self.attributes)):
            self.hidden = True

    def value(self, key: str) -> str:
        return self.last[key].value if key in self.last else ""

    def refuse(self, said: Said, why: str) -> GraphError:
        return refusal(said.place, f"The node {self.name} has {said}{why}")

    def _marks(self, said: Said) -> Iterator[tuple[str, bool]]:
        if said.key in MARK_KEYS or said.key in OBSERVED_KEYS:
            if said.value not in TRUTHS:
                raise refusal(
                    said.place,
                    f"For the node {self.name}, {said.written} is yes or no, but here it is {said.value!r:.40}. "
                    "If it holds other data, rename it.",
                )
            yield MARK_KEYS.get(said.key, "latent"), TRUTHS[said.value] != (said.key in OBSERVED_KEYS)
        elif said.key == "roles" or _is_role(said):
            yield from ((MARK_KEYS[role], True) for role in said.value.split(",") if role in MARK_KEYS)
        elif said.words & known.LAG_WORDS and TRUTHS.get(said.value) is not False:
            raise self.refuse(said, f". {UNROLL} If this node is one of those, rename {said.written} to time.")


def _is_role(said: Said) -> bool:
    return bool(said.words - {"node", "variable", "var"}) and said.words <= known.ROLE_WORDS


def _draws_hidden(said: Said) -> bool:
    if said.key == "style":
        return bool(known.BROKEN_LINE.search(said.value))
    if said.key == "label":
        return bool(known.HIDDEN_LABEL.search(said.value))
    return said.key == "shape" and said.value == "point"


def _position(attributes: Mapping[object, object]) -> tuple[float, float] | None:
    """Here y grows upwards, and in a diagram downwards, as it does under `graphics` and in yEd."""
    if attributes.keys().isdisjoint(("graphics", "pos", "x")):
        return None
    if isinstance(graphics := attributes.get("graphics"), tuple):
        return position_of(",".join(map(str, graphics)))
    place = attributes.get("pos", (attributes.get("x"), attributes.get("y")))
    text = ",".join(map(str, place)) if isinstance(place, Iterable) and not isinstance(place, str) else str(place)
    found = position_of(text.strip('"!'))
    return found and (found[0], found[1] if "shape_type" in attributes else 0 - found[1])


def require_no_doubt(nodes: Collection[ReadNode], count: int, explicit: bool) -> None:
    """Refuse what may mean that a node is hidden, unless something else decides that.

    `nodes` are those with attributes, of `count` in all. What every node shares sets none apart.
    """
    uses = Counter(pair for node in nodes for pair in {(said.key, said.value) for said in node.attributes})
    data_keys = {key for key, value in uses if value not in TRUTHS}
    for node in nodes:
        if node.hidden is None:
            for said in node.attributes:
                _require_no_slip(node, said)
                shared = uses[said.key, said.value] == count
                if _speaks_of_hiding(node, said, explicit):
                    raise node.refuse(said, f", which may mean that it is hidden. {_SETTLE}")
                if not shared and _is_unknown_class(said, data_keys, explicit):
                    rename = f"If {said.written} has no bearing on that, rename it to note_{said.written:.40}."
                    raise node.refuse(said, f", which may mean that it is hidden. {_SETTLE} {rename}")
    if not explicit:
        _require_plain_looks(nodes, count, uses)


def _require_no_slip(node: ReadNode, said: Said) -> None:
    could_be_mark = said.key not in MARK_KEYS and said.value.isalpha() and said.value in TRUTHS
    if could_be_mark and (meant := get_close_matches(said.key, [*MARK_KEYS, "observed"], 1, 0.8)):
        raise node.refuse(said, f", but {said.written} is not a mark. Did you mean {meant[0]}?")


def _speaks_of_hiding(node: ReadNode, said: Said, explicit: bool) -> bool:
    if known.HIDING.search(said.key) or (said.key in known.ABSENCES and said.value.isalpha()):
        return TRUTHS.get(said.value) is not False
    if said.words & known.PRESENCE_WORDS and said.value in TRUTHS:
        return not TRUTHS[said.value]
    # An id is only a name, as in "Latent TB". So is a label in graph text, which has a mark for hidden nodes.
    if said.text == node.identifier or (explicit and said.words & known.NOTE_WORDS):
        return False
    return said.value in known.ABSENCES or bool(known.HIDING.search(said.value))


def _is_unknown_class(said: Said, data_keys: Collection[str], explicit: bool) -> bool:
    """Whether it sorts nodes into classes that doalg does not know. Other attributes are data about a variable."""
    if explicit or said.key in MARK_KEYS or said.key in known.LOOKS:
        return False
    if _is_role(said):
        return not (said.value in known.PLAIN_ROLES or said.value in MARK_KEYS or said.value in known.KINDS)
    return said.key not in data_keys and not said.words & (known.NOTE_WORDS | known.TIME_WORDS | OBSERVED_KEYS)


def _require_plain_looks(nodes: Collection[ReadNode], count: int, uses: Counter[tuple[str, str]]) -> None:
    """causal-learn draws a hidden node square, path diagrams draw it round, and others grey or not at all."""
    open_nodes = [node for node in nodes if node.hidden is None and not node.marks]
    # Where a file says which nodes are hidden, it has no need to say so by a round shape or a colour.
    silent = all(node.hidden is None for node in nodes)
    for node in open_nodes:
        for said in node.attributes:
            if uses[said.key, said.value] < count and (_is_rare_look(said) or (silent and _is_common_look(said))):
                alike = listed(other.name for other in open_nodes if other.value(said.key) == said.value)
                raise node.refuse(said, f". That sets {alike} apart, as some tools do a hidden node. {_SETTLE}")


def _is_rare_look(said: Said) -> bool:
    if said.key == "clusterstyle":
        return bool(known.BROKEN_LINE.search(said.value))
    return (said.key, said.value) == ("shape", "square") or (said.key == "style" and "invis" in said.value)


def _is_common_look(said: Said) -> bool:
    if said.key in ("shape", "shapetype"):
        return said.value in _ROUND
    return said.key in _COLOUR_KEYS and bool(_GREY.search(said.value))


def require_no_hint(nodes: Mapping[str, ReadNode], names: Collection[str], declared: Collection[object]) -> None:
    """Where a file says of no node whether it is hidden, a name may say so, or a lack of the others' shape."""
    if any(node.hidden is not None for node in nodes.values()):
        return
    for name in names:
        if name not in declared and known.HIDDEN_LABEL.search(name.lower()):
            raise GraphError(f"The name {name} suggests a hidden node, but no node is marked as one. {_SETTLE}")
    # A node without a shape is drawn round, and in a path diagram that is what a hidden node is among boxes.
    boxes = [node for node in nodes.values() if node.value("shape") in _BOXES and not node.marks]
    for name in names if 2 * len(boxes) > len(names) else ():
        if name not in nodes or not (nodes[name].value("shape") or nodes[name].marks):
            place = boxes[0].last["shape"].place
            raise refusal(place, f"Most nodes are boxes, and {name} is round, as a hidden node often is. {_SETTLE}")
