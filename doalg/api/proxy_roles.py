"""Holding `proxies(Z, W)` against the graph."""

from doalg.calculus.bridges import Proximal, asked_roles, earlier_causes
from doalg.errors import listed
from doalg.graph.diagram import Diagram
from doalg.hypotheses import Hypothesis
from doalg.problem import Problem
from doalg.render.text import hypothesis_text, name_text


def objection_to(problem: Problem, proxies: Hypothesis) -> str | None:
    """Why no model of the graph has such proxies, whichever covariates are held fixed. None if some may."""
    graph, roles = problem.graph, asked_roles(problem, proxies)
    if not roles.treatments:
        return "it is about a treatment, and this query sets none."
    if unfit := [name for name in proxies.names if name in graph.latent or name in roles.treatments]:
        role = "latent" if unfit[0] in graph.latent else "a treatment"
        return f"{name_text(unfit[0])} is {role}. A proxy is another variable that is measured."
    if not graph.latent:
        return (
            "the graph has no latent node for them to measure, and <-> does not say which variables share one hidden "
            f"cause. Draw it, as in U [latent]; U -> {{{' '.join(map(name_text, roles.principals))}}}."
        )
    roles = roles._replace(outcomes=tuple(name for name in roles.outcomes if name not in proxies.names), covariates=())
    if not (fault := _fault(graph, roles)):
        return None
    if not _fault(graph, roles._replace(treatment_proxies=proxies.second, outcome_proxies=proxies.first)):
        swapped = hypothesis_text(proxies._replace(first=proxies.second, second=proxies.first))
        return f"{fault} The proxies on the treatment's side come first: {swapped}."
    return fault


def _fault(graph: Diagram, roles: Proximal) -> str | None:
    """If any set separates two others, their ancestors do (van der Zander et al. 2019)."""
    a, y, z, w, _, _ = (listed(map(name_text, names)) for names in roles)
    needs = f"{z} must be independent of {y} given {a},", f"{w} must be independent of {z} and of {a} given"
    for (first, second, given), words in zip(roles.independences(), needs, strict=True):
        held = earlier_causes(graph, roles, first + second + given) | graph.numbers(given)
        if path := graph.open_path(graph.numbers(second), graph.numbers(first) - held, held):
            return f"{words} the hidden causes and the covariates, but the path {path} is open."
    latent = graph.numbers(graph.latent)
    for names, words in ((roles.treatment_proxies, z), (roles.outcome_proxies, w)):
        # Any covariate may open a path to a hidden cause, if that meets it head on.
        opened = graph.numbers(graph.observed) - graph.numbers(names)
        if graph.edges.reached(graph.numbers(names), (), opened).isdisjoint(latent):
            return (
                f"no path links {words} to a latent node. Draw the edge from the hidden cause, or name another proxy."
            )
    return None
