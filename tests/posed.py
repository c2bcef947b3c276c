"""Seeded problems of each kind, as the arguments of `identify`."""

from itertools import combinations
from random import Random

from strategies import term

import doalg
from doalg.graph.diagram import Parts

KINDS = ("effect", "contrast", "counterfactual", "policy", "experiments", "pinned", "transport", "selection", "missing")


def problem(kind, random):
    names = ["A", "B", "C", "D", "F"][: random.randint(3, 5 if kind in ("effect", "contrast") else 4)]
    pairs = list(combinations(names, 2))
    directed, bidirected = ([pair for pair in pairs if random.random() < chance] for chance in (0.6, 0.22))
    x, y = sorted(random.sample(names, 2))
    others = [name for name in names if name not in (x, y)]
    do, given = [x], []
    for name in others:
        random.choice([do, given, [], [], [], []]).append(name)
    query, data, missing, marks = term([y], do, given), None, [], {}

    def law(do=(), given=()):
        return term([name for name in names if name not in {setting[0] for setting in do}], do, given)

    if kind == "effect":
        marks = {"latent": [name for name in others if name not in do + given and random.random() < 0.3]}
    elif kind == "contrast":
        query = " - ".join(f"E[{term([y], [f'{x}={value}', *do[1:]], given)[2:-1]}]" for value in (1, 0))
    elif kind == "counterfactual":
        z = random.choice(others)
        forms = [f"{y}_{{{x}=0}} | {x}=1", f"{y}_{{{x}=1, {z}_{{{x}=0}}}}", f"{y}_{{{x}=1}} | {z}"]
        query = f"P({random.choice(forms)})"
    elif kind == "policy":
        query = term([y], [f"{x} ~ pi({', '.join(name for name in others if name < x)})"], given)
    elif kind == "experiments":
        data = [law(random.sample(names, random.randint(0, 1))) for _ in range(2)]
    elif kind == "pinned":
        query = term([y], [f"{x}=1"], given)
        data = [random.choice([law([f"{x}=1"]), law([], []), term([y, *others], [], [f"{x}=1"])]), term(others)]
    elif kind == "transport":
        directed += [("T", name) for name in random.sample(names, random.randint(1, 2))]
        marks = {"population": ["T"]} if random.random() < 0.6 else {}
        query = term([y], do, [*given, "T=0"])
        data = [law(random.choice([do, []]), ["T=1"]), term(random.choice([names, others]), [], ["T=0"])]
    elif kind == "selection":
        directed += [(name, "S") for name in random.sample(names, random.randint(1, 2))]
        data = [law([], ["S=1"]), term(random.sample(names, 2))][: random.randint(1, 2)]
    elif kind == "missing":
        missing = random.sample(names, random.randint(1, 2))
        directed += [(random.choice(names), f"R_{name}") for name in missing]
    return doalg.Graph(Parts(names, directed, bidirected, marks)), query, data, missing


def answers(kind, identified, count, seed=0):
    """Just `count` answers with a formula, or without. It fails if the engine hardly ever gives that sort."""
    random, found = Random(f"{kind} {seed}"), []
    for _ in range(40 * count):
        answer = doalg.identify(*problem(kind, random))
        if isinstance(answer, doalg.Identified) == identified:
            found.append(answer)
            if len(found) == count:
                return found
    raise AssertionError(f"Only {len(found)} such answers among the problems of kind {kind}.")
