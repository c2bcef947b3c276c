"""`verify`: whether someone's formula equals a query. It looks for a proof, and then for a model that refutes it."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral

from doalg.api.arguments import keyed
from doalg.api.assuming import Assumed
from doalg.api.graph import written_graph
from doalg.api.posing import DataSource
from doalg.api.series_posing import compares_periods
from doalg.calculus.availability import available
from doalg.calculus.proof import cited_in
from doalg.errors import QueryError, about, listed
from doalg.expr.tree import Expr, Formula, Term
from doalg.expr.walk import bodies, terms
from doalg.graph.any_member import AnyMember
from doalg.graph.windows import Window
from doalg.hypotheses import Hypothesis, of_kind, restricting
from doalg.problem import Problem
from doalg.render.display import display
from doalg.render.subscripts import as_intervention, in_one_world
from doalg.render.text import hypothesis_text, name_text
from doalg.scm.completeness import proxy_designs
from doalg.scm.public import SCM
from doalg.scm.values import literal_of
from doalg.verification.adjusting import adjustment_fault
from doalg.verification.claim_posing import pose_claim
from doalg.verification.claims import prove_claim, under_assumptions
from doalg.verification.doubts import doubt_text
from doalg.verification.trials import Agreement, Refutation, Trials, Undecided
from doalg.verification.verdict import Equality, Verification, counted


def verify(
    graph: object,
    claim: str | Expr,
    formula: str | Expr | Formula | None = None,
    data: DataSource = None,
    missing: str | Iterable[str] = (),
    seed: int = 0,
    assume: Assumed = (),
) -> Verification:
    """Test whether a formula equals a query: prove it, or refute it with a model.

    Args:
        claim: "QUERY = FORMULA", in the query language, as doalg prints it, or in LaTeX. With `formula`, the query
            alone.
        formula: The right side, if it is given apart.
        data: As for `identify`. With `missing`, it decides which terms are reported as unavailable.
        seed: Picks the random models.
        assume: The claim is then about the models that obey these assumptions.
    """
    if not isinstance(seed, Integral):
        raise QueryError(f"The seed is {seed!r:.40}. Give a whole number, such as 0.", "seed")
    problem, estimand, unmasked = pose_claim(written_graph(graph), claim, formula, data, missing, assume)
    used = dict.fromkeys(term for body in bodies(estimand) for term in terms(body))
    unavailable = tuple(term for term in used if not _is_available(problem, term))
    notes = (f"But the data do not give {listed(map(display, unavailable))}.",) if unavailable else ()
    untried = Verification(status="undecided", problem=problem, formula=estimand, unavailable=unavailable, notes=notes)
    assumed = under_assumptions(problem)
    if chains := prove_claim(unmasked, estimand, assumed):
        return _proved(untried, Equality(unmasked, estimand, chains))
    return _in_models(untried, unmasked, assumed.formula if assumed else Formula(problem.query), int(seed))


def _is_available(problem: Problem, term: Term) -> bool:
    """An experiment gives P(y_x), since that is P(y | do(x))."""
    (joined,) = terms(in_one_world(term, problem.graph))
    return available(problem, as_intervention(joined))


def _proved(untried: Verification, proof: Equality) -> Verification:
    cited = cited_in(proof.chains)
    needed = [hypothesis_text(each) for each in proof.problem.assumptions if each in cited]
    notes = [f"Assumes: {listed(needed)}."] if needed else []
    return replace(untried, status="proved", proof=proof, notes=(*notes, *untried.notes))


def _in_models(untried: Verification, problem: Problem, query: Formula, seed: int) -> Verification:
    """Try the claim in random models of the graph or, in a class, of some members."""
    members = [problem.graph]
    if isinstance(problem.graph, AnyMember):
        from doalg.verification.tried_members import members_to_try

        members = members_to_try(problem.graph, [problem.query, *bodies(untried.formula)])
    agreed = 0
    for member in members:
        with about("claim"):
            found = Trials(problem._replace(graph=member), query, untried.formula, seed).run()
        if not isinstance(found, Agreement) and (linear := _in_linear_models(untried, problem, seed)) is not None:
            return linear
        if isinstance(found, Undecided):
            reason = doubt_text(found.cause, restricting(problem.assumptions))
            return replace(untried, trials=found.trials, reason=reason)
        if isinstance(found, Refutation):
            return _refuted(untried, problem, found)
        agreed += found.trials
    notes = list(untried.notes)
    if obeyed := _obeyed(problem):
        notes.append(f"The finite models obey {listed(map(hypothesis_text, obeyed))}.")
    if isinstance(problem.graph, AnyMember):
        notes.append(f"The models are those of {counted(len(members), 'member')} of the class.")
    if isinstance(found, Agreement) and found.gaussian:
        notes.append("The claim is large, so one model was Gaussian, with every edge live. The others were finite.")
    return replace(untried, status="agrees", trials=agreed, notes=tuple(notes))


def _in_linear_models(untried: Verification, problem: Problem, seed: int) -> Verification | None:
    """The refutation of a claim under linearity. A model with normal errors need not obey any other assumption."""
    if restricting(problem.assumptions) != (Hypothesis("linear"),):
        return None
    from doalg.verification.normal_models import normal_refutation

    if not (found := normal_refutation(problem.graph, problem.query, untried.formula, seed)):
        return None
    notes = [f"The numbers are the means of {name_text(found.mean_of.var)} on each side."] if found.mean_of else []
    return replace(
        untried,
        status="refuted",
        model=SCM(found.equations),
        at=keyed(found.at),
        values=found.values,
        notes=("The model obeys linear.", *notes),
    )


def _obeyed(problem: Problem) -> tuple[Hypothesis, ...]:
    """The assumptions that the finite models are built to obey."""
    return *of_kind(problem.assumptions, "binary", "monotone", "antitone", "parallel"), *proxy_designs(problem)


def _refuted(untried: Verification, problem: Problem, found: Refutation) -> Verification:
    """A model in which the sides differ refutes the claim, unless the claim need not hold in that model."""
    graph, formula, obeyed = problem.graph, untried.formula, _obeyed(problem)
    if unmet := [each for each in of_kind(problem.assumptions, "proxies", "linear") if each not in obeyed]:
        reason = f"The sides differ in a model of the graph, but that need not obey {hypothesis_text(unmet[0])}."
        return replace(untried, reason=reason)
    if isinstance(graph, Window) and compares_periods(problem.query, bodies(formula)):
        reason = "The sides differ in a model whose periods differ, but the claim compares periods, and may hold if "
        return replace(untried, reason=f"{reason}they are all alike.")
    notes = [f"The model obeys {listed(map(hypothesis_text, obeyed))}."] if obeyed else []
    if fault := adjustment_fault(problem, formula):
        notes.insert(0, fault)
    if isinstance(graph, Window):
        notes.append(f"The model is one of {graph.stretch}. Its shared noise may stand for what came before.")
    if isinstance(graph, AnyMember):
        notes.append("The model is that of one member of the class.")
    if len(found.model.programs) - len(found.model.noise) < len(graph.nodes):
        notes.append("The model leaves out the nodes that the claim does not mention.")
    if found.constant:
        notes.append("Each of the claim's other variables is a constant in this model.")
    if found.holds_if_binary:
        notes.append("The two sides did agree in a model whose variables were all binary.")
    if loose := [f"{name_text(event.var)}={event.symbol}" for event in formula.any_value]:
        notes.append(f"The formula leaves {listed(loose)} free, and so has to hold at every value. Is a sum missing?")
    return replace(
        untried,
        status="refuted",
        model=SCM(found.model),
        at={name: literal_of(value) for name, value in keyed(found.at).items()},
        policies=found.policies,
        values=found.values,
        notes=tuple(notes),
        _constant=found.constant,
    )
