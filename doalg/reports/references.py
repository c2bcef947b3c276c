"""The papers behind the methods that an answer used."""

from doalg.expr.walk import terms
from doalg.problem import Problem

DO_CALCULUS = "Pearl, J. (1995). Causal diagrams for empirical research. Biometrika 82(4)."
FACTORS = "Tian, J. and Pearl, J. (2002). A general identification condition for causal effects. AAAI."
HEDGES = (
    "Shpitser, I. and Pearl, J. (2006). Identification of joint interventional distributions in recursive "
    "semi-Markovian causal models. AAAI."
)
CONDITIONALS = "Shpitser, I. and Pearl, J. (2006). Identification of conditional interventional distributions. UAI."
G_FORMULA = (
    "Robins, J. (1986). A new approach to causal inference in mortality studies with a sustained exposure period. "
    "Mathematical Modelling 7."
)
EXPERIMENTS = (
    "Kivva, Y., Mokhtarian, E., Etesami, J. and Kiyavash, N. (2022). Revisiting the general identifiability "
    "problem. UAI."
)
COUNTERFACTUALS = (
    "Correa, J., Lee, S. and Bareinboim, E. (2021). Nested counterfactual identification from arbitrary surrogate "
    "experiments. NeurIPS."
)
POLICIES = (
    "Correa, J. and Bareinboim, E. (2020). A calculus for stochastic interventions: causal effect identification "
    "and surrogate experiments. AAAI."
)
TRANSPORT = "Bareinboim, E. and Pearl, J. (2016). Causal inference and the data-fusion problem. PNAS 113(27)."
SELECTION = "Bareinboim, E. and Tian, J. (2015). Recovering causal effects from selection bias. AAAI."
PARTIAL_DATA = (
    "Tikka, S., Hyttinen, A. and Karvanen, J. (2021). Causal effect identification from multiple incomplete data "
    "sources: a general search-based approach. Journal of Statistical Software 99(5)."
)
COMPLIERS = (
    "Imbens, G. and Angrist, J. (1994). Identification and estimation of local average treatment effects. "
    "Econometrica 62(2)."
)


def for_problem(problem: Problem) -> set[str]:
    """The papers that the kind of query and the kinds of data call for."""
    graph, asked, sources = problem.graph, list(terms(problem.query)), problem.sources.listed
    measured = set(graph.observed) - graph.population - graph.selected
    pinned = {event.var for term in sources for event in term.of + term.given if not event.symbol}
    reasons = {
        CONDITIONALS: any(term.do and {event.var for event in term.given} - graph.population for term in asked),
        COUNTERFACTUALS: any(term.counterfactual for term in asked),
        POLICIES: any(term.policies for term in asked),
        EXPERIMENTS: problem.sources.all_experiments or any(term.do for term in sources),
        TRANSPORT: bool(graph.population),
        SELECTION: bool(graph.selected),
        PARTIAL_DATA: bool(pinned & measured) or any(measured - {e.var for e in term.events} for term in sources),
    }
    return {paper for paper, is_used in reasons.items() if is_used}
