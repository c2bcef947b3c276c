"""What a node's attributes say about its marks, above all whether it is hidden, and about its position."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches

from doalg.errors import listed
from doalg.formats import vocabulary as known
from doalg.formats.sketch import Sketch
from doalg.formats.vocabulary import MARK_KEYS, OBSERVED_KEYS, TRUTHS, Attribute
from doalg.graph.mixed import LAG_EDGES, Doubt, Location, refusal
from doalg.syntax.graphs import position_of

_ROUND = ("circle", "ellipse", "oval", "doublecircle")
_BOXES = ("box", "rect", "rectangle", "roundrectangle", "plaintext", "plain", "none")
_GREY = re.compile(r"gr[ae]y|silver|^#([6-9a-e][0-9a-f])\1\1$")
_COLOUR_KEYS = ("color", "fillcolor", "fontcolor", "fill", "outline")
_SETTLE = 'If it is hidden, mark it latent (or pass latent=, or --latent). If it is measured, add observed="yes".'


class ReadNode:
    """`hidden` is None until an attribute or a customary drawing decides it."""

    def __init__(self, name: str, identifier: str, attributes: list[Attribute], place: Location | None) -> None:
        self.name, self.identifier, self.attributes, self.place = name, identifier, attributes, place
        self.last = {attr.key: attr for attr in attributes} if attributes else {}
        self.position = _position({attr.written: attr.text for attr in attributes}) if attributes else None
        self.marks: set[str] = set()
        self.hidden: bool | None = None
        for attr in self.attributes:
            for mark, is_set in self._marks(attr):
                if mark == "latent":
                    self.hidden = self.hidden or is_set
                elif is_set:
                    self.marks.add(mark)
        # To take a hidden node for a measured one would give wrong answers, so the customary drawings of one count.
        if self.hidden is None and attributes and any(map(_draws_hidden, self.attributes)):
            self.hidden = True

    def value(self, key: str) -> str:
        return self.last[key].value if key in self.last else ""

    def _marks(self, attr: Attribute) -> Iterator[tuple[str, bool]]:
        if attr.key in MARK_KEYS or attr.key in OBSERVED_KEYS:
            if attr.value not in TRUTHS:
                raise refusal(
                    attr.place,
                    f"For the node {self.name}, {attr.written} is yes or no, but here it is {attr.value!r:.40}. "
                    "If it holds other data, rename it.",
                )
            yield MARK_KEYS.get(attr.key, "latent"), TRUTHS[attr.value] != (attr.key in OBSERVED_KEYS)
        elif attr.key == "roles" or _is_role(attr):
            yield from ((MARK_KEYS[role], True) for role in attr.value.split(",") if role in MARK_KEYS)
        elif attr.words & known.LAG_WORDS and TRUTHS.get(attr.value) is not False:
            mend = f"If this node is one of those, rename {attr.written} to time."
            raise refusal(attr.place, f"The node {self.name} has {attr}. {LAG_EDGES} {mend}")


def _is_role(attr: Attribute) -> bool:
    return bool(attr.words - {"node", "variable", "var"}) and attr.words <= known.ROLE_WORDS


def _draws_hidden(attr: Attribute) -> bool:
    if attr.key == "style":
        return bool(known.BROKEN_LINE.search(attr.value))
    if attr.key == "label":
        return bool(known.HIDDEN_LABEL.search(attr.value))
    return attr.key == "shape" and attr.value == "point"


def _position(texts: dict[str, str]) -> tuple[float, float] | None:
    """Here y grows upwards, and in a diagram downwards, as it does under `graphics` and in yEd."""
    if "graphics" in texts:
        return position_of(texts["graphics"])
    found = position_of(texts.get("pos", f"{texts.get('x')},{texts.get('y')}").rstrip("!"))
    return found and (found[0], found[1] if "shape_type" in texts else 0 - found[1])


def node_doubts(nodes: Collection[ReadNode], sketch: Sketch) -> Iterator[Doubt]:
    """What may mean that a node is hidden, where nothing decides that. What every node shares sets none apart."""
    users: dict[tuple[str, str], dict[str, None]] = {}
    for node in nodes:
        for attr in node.attributes:
            users.setdefault((attr.key, attr.value), {})[node.name] = None
    data_keys = {key for key, value in users if value not in TRUTHS}
    # Where any node is said to be hidden or measured, a file has no need to say so by a name or by common looks.
    silent = not sketch.explicit and all(node.hidden is None for node in nodes)
    everyone = {node.name for node in nodes}
    for node in nodes:
        for attr in node.attributes if node.hidden is None else ():
            alike = users[attr.key, attr.value]
            apart = not sketch.explicit and len(alike) < len(nodes)
            settlers: Collection[str] = [node.name]
            if meant := _meant_mark(attr):
                why = f", but {attr.written} is not a mark. Did you mean {meant[0]}?"
            elif _speaks_of_hiding(node, attr, sketch.explicit):
                why = f", which may mean that it is hidden. {_SETTLE}"
            elif apart and _is_unknown_class(attr, data_keys):
                rename = f"If {attr.written} has no bearing on that, rename it to note_{attr.written:.40}."
                why = f", which may mean that it is hidden. {_SETTLE} {rename}"
            elif apart and not node.marks and (_is_rare_look(attr) or (silent and _is_common_look(attr))):
                others = listed(alike) if len(alike) < 100 else f"{len(alike)} nodes"
                why = f". That sets {others} apart, as some tools do a hidden node. {_SETTLE}"
                settlers = settlers if _is_rare_look(attr) else everyone
            else:
                continue
            yield Doubt(settlers, attr.place, f"The node {node.name} has {attr}{why}")
    # A node without a shape is drawn round, and in a path diagram that is what a hidden node is among boxes.
    among_boxes = 2 * sum(node.value("shape") in _BOXES and not node.marks for node in nodes if node.last) > len(nodes)
    for node in nodes if silent else ():
        if node.name not in sketch.declared and known.HIDDEN_LABEL.search(node.name.lower()):
            hint = f"The name {node.name} suggests a hidden node, but no node is marked as one."
            yield Doubt(everyone, node.place, f"{hint} {_SETTLE}")
        elif among_boxes and not (node.value("shape") or node.marks):
            hint = f"Most nodes are boxes, and {node.name} is round, as a hidden node often is."
            yield Doubt(everyone, node.place, f"{hint} {_SETTLE}")


def _meant_mark(attr: Attribute) -> list[str]:
    could_be_mark = attr.key not in MARK_KEYS and attr.value.isalpha() and attr.value in TRUTHS
    return get_close_matches(attr.key, [*MARK_KEYS, "observed"], 1, 0.8) if could_be_mark else []


def _speaks_of_hiding(node: ReadNode, attr: Attribute, explicit: bool) -> bool:
    if known.HIDING.search(attr.key) or (attr.key in known.ABSENCES and attr.value.isalpha()):
        return TRUTHS.get(attr.value) is not False
    if attr.words & known.PRESENCE_WORDS and attr.value in TRUTHS:
        return not TRUTHS[attr.value]
    # An id is only a name, as in "Latent TB". So is a label in graph text, which has a mark for hidden nodes.
    if attr.text == node.identifier or (explicit and attr.words & known.NOTE_WORDS):
        return False
    return attr.value in known.ABSENCES or bool(known.HIDING.search(attr.value))


def _is_unknown_class(attr: Attribute, data_keys: Collection[str]) -> bool:
    """Whether it sorts nodes into classes that doalg does not know. Other attributes are data about a variable."""
    if attr.key in MARK_KEYS or attr.key in known.LOOKS:
        return False
    if _is_role(attr):
        return not (attr.value in known.PLAIN_ROLES or attr.value in MARK_KEYS or attr.value in known.KINDS)
    return attr.key not in data_keys and not attr.words & (known.NOTE_WORDS | known.TIME_WORDS | OBSERVED_KEYS)


def _is_rare_look(attr: Attribute) -> bool:
    if attr.key == "clusterstyle":
        return bool(known.BROKEN_LINE.search(attr.value))
    return (attr.key, attr.value) == ("shape", "square") or (attr.key == "style" and "invis" in attr.value)


def _is_common_look(attr: Attribute) -> bool:
    if attr.key in ("shape", "shapetype"):
        return attr.value in _ROUND
    return attr.key in _COLOUR_KEYS and bool(_GREY.search(attr.value))
