"""Named textbook graphs, with their exposures and outcomes marked."""

from typing import NamedTuple, overload

from doalg.api.graph import Graph
from doalg.errors import GraphError, propose


class _Textbook(NamedTuple):
    """`places` lists each node with its x and y. X is the exposure and Y the outcome, unless `text` marks others."""

    text: str
    places: str
    about: str


_PEARL = "Pearl (2009), Causality, 2nd edition"
_CONTROLS = "Cinelli, Forney and Pearl (2024), A Crash Course in Good and Bad Controls"
_ENTRIES = {
    "confounding": _Textbook(
        "Z -> X -> Y; Z -> Y", "X 0,1; Z 1,0; Y 2,1", f"A measured common cause: adjust for Z. {_CONTROLS}."
    ),
    "mediation": _Textbook(
        "X -> M -> Y; X -> Y",
        "X 0,1; M 1,0; Y 2,1",
        "A direct and an indirect effect. Pearl (2001), Direct and Indirect Effects.",
    ),
    "collider": _Textbook(
        "X -> Y -> Z; X -> Z", "X 0,0; Z 1,1; Y 2,0", f"A common effect: adjusting for Z biases. {_CONTROLS}."
    ),
    "m-bias": _Textbook(
        "X -> Y; X <- U1 -> Z <- U2 -> Y; U1 [latent]; U2 [latent]",
        "U1 0,0; U2 2,0; Z 1,0.6; X 0,1.4; Y 2,1.4",
        "Z comes before the treatment, yet adjusting for it biases. "
        "Greenland (2003), Quantifying Biases in Causal Models.",
    ),
    "butterfly": _Textbook(
        "X -> Y; X <- U1 -> Z <- U2 -> Y; X <- Z -> Y; U1 [latent]; U2 [latent]",
        "U1 0,0; U2 2,0; Z 1,0.7; X 0,1.4; Y 2,1.4",
        "Z is both confounder and collider, and no formula exists. "
        "Ding and Miratrix (2015), To Adjust or Not to Adjust?",
    ),
    "back-door": _Textbook(
        "X <- Z3 <- Z1 -> Z4 <- Z2 -> Z5 -> Y; X <- Z4 -> Y; X -> Z6 -> Y",
        "Z1 0,0; Z2 2.4,0; Z3 0,1; Z4 1.2,1; Z5 2.4,1; X 0,2; Z6 1.2,2; Y 2.4,2",
        f"Z4 is needed, but is not enough. {_PEARL}, section 3.3.1.",
    ),
    "front-door": _Textbook(
        "X -> M -> Y; X <-> Y",
        "X 0,0; M 1,0; Y 2,0",
        f"No adjustment works, but the mediator identifies the effect. {_PEARL}, section 3.3.2.",
    ),
    "bow": _Textbook("X -> Y; X <-> Y", "X 0,0; Y 1,0", f"The smallest graph with no formula. {_PEARL}."),
    "instrument": _Textbook(
        "Z -> X -> Y; X <-> Y",
        "Z 0,0; X 1,0; Y 2,0",
        "The effect can be bounded, but not identified. "
        "Balke and Pearl (1997), Bounds on Treatment Effects from Studies with Imperfect Compliance.",
    ),
    "napkin": _Textbook(
        "W -> Z -> X -> Y; W <-> X; W <-> Y",
        "W 0,0; Z 1,0; X 2,0; Y 3,0",
        "Identified by a ratio, and by no adjustment. Pearl and Mackenzie (2018), The Book of Why, chapter 7.",
    ),
    "verma": _Textbook(
        "A -> B -> X -> Y; B <-> Y",
        "A 0,0; B 1,0; X 2,0; Y 3,0",
        "It constrains the data by more than independences. "
        "Verma and Pearl (1990), Equivalence and Synthesis of Causal Models.",
    ),
    "sequential": _Textbook(
        "A0 -> L -> A1 -> Y; A0 -> A1; A0 -> Y; L -> Y; L <-> Y; A0 [exposure]; A1 [exposure]; Y [outcome]",
        "A0 0,1; L 1,0; A1 2,1; Y 3,0",
        "The first treatment affects a confounder of the second, which calls for the g-formula. "
        "Robins (1986), A New Approach to Causal Inference in Mortality Studies.",
    ),
    "fumigants": _Textbook(
        "Z0 -> X -> Z2 -> Z3 -> Y; Z0 -> Z1 -> Z2 -> Y; X -> Y; Z0 -> B -> Z3; Z0 [latent]; B [latent]",
        "Z0 1.2,0; X 0,1.4; Z1 1.2,0.9; B 2.4,0.9; Z2 1.2,1.8; Z3 2.4,1.8; Y 1.2,2.9",
        "Soil fumigants, eelworms and oat yields. Pearl (1995), Causal Diagrams for Empirical Research.",
    ),
    "selection": _Textbook(
        "X -> Y; X <- Z -> Y; X -> S; Z -> S; S [selected]",
        "X 0,1; Z 1,0; Y 2,1; S -0.6,0",
        "Entry to the sample depends on the treatment and on a confounder. "
        "Bareinboim, Tian and Pearl (2014), Recovering from Selection Bias in Causal and Statistical Inference.",
    ),
    "transport": _Textbook(
        "T -> Z -> X -> Y; Z -> Y; X <-> Y; T [population]",
        "T -0.2,0; X 0,1; Z 1,0; Y 2,1",
        "Two populations differ in the distribution of Z. "
        "Pearl and Bareinboim (2014), External Validity: From Do-Calculus to Transportability Across Populations.",
    ),
}


@overload
def gallery() -> dict[str, str]: ...
@overload
def gallery(name: str) -> Graph: ...
def gallery(name: str | None = None) -> Graph | dict[str, str]:
    """The textbook graph called `name` or, without one, what each graph shows and where it comes from."""
    if name is None:
        return {name: entry.about for name, entry in _ENTRIES.items()}
    if name not in _ENTRIES:
        raise GraphError(f"The gallery has no graph {name}. {propose(str(name), _ENTRIES)}")
    text, places, _ = _ENTRIES[name]
    positions = "".join('; {} [pos="{}"]'.format(*place.split()) for place in places.split(";"))
    graph = Graph(text + positions)
    return graph if graph.exposure else graph.marked(exposure="X", outcome="Y")
