"""Walks written as rules, against networkx and against the paths of small graphs."""

import random
from itertools import combinations

import networkx as nx
import pytest

from doalg.graph.diagram import Diagram, Parts
from doalg.graph.reach import HEAD, TAIL, Transition, breadth_first, connected, distance, open_walks, walk, way_back


def drawn(seed):
    """A mixed graph, and the same with a node for each hidden common cause."""
    pick = random.Random(seed)
    names = [f"V{i}" for i in range(8)]
    pairs = list(combinations(names, 2))
    graph = Diagram(Parts(names, pick.sample(pairs, 8), pick.sample(pairs, 2)))
    dag = nx.DiGraph([*graph.directed, *((pair, end) for pair in graph.bidirected for end in pair)])
    dag.add_nodes_from(names)
    return graph, nx.relabel_nodes(dag, dict(graph.index)), set(pick.sample(range(1, 8), 2))


@pytest.mark.parametrize("seed", range(30))
def test_both_forms_of_the_walk_reach_just_the_connected_nodes(seed):
    graph, dag, given = drawn(seed)
    found = connected(graph.edges, [0], blocked=given, opened=given)
    assert found == tuple(map(set, open_walks(graph.edges, [0], blocked=given, opened=given)))
    others = set(range(1, 8)) - given
    separated = {node for node in others if nx.is_d_separator(dag, 0, node, given)}
    assert others - found[TAIL] - found[HEAD] == separated


@pytest.mark.parametrize("seed", range(30))
def test_a_way_follows_edges_back_to_the_start(seed):
    graph, _, given = drawn(seed)
    ends = {"->": graph.edges.children, "<-": graph.edges.parents, "<->": graph.edges.siblings}
    for entered in open_walks(graph.edges, [0], blocked=given, opened=given):
        for node, trail in entered.items():
            nodes, arrows = way_back(trail)
            assert (nodes[0], nodes[-1], len(arrows)) == (node, 0, distance(trail))
            assert all(b in ends[arrow][a] for a, arrow, b in zip(nodes, arrows, nodes[1:], strict=False))


def test_new_rules_make_a_new_walk():
    graph = Diagram(Parts(directed=[("A", "B"), ("B", "C"), ("C", "D"), ("E", "B")]))
    downward = walk(Transition(HEAD, ("children",), unless="held"), start=HEAD)
    found = downward(graph.edges, graph.numbers("A"), held=graph.numbers("C"))
    assert (found[TAIL], found[HEAD]) == (set(), graph.numbers(["A", "B", "C"]))


def test_breadth_first_gives_the_nearest_first_within_its_limits():
    onward = {"a": "cb", "b": "d", "c": "de", "d": "a", "e": ""}.__getitem__
    assert [*breadth_first("a", onward).items()] == [("a", None), ("c", "a"), ("b", "a"), ("d", "c"), ("e", "c")]
    assert breadth_first("a", onward, "bde") == {"a": None, "b": "a", "d": "b"}
    assert [*breadth_first("a", onward, enough=2)] == ["a", "c", "b"]
