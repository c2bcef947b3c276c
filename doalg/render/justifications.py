"""Why each line of a proof follows: its rule or law, and the fact about the graph that it uses."""

from collections.abc import Iterator, Sequence

from doalg.calculus.proof import Chain, Step
from doalg.errors import listed
from doalg.expr.walk import node_at, terms, variables_of
from doalg.hypotheses import Hypothesis
from doalg.render.layout import Layout
from doalg.render.lines import PieceRow


def justified(chain: Chain, show: Layout) -> Iterator[tuple[PieceRow, PieceRow]]:
    """Each line with its reason. As an author would, it takes a run of steps by one named assumption at one go.

    A law that only changes the notation may leave nothing to show.
    """
    before, run = show(chain.start), list[Step]()
    for step, following in zip(chain.steps, (*chain.steps[1:], None), strict=False):
        run.append(step)
        if following and _is_named(step) and (step.rule, step.law) == (following.rule, following.law):
            continue
        if (line := show(step.result)) != before or not step.law:
            yield show.row(" = ", line), reason(run, show)
        before, run = line, []


def _is_named(step: Step) -> bool:
    return step.rule in ("independence", "exclusion") or step.law == "consistency"


def reason(steps: Sequence[Step], show: Layout) -> PieceRow:
    """For steps by one rule or law."""
    step = steps[0]
    if step.independence:
        return show.sentence(f"{step.rule}:", show.independence(step.independence))
    if step.lemma is not None:
        numbers = sorted({use.lemma + 1 for use in step.uses if use.lemma is not None})
        cited = f"lemmas {listed(map(str, numbers))}" if numbers[1:] else f"lemma {numbers[0]}"
        return show.words(f"{cited} and {step.law}" if step.law else cited)
    facts = [fact for each in steps for fact in _facts(each, show)]
    if not facts:
        return show.words(_law(step))
    *others, last = (fact for i, fact in enumerate(facts) if fact not in facts[:i])
    return show.sentence(f"{step.law}:", *(show.row(fact, [show.phrase(";")]) for fact in others), last)


def _law(step: Step) -> str:
    if step.law in ("total probability", "standardisation") and not step.backwards:
        new = terms(node_at(step.result, step.at))
        return "iterated expectation" if any(term.mean for term in new) else "total probability"
    return step.law or step.rule


def _facts(step: Step, show: Layout) -> list[PieceRow]:
    if step.cites:
        return [_in_brief(hypothesis, show) for hypothesis in step.cites]
    if step.rule == "exclusion":
        return [
            show.row(show.exchangeable([(old,)], ()), " = ", show.exchangeable([(new,)], ())) for old, new in step.args
        ]
    if "independence" in (step.rule, step.law):
        *groups, given = map(variables_of, step.args)
        return [show.exchangeable(groups, given)]
    return []


def _in_brief(hypothesis: Hypothesis, show: Layout) -> PieceRow:
    first, second = show.nodes(hypothesis.first), show.nodes(hypothesis.second)
    match hypothesis.kind:
        case "binary" | "continuous":
            return show.sentence(first, f"is {hypothesis.kind}")
        case "monotone" | "antitone":
            return show.sentence(
                second, "never falls as" if hypothesis.kind == "monotone" else "never rises as", first, "rises"
            )
        case "parallel":
            return show.sentence("from", first, "to", second)
        case "proxies":
            return show.sentence(first, "and", second, "are proxies")
    return show.words("the model is linear")
