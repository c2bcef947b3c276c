"""The words that graph files use, in keys and in values. Whatever is not here is not known to be harmless."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, cast

from doalg.graph.diagram import MARKS
from doalg.graph.mixed import Ends, Location
from doalg.syntax.graphs import MARK_SPELLINGS

# Keys and values as they were written. A key may come twice.
KeyValues = Sequence[tuple[object, object]]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TRUTHS = dict.fromkeys(("yes", "y", "true", "t", "1", "1.0"), True)
TRUTHS |= dict.fromkeys(("no", "n", "false", "f", "0", "0.0"), False)
# How R, pandas, spreadsheets and databases write that there is no value.
BLANKS = ("", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "None", "NULL", "null")

# Here an attribute is anyone's data, so DAGitty's abbreviations, and its source and target, are no marks.
MARK_KEYS = {key: MARK_SPELLINGS[key] for key in (*MARKS, "unobserved", "hidden", "treatment")} | {
    "unmeasured": "latent",
    "unobservable": "latent",
    "latents": "latent",
    "exposures": "exposure",
    "outcomes": "outcome",
}
OBSERVED_KEYS = _words("observed measured observable")

_SIGNS: dict[Ends, str] = {
    "-->": "-> --> → directed",
    "<--": "<- <-- ←",
    "<->": "<-> <--> ↔ ~~ bidirected bi-directed bidirectional",
    "---": "-- --- undirected",
    "o->": "o-> @->",
    "<-o": "<-o <-@",
    "o-o": "o-o @-@",
    "o--": "o-- @--",
    "--o": "--o --@",
}
# These mean an arrow wherever they stand, and the further KINDS only under a key that asks for one.
ARROWS = {sign: ends for ends, signs in _SIGNS.items() for sign in signs.split()}
# What a cause does to its effect, which leaves the arrow as it is.
INFLUENCES = _words(
    """cause causes causal causation direct affects influence influences effect positive negative pos neg + ++ +/-
    increase increases decrease decreases raises lowers reduces activates activation activating inhibits inhibition
    inhibitory excitatory promotes prevents protective harmful stimulates suppresses represses repression induces
    regulates upregulates downregulates phosphorylates mediates linear nonlinear strong moderate weak"""
)
KINDS: dict[str, Ends] = {**ARROWS, "forward": "-->", "back": "<--", "both": "<->", "mutual": "<->", "none": "---"}
KINDS |= dict.fromkeys(INFLUENCES, "-->")
KIND_WORDS = _words(
    """type edgetype kind edge link arc arrow dir direction orientation interaction relation relationship rel op
    operator mark"""
)
END_WORDS = _words("direction orientation arrow arrows arrowhead endpoint endpoints mark marks")
# The shapes of an edge's end, in Graphviz (graphviz.org/docs/attr-types/arrowType) and in yEd.
ARROWHEAD = re.compile(r"(o?[lr]?(normal|vee))+|open|halfopen|empty|standard|delta|white_delta|plain|short")
BARS = _words("tee t_shape")
CIRCLES = _words("odot transparent_circle")
COMPASS = _words("n ne e se s sw w nw c _")
BROKEN_LINE = re.compile(r"dash|dot|^(--|:|-\.)$")
SOLID_LINE = re.compile(r"((solid|bold|tapered|filled|rounded|line|normal|setlinewidth\(.*?\))[, ]*)+|-|1(\.0)?")

ROLE_WORDS = _words("type nodetype kind role status node variable var")
# The roles and types of a variable that is measured like any other.
PLAIN_ROLES = OBSERVED_KEYS | _words(
    """manifest covariate confounder mediator collider instrument modifier moderator proxy predictor control cause
    effect target source input output intervention action exogenous endogenous variable node chance basic normal
    default other baseline continuous discrete binary categorical ordinal nominal numeric count bool boolean int
    integer float double real str string factor gene protein"""
)

# Graphviz's attributes (graphviz.org/doc/info/attrs.html) and GML's that only place or paint.
LOOKS = _words(
    """area arrowsize bb bgcolor color colorscheme colour constraint decorate distortion fill fillcolor fixedsize
    fontcolor fontname fontsize gradientangle headclip headlp height image imagepos imagescale labelangle
    labeldistance labelfloat labelfontcolor labelfontname labelfontsize labelloc layer len lhead lp ltail margin
    minlen nojustify ordering outline penwidth peripheries pin pos radius rects regular root samehead sametail
    samplepoints shapefile showboxes sides skew sortv tailclip taillp vertices width xlp x y z xend yend r g b
    size alpha curved curvature circular draw ldraw hdraw tdraw hldraw tldraw"""
)
# A key with one of these words holds a measure of strength, an identifier or a remark.
NOTE_WORDS = _words(
    """weight weights score strength coefficient coef coeff beta b eps estimate est effect value val p pval pvalue q
    se sd std error ci lower upper stat statistic probability prob confidence frequency freq count n correlation
    corr cor sign polarity capacity cost distance length fixed betweenness degree rank level
    id key index idx row no nr num number unnamed suid name label xlabel headlabel taillabel title text tooltip url
    href note notes comment comments remark remarks description desc reference references ref refs citation source
    sources evidence study author year date created updated doi pmid rationale justification reason mechanism origin
    color colour width size font class"""
)
# These may stand beside them, as in `sample_size`.
NOTE_QUALIFIERS = _words("edge link arc path type sample publication pub of mean total abs adj adjusted standardized")
# A node that has no under such a key may be hidden.
PRESENCE_WORDS = OBSERVED_KEYS | _words("data dataset available collected recorded known seen present visible")
ABSENCES = _words("missing absent unavailable uncollected")

# Words that speak of a hidden node, of an edge that is no plain arrow, and of time.
HIDING = re.compile(
    r"latent|hidden|un-?(observ|measur|record|seen)|(not|non|never)[ _-]?(observ|measur|record|availab|in[ _]data)"
)
HIDDEN_LABEL = re.compile(r"^un(observed|measured)|[(\[](unobserved|unmeasured|latent|hidden)[)\]]$")
OTHER_EDGE = re.compile(
    HIDING.pattern + r"|<-|[↔←⟷⇄⇔]|~~|<=>|o-[>o]|bi.?direct|un-?(direct|orient)|confound|common.cause|spurious"
    r"|correlated|covar(y|ies|iance)|^(cov|corr?|correlation|association|associated)$|non.?causal|backward"
    r"|revers(ed|al|e$|e.?(caus|dir|edge|arrow|link))|flip(ped|$)|swap(ped|$)|^inverted$"
    r"|reciprocal|mutual$|two.way|both.(way|direction)|feedback|caused.by"
)
_UNITS = "(period|time|year|month|week|day|hour|wave|visit|step)s?"
LAG = re.compile(
    r"(?<![a-z])(lag(s|ged)?(?![a-z])|timelag|delay(?!ed (?!effect|by))|t ?[-+−] ?[0-9]|tau ?="
    rf"|(next|previous|prior|last|following) {_UNITS}|{_UNITS} (later|earlier|before|after|ago))"
)
LAG_WORDS = _words("lag lags lagged timelag delay delayed tau")
TIME_WORDS = LAG_WORDS | _words("time temporal period periods shift offset step steps wave slice dt")
TIME_WORDS |= _words("years months weeks days hours minutes seconds later earlier previous when")


class Attribute(NamedTuple):
    """One attribute. `words` are its key's, `key` is them joined, and `value` is `text` in lower case."""

    written: str
    words: frozenset[str]
    key: str
    text: str
    value: str
    place: Location | None

    def __str__(self) -> str:
        return f"{self.written:.40}={self.text!r:.60}"


@lru_cache(maxsize=1024)
def _split(key: str) -> tuple[frozenset[str], str]:
    """`isLatent`, `is_latent` and `Latent?` are one key."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).lower())
    words = words[1:] if words[1:] and words[0] == "is" else words
    return frozenset(words), "".join(words)


def attributes_in(attributes: KeyValues, place: Location | None) -> list[Attribute]:
    """The attributes that have a value."""
    found = []
    for key, value in attributes:
        if isinstance(value, list | tuple | set | frozenset) or getattr(value, "ndim", 0) == 1:
            value = ",".join(map(str, cast(Iterable[object], value)))
        # pydot, and so networkx, keeps the quotes of a DOT file in its values.
        if (text := str(value).strip('" ')) not in BLANKS:
            found.append(Attribute(str(key), *_split(str(key)), text, text.lower(), place))
    return found


def number_in(value: str) -> float | None:
    """With a decimal point or a decimal comma."""
    try:
        return float(value.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
