"""The papers behind the methods that an answer used."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

from doalg.calculus.proof import Step
from doalg.expr.walk import terms
from doalg.graph.any_member import as_written
from doalg.identification.interpretation.indicators import indicators_of
from doalg.problem import Problem
from doalg.reports.page import Page


class Paper(NamedTuple):
    """`authors` are as BibTeX has them. A paper with a `volume` is in a journal, and any other in proceedings."""

    authors: str
    year: int
    title: str
    venue: str
    volume: str = ""
    number: str = ""

    def __str__(self) -> str:
        *others, last = self.authors.split(" and ")
        authors = f"{', '.join(others)} and {last}" if others else last
        place = f"{self.venue} {self.volume}({self.number})" if self.number else f"{self.venue} {self.volume}"
        return f"{authors} ({self.year}). {self.title}. {place.strip()}."

    def bibtex(self) -> str:
        word = max(re.findall(r"\w+", self.title), key=len)
        key = f"{self.authors.partition(',')[0]}{self.year}{word}".lower()
        # A key is plain ASCII.
        key = normalize("NFKD", key).encode("ascii", "ignore").decode()
        kind, holder = ("article", "journal") if self.volume else ("inproceedings", "booktitle")
        # Braces keep a style from lowering the capital of a name.
        title = re.sub(r"(?<=\W)[A-Z]\w+", r"{\g<0>}", self.title)
        fields = {"author": self.authors, "title": title, holder: self.venue, "year": self.year}
        fields |= {"volume": self.volume, "number": self.number}
        return (
            f"@{kind}{{{key},\n"
            + "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
            + "}"
        )


DO_CALCULUS = Paper("Pearl, J.", 1995, "Causal diagrams for empirical research", "Biometrika", "82", "4")
FACTORS = Paper("Tian, J. and Pearl, J.", 2002, "A general identification condition for causal effects", "AAAI")
HEDGES = Paper(
    "Shpitser, I. and Pearl, J.",
    2006,
    "Identification of joint interventional distributions in recursive semi-Markovian causal models",
    "AAAI",
)
CONDITIONALS = Paper(
    "Shpitser, I. and Pearl, J.", 2006, "Identification of conditional interventional distributions", "UAI"
)
G_FORMULA = Paper(
    "Robins, J.",
    1986,
    "A new approach to causal inference in mortality studies with a sustained exposure period",
    "Mathematical Modelling",
    "7",
)
EXPERIMENTS = Paper(
    "Kivva, Y. and Mokhtarian, E. and Etesami, J. and Kiyavash, N.",
    2022,
    "Revisiting the general identifiability problem",
    "UAI",
)
COUNTERFACTUALS = Paper(
    "Correa, J. and Lee, S. and Bareinboim, E.",
    2021,
    "Nested counterfactual identification from arbitrary surrogate experiments",
    "NeurIPS",
)
POTENTIAL_OUTCOMES = Paper(
    "Malinsky, D. and Shpitser, I. and Richardson, T.",
    2019,
    "A potential outcomes calculus for identifying conditional path-specific effects",
    "AISTATS",
)
MEDIATION = Paper("Pearl, J.", 2001, "Direct and indirect effects", "UAI")
POLICIES = Paper(
    "Correa, J. and Bareinboim, E.",
    2020,
    "A calculus for stochastic interventions: causal effect identification and surrogate experiments",
    "AAAI",
)
MODIFIED_TREATMENT = Paper(
    "Díaz, I. and Williams, N. and Hoffman, K. and Schenck, E.",
    2023,
    "Nonparametric causal effects based on longitudinal modified treatment policies",
    "Journal of the American Statistical Association",
    "118",
    "542",
)
INTERVENTIONAL = Paper(
    "VanderWeele, T. and Vansteelandt, S. and Robins, J.",
    2014,
    "Effect decomposition in the presence of an exposure-induced mediator-outcome confounder",
    "Epidemiology",
    "25",
    "2",
)
POPULATION_INDIRECT = Paper(
    "Fulcher, I. and Shpitser, I. and Marealle, S. and Tchetgen Tchetgen, E.",
    2020,
    "Robust inference on population indirect causal effects: the generalized front door criterion",
    "Journal of the Royal Statistical Society, Series B",
    "82",
    "1",
)
PROXIES = Paper(
    "Miao, W. and Geng, Z. and Tchetgen Tchetgen, E.",
    2018,
    "Identifying causal effects with proxy variables of an unmeasured confounder",
    "Biometrika",
    "105",
    "4",
)
TRANSPORT = Paper(
    "Bareinboim, E. and Pearl, J.", 2016, "Causal inference and the data-fusion problem", "PNAS", "113", "27"
)
SELECTION = Paper("Bareinboim, E. and Tian, J.", 2015, "Recovering causal effects from selection bias", "AAAI")
MISSING_DATA = Paper(
    "Mohan, K. and Pearl, J. and Tian, J.", 2013, "Graphical models for inference with missing data", "NeurIPS"
)
PARTIAL_DATA = Paper(
    "Tikka, S. and Hyttinen, A. and Karvanen, J.",
    2021,
    "Causal effect identification from multiple incomplete data sources: a general search-based approach",
    "Journal of Statistical Software",
    "99",
    "5",
)
COMPLIERS = Paper(
    "Imbens, G. and Angrist, J.",
    1994,
    "Identification and estimation of local average treatment effects",
    "Econometrica",
    "62",
    "2",
)
CAUSATION = Paper(
    "Tian, J. and Pearl, J.",
    2000,
    "Probabilities of causation: bounds and identification",
    "Annals of Mathematics and Artificial Intelligence",
    "28",
    "1",
)
TRENDS = Paper(
    "Abadie, A.", 2005, "Semiparametric difference-in-differences estimators", "Review of Economic Studies", "72", "1"
)
PARTLY_DIRECTED = Paper(
    "Perković, E.", 2020, "Identifying causal effects in maximally oriented partially directed acyclic graphs", "UAI"
)
POSSIBLE_EFFECTS = Paper(
    "Guo, F. R. and Perković, E.",
    2021,
    "Minimal enumeration of all possible total effects in a Markov equivalence class",
    "AISTATS",
)
PARTIAL_ANCESTRAL = Paper(
    "Jaber, A. and Ribeiro, A. and Zhang, J. and Bareinboim, E.",
    2022,
    "Causal identification under Markov equivalence: calculus, algorithm, and completeness",
    "NeurIPS",
)
ODDS_RATIOS = Paper(
    "Didelez, V. and Kreiner, S. and Keiding, N.",
    2010,
    "Graphical models for inference under outcome-dependent sampling",
    "Statistical Science",
    "25",
    "3",
)
PATH_COEFFICIENTS = Paper(
    "Wright, S.", 1934, "The method of path coefficients", "Annals of Mathematical Statistics", "5", "3"
)
INSTRUMENTAL_SETS = Paper("Brito, C. and Pearl, J.", 2002, "Generalized instrumental variables", "UAI")
HALF_TREKS = Paper(
    "Foygel, R. and Draisma, J. and Drton, M.",
    2012,
    "Half-trek criterion for generic identifiability of linear structural equation models",
    "Annals of Statistics",
    "40",
    "3",
)
LATENT_VARIABLES = Paper(
    "Bollen, K. A.",
    1996,
    "An alternative two stage least squares (2SLS) estimator for latent variable equations",
    "Psychometrika",
    "61",
    "1",
)


def document(page: Page, papers: Iterable[Paper], form: str, title: str) -> str:
    """The page with `papers` as its last section or, if `form` is "bibtex", the papers alone."""
    if form == "bibtex":
        return "\n\n".join(paper.bibtex() for paper in sorted(papers)) + "\n"
    page.section("References")
    page.items([str(paper)] for paper in sorted(papers))
    return page.finished(title)


def for_laws(steps: Iterable[Step]) -> set[Paper]:
    """The papers behind the steps that cite an assumption, or in which what the data lack cancels."""
    steps = list(steps)
    laws = {(step.law, len(sum(step.args, ()))) for step in steps if step.cites}
    names = {law for law, _ in laws}
    compliers = ("principal strata", 2) in laws
    reasons = {
        COMPLIERS: compliers,
        CAUSATION: "monotonicity" in names and not compliers,
        TRENDS: "parallel trends" in names,
        ODDS_RATIOS: any(step.law == "cancellation" and step.rule == "lemma" for step in steps),
        PROXIES: "bridge" in names,
    }
    return {paper for paper, is_used in reasons.items() if is_used}


def for_problem(problem: Problem) -> set[Paper]:
    """The papers that the kind of query and the kinds of data call for."""
    graph, asked, sources = problem.graph, list(terms(problem.query)), problem.sources.listed
    measured = set(graph.observed) - graph.population - graph.selected
    pinned = {event.var for term in sources for event in term.of + term.given if not event.symbol}
    kind, gaps = as_written(graph).kind, indicators_of(problem).missingness
    reasons = {
        PARTLY_DIRECTED: kind == "pdag",
        PARTIAL_ANCESTRAL: kind in ("mag", "pag"),
        CONDITIONALS: any(term.do and {event.var for event in term.given} - graph.population for term in asked),
        COUNTERFACTUALS: any(term.counterfactual for term in asked),
        MEDIATION: any(setting.nested for term in asked for event in term.of for setting in event.world),
        POLICIES: any(term.policies for term in asked),
        EXPERIMENTS: problem.sources.all_experiments or any(term.do for term in sources),
        TRANSPORT: bool(graph.population),
        SELECTION: bool(graph.selected),
        MISSING_DATA: bool(gaps),
        PARTIAL_DATA: bool(pinned & measured - gaps)
        or (not gaps and any(measured - {e.var for e in term.events} for term in sources)),
    }
    return {paper for paper, is_used in reasons.items() if is_used}
