"""Whatever steps the kernel accepts keep a line's value, in exact random models.

A walk proposes steps at random, most of them wrong, in lines that are full of things that can be 0. It keeps those
that the kernel accepts. `DOALG_FUZZ=5000` takes that many walks in each graph.
"""

import os
from collections import Counter
from contextlib import suppress
from random import Random

from truth import difference_in_models

from doalg import Graph
from doalg.api.graph import as_diagram
from doalg.calculus import kernel
from doalg.calculus.laws import LAWS, without
from doalg.calculus.proof import Chain, Step, Use
from doalg.calculus.three_rules import RULES, side_condition
from doalg.calculus.world_laws import WORLD_LAWS
from doalg.errors import DoalgError
from doalg.expr import wire
from doalg.expr.tree import (
    ONE,
    ZERO,
    Add,
    Definition,
    Event,
    Formula,
    Policy,
    Product,
    Ratio,
    Ref,
    Same,
    Sum,
    Term,
    Value,
    add,
    bare,
    factors_of,
    negated,
    product,
)
from doalg.expr.walk import free_symbols, node_at, places, replaced, replaced_at, shape, substitute
from doalg.identification.algebra.sharing import distributed, shared
from doalg.problem import Problem

WALKS, TRIES, MOST_PARTS = int(os.environ.get("DOALG_FUZZ", 60)), 40, 25
# No node has over two inputs, so that a random model of bits gives every possible event a chance.
GRAPHS = ["A -> B -> C; A -> C", "A -> B -> C; A <-> C", "A -> B; A <-> B; C", "A -> C; B -> C"]
EVERY_RULE = [*RULES, *LAWS, *WORLD_LAWS, "definition", "lemma", "linearity", "Bayes' rule", "several places"]


def _probe(expr):
    """An expression without a value wherever any part of `expr` has none: it has no product for a 0 to hide in."""
    match expr:
        case Ref(name, args):
            return Ref(name + "_probe", args)
        case Sum(over, body):
            return Sum(over, _probe(body))
        case Ratio(numerator, denominator):
            return Add((_probe(numerator), _probe(denominator), Ratio(ONE, denominator)))
        case Product(parts) | Add(parts):
            return Add(tuple(map(_probe, parts)))
    return expr


def strictly(line, where):
    """The line, in which 0 times a thing without a value has no value."""
    parts = [p for part in where for p in (part, Definition(part.name + "_probe", part.params, _probe(part.body)))]
    return Formula(Add((line, _probe(line), negated(_probe(line)))), tuple(parts))


def _new_part(line, step):
    """What a step puts at its place. Where that has merged with its neighbours, the guess may be wrong."""
    try:
        return node_at(step.result, step.at)
    except IndexError:
        return node_at(line, step.at)


class Walk:
    def __init__(self, graph, seed):
        self.graph, self.random = as_diagram(graph), Random(seed)
        self.where, self.lemmas = [], []
        self.chain = Chain(wire.load(wire.dump(self.expression(self.random.choice([0, 0, 0, 1, 2])))), ())

    def some(self, items, least=0):
        items = list(items)
        return tuple(self.random.sample(items, self.random.randint(min(least, len(items)), min(2, len(items)))))

    def value(self, var=None):
        var = var or self.random.choice(self.graph.nodes)
        return self.random.choice(
            [bare(var), bare(var), Event(var, var.lower() + "'"), Event(var, value=0), Event(var, value=1)]
        )

    def world(self, nested=True):
        return tuple(
            Event(var, world=self.world(False)) if nested and self.random.random() < 0.15 else self.value(var)
            for var in self.some(self.graph.nodes)
        )

    def term(self):
        random = self.random
        first, second, third = map(self.value, random.sample(self.graph.nodes, 3))
        match random.choice(["ordinary", "ordinary", "mean", "repeating", "policy", "one world", "worlds", "worlds"]):
            case "ordinary":
                roles = [first], [], [], []
                for event in (second, third):
                    random.choice(roles).append(event)
                return Term(*map(tuple, roles[:3]))
            case "mean":
                return Term((bare(first.var),), self.some([second]), self.some([third]), mean=True)
            case "repeating":
                return Term((first, *self.some([self.value()])), self.some([self.value(), second]), self.some([third]))
            case "policy":
                policy = Policy(
                    "pi",
                    bare(second.var),
                    self.some({bare(self.value().var): 0, bare(second.var): 0}),
                    random.random() < 0.5,
                )
                return Term((first, *self.some([second])), self.some([third]), policies=(policy,))
            case "one world":
                return Term((first.within((third,)),), self.some([second.within((third,))]))
        of, given = (
            tuple(self.value().within(self.world()) for _ in range(random.randint(least, 2))) for least in (1, 0)
        )
        return Term(of, given)

    def expression(self, depth):
        random, event = self.random, self.value()
        if not depth:
            return random.choice([self.term()] * 8 + [Value(event), Same(event, self.value(event.var))])
        first, second = self.expression(depth - 1), self.expression(random.randrange(depth))
        nothing = add([first, negated(first)])
        return random.choice(
            [
                product([first, second]),
                add([first, negated(second)]),
                Ratio(first, second),
                Ratio(product([first, second]), second),
                Sum(tuple(map(bare, self.some(self.graph.nodes, 1))), product([first, second])),
                add([Sum((bare(event.var),), product([first, second])), product([self.term(), second])]),
                nothing,
                Ratio(nothing, nothing),
            ]
        )

    def named(self, body):
        self.where.append(Definition(f"Q{len(self.where)}", tuple(free_symbols(body)), body))
        return Ref(*self.where[-1][:2])

    def arguments(self, law, part):
        random = self.random
        if isinstance(part, Sum):
            return () if law == "factor out" else (self.some(part.over, 1),)
        if law in ("cancel", "single world"):
            return ()
        if law == "merge":
            return tuple(f.of for f in self.some(factors_of(part), 2) if isinstance(f, Term))
        if not isinstance(part, Term) or law in ("division", "normalisation") or random.random() < 0.1:
            return ((self.value(),),)
        if law in ("exclusion", "consistency", "unnesting"):
            known = {e.var: e.within(()) for e in self.some(part.events)}

            def restated(event):
                kept = {e.var: e for e in event.world if random.random() < 0.7}
                return event.within(random.choice([event.world, self.world(), tuple((known | kept).values())]))

            return tuple(map(restated, part.of)), tuple(map(restated, part.given))
        if law == "standardisation":
            return tuple((self.value().within(self.world()),) for _ in range(random.randint(1, 2)))
        if law == "independence":
            new = self.some([self.value(), self.value().within(self.world())])
            moved = self.some(part.given) + new
            return part.of, moved, without(part.given, moved)
        if law == "factorising" and (shared := self.some(part.given)):
            first = self.some(without(part.events, shared))
            return first + shared, without(part.events, first)
        if law in ("total probability", "chain rule", "factorising"):
            new = (self.value().within(random.choice([(), (), self.world()])),) if law == "total probability" else ()
            events = part.events if law == "factorising" else part.of + new
            first = self.some(events)
            return tuple(filter(None, (first, without(events, first))))
        if law == "natural policy":
            settings = tuple(Event(p.of.var, f"{p.of.symbol}''") for p in part.policies if random.random() < 0.9)
            events = without(tuple(e for p in part.policies for e in p.reads), part.events) + part.of
            first = self.some(events)
            return settings, *filter(None, (first, without(events, first)))
        touched = {e.var for policy in part.policies for e in (policy.of, *policy.reads)} - {e.var for e in part.events}
        return {
            "conditioning": (self.some(part.given, 1),),
            "implication": ((random.choice(part.of),),),
            "policy": (tuple(map(bare, sorted(touched))),),
        }.get(law, ((bare(part.of[0].var),),))

    def forwards(self, line):
        """A step that some rule would make, whether or not its conditions hold."""
        random = self.random
        place, part = random.choice(list(places(line)))
        if isinstance(part, Ref):
            new = kernel.unfolded(part, {known.name: known for known in self.where})
            return Step("probability", place, replaced(line, place, new), "definition")
        if isinstance(part, Term) and random.random() < 0.2:
            moved, rule = random.choice([*part.events, self.value()]), random.choice(RULES)
            given, do = (without(held, (moved,)) + without((moved,), held) for held in (part.given, part.do))
            after = part._replace(
                given=part.given if rule == "rule 3" else given, do=part.do if rule == "rule 1" else do
            )
            condition = side_condition(self.graph, rule, part, after)
            return Step(rule, place, replaced(line, place, after), before=part, after=after, independence=condition)
        of_sums, of_others = ["sum out", "nest", "factor out", "expectation"], ["cancel", "merge"]
        of_terms = ["total probability", "chain rule", "conditioning", "division", "normalisation", "expectation"]
        of_terms += WORLD_LAWS
        # It is seldom valid backwards, so it is tried more often.
        of_terms += ["factorising"] * 5
        law = random.choice({Term: of_terms, Sum: of_sums}.get(type(part), of_others))
        args = self.arguments(law, part)
        new = LAWS[law](part, args) if law in LAWS else WORLD_LAWS[law](self.graph, part, args)
        return Step("probability" if law in LAWS else "counterfactual", place, replaced(line, place, new), law, args)

    def backwards(self, line):
        """A step to a longer line, from which a law leads to this one."""
        random = self.random
        place, part = random.choice(list(places(line)))
        junk, event = self.expression(random.randrange(2)), bare(self.value().var)
        junk = self.named(junk) if random.random() < 0.4 else junk
        law, args = "cancel", ()
        match random.randrange(5):
            case 0:
                new = Ratio(product([part, junk]), junk)
            case 1:
                new = add([part, junk, negated(junk)])
            case 2:
                certain = self.term()._replace(of=(event,), mean=False)
                law, args, new = "sum out", ((event,),), Sum((event,), product([part, certain]))
            case 3 if part == ZERO:
                longer = replaced(line, place, product([name := self.named(ZERO), junk]))
                at = next(at for at, node in places(longer) if node == name)
                return Step("probability", at, longer, "definition", backwards=True)
            case _:
                law, new = "definition", self.named(part)
        return Step("probability", place, replaced(line, place, new), law, args, backwards=True)

    def by_lemma(self, line):
        """A step on a part of the line, with symbols for some of its values, cited as a lemma."""
        place, part = self.random.choice(list(places(line)))
        values = tuple({e.var: e for e in (self.value() for _ in range(self.random.randrange(3)))}.values())
        start = substitute(part, {event: bare(event.var) for event in values})
        lemma = Chain(start, (self.random.choice([self.forwards, self.backwards])(start),))
        self.require_accepted(lemma)
        self.lemmas.append(lemma)
        at_values = {event.var: event for event in values}
        new = substitute(lemma.end, {s: at_values.get(s.var, s) for s in free_symbols(lemma.end)})
        return Step("lemma", place, replaced(line, place, new), args=(values,), lemma=len(self.lemmas) - 1)

    def by_linearity(self, line):
        """Brackets multiplied out or brought in, or a part moved to where it may not belong."""
        random = self.random
        (here, first), (there, second) = random.choices(list(places(line)), k=2)
        over = (bare(self.value().var),)
        new = random.choice(
            [
                distributed(line),
                shared(line),
                replaced_at(line, {here: second, there: first}),
                replaced_at(line, {here: ONE, there: product([first, second])}),
                replaced_at(line, {here: first.body if isinstance(first, Sum) else first, there: Sum(over, second)}),
            ]
        )
        return Step("probability", (), new, "linearity")

    def by_bayes(self, line):
        """A term turned round, a factor brought in on both sides of a bar, or a ratio turned over twice."""
        place, part = self.random.choice(list(places(line)))
        junk = self.expression(self.random.randrange(2))
        forms = [Ratio(product([part, junk]), junk), Ratio(ONE, Ratio(ONE, part))]
        if isinstance(part, Term) and part.given and not part.mean:
            likelihood, prior = part._replace(of=part.given, given=part.of), part._replace(given=())
            forms += [Ratio(product([likelihood, prior]), prior._replace(of=part.given)), likelihood]
        return Step("probability", (), replaced(line, place, self.random.choice(forms)), "Bayes' rule")

    def at_several_places(self, line):
        """One rule twice in a step, whether or not the two places overlap."""
        propose = self.random.choice([self.forwards, self.by_lemma])
        first, place = propose(line), self.random.choice(list(places(line)))[0]
        for _ in range(10):
            with suppress(DoalgError):
                second = propose(node_at(line, place))
                if (second.rule, second.law) == (first.rule, first.law):
                    use = Use(place + second.at, second.args, second.lemma)
                    changes = {first.at: _new_part(line, first), use.at: _new_part(node_at(line, place), second)}
                    return first._replace(result=replaced_at(line, changes), also=(use,))
        return first

    def require_accepted(self, chain):
        # What cannot be stored cannot be checked.
        wire.load(wire.dump(chain.end))
        extra = without(tuple(free_symbols(chain.end)), tuple(free_symbols(chain.start)))
        formula = Formula(chain.end, tuple(self.where), (), extra)
        kernel.check_equality(Problem(self.graph, chain.start), formula, [*self.lemmas, chain])

    def accepted(self):
        """The chains that the kernel accepts: each step of the walk, and each of them the other way round."""
        for _ in range(TRIES):
            line, kept = self.chain.end, (len(self.where), len(self.lemmas))
            try:
                others = self.backwards, self.by_lemma, self.by_linearity, self.by_bayes, self.at_several_places
                step = self.random.choice([*[self.forwards] * 12, *others])(line)
                self.require_accepted(Chain(line, (step,)))
            except DoalgError:
                del self.where[kept[0] :], self.lemmas[kept[1] :]
                continue
            if shape(step.result) == shape(line) or len(list(places(step.result))) > MOST_PARTS:
                continue
            yield Chain(line, (step,))
            self.chain = Chain(self.chain.start, (*self.chain.steps, step))
            back = Chain(step.result, (step._replace(result=line, backwards=not step.backwards),))
            with suppress(DoalgError):
                self.require_accepted(back)
                yield back
        if self.chain.steps:
            self.require_accepted(self.chain)
            yield self.chain


def walk_in(graph, seeds):
    """How often each rule was accepted, forwards and backwards."""
    used = Counter()
    for seed in seeds:
        walk = Walk(graph, seed)
        for chain in walk.accepted():
            sides = strictly(chain.start, walk.where), strictly(chain.end, walk.where)
            found = difference_in_models(graph, *sides, seed=seed // 20, sizes=(2,))
            assert found is None, f"Walk {seed}: {chain.start} is not {chain.end} at {found.at}, by {chain.steps}"
            used.update((step.law or step.rule, step.backwards) for step in chain.steps)
            used.update(("several places", step.backwards) for step in chain.steps if step.also)
    return used


def test_accepted_steps_keep_the_value():
    used = sum((walk_in(Graph(text), range(i * WALKS, (i + 1) * WALKS)) for i, text in enumerate(GRAPHS)), Counter())
    assert {(rule, backwards) for rule in EVERY_RULE for backwards in (False, True)} - used.keys() == set()
