import pickle
from itertools import combinations, pairwise

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import graphs, roles

from doalg import Graph, NotIdentifiable, identify
from doalg.api.gallery import gallery
from doalg.api.graph import as_diagram
from doalg.errors import GraphError, QueryError
from doalg.graph.diagram import Parts


def separated_in_networkx(graph, first, second, given):
    return nx.is_d_separator(graph.to_networkx(), set(first), set(second), set(given))


@given(graphs(), st.data())
def test_separation_agrees_with_networkx_and_with_the_projection(graph, data):
    sets = data.draw(roles(graph))
    assert graph.separated(*sets) == separated_in_networkx(graph, *sets) == graph.project().separated(*sets)


@given(graphs(), st.data())
def test_a_witness_is_an_open_path_of_the_graph(graph, data):
    first, second, given = data.draw(roles(graph))
    path = graph.open_path(first, second, given)
    assert (path is None) == graph.separated(first, second, given)
    if path:
        assert path.nodes[0] in first and path.nodes[-1] in second and len(set(path.nodes)) == len(path.nodes)
        for (a, b), arrow in zip(pairwise(path.nodes), path.arrows, strict=True):
            edges = graph.bidirected if arrow == "<->" else graph.directed
            assert (arrow != "<-" and (a, b) in edges) or (arrow != "->" and (b, a) in edges)
        for node, (before, after) in zip(path.nodes[1:], pairwise(path.arrows), strict=False):
            collider = before.endswith(">") and after.startswith("<")
            assert node in graph.ancestors(given) if collider else node not in given


@given(graphs(most=8))
def test_the_projection_follows_its_definition(graph):
    network = graph.to_networkx()
    hidden = set(network) - set(graph.observed)

    def reaches(a, b):
        return nx.has_path(network.subgraph({a, b} | hidden), a, b)

    pairs = list(combinations(graph.observed, 2))
    projection = graph.project()
    assert set(projection.nodes) == set(graph.observed)
    assert set(projection.directed) == {(a, b) for a, b in pairs if reaches(a, b)}
    confounded = [(a, b) for a, b in pairs if any(reaches(u, a) and reaches(u, b) for u in hidden)]
    assert set(map(frozenset, projection.bidirected)) == set(map(frozenset, confounded))
    links = nx.Graph(confounded)
    links.add_nodes_from(graph.observed)
    assert set(map(frozenset, graph.districts())) == set(map(frozenset, nx.connected_components(links)))


@given(graphs(), st.randoms())
def test_order_and_relatives_depend_on_the_graph_alone(graph, random):
    network = nx.DiGraph(graph.directed)
    network.add_nodes_from(graph.nodes)
    for node in graph.nodes:
        assert set(graph.ancestors(node)) == nx.ancestors(network, node) | {node}
        assert set(graph.descendants(node)) == nx.descendants(network, node) | {node}
    assert all(as_diagram(graph).index[a] < as_diagram(graph).index[b] for a, b in graph.directed)
    nodes, directed = (random.sample(items, len(items)) for items in (graph.nodes, graph.directed))
    again = Graph(Parts(nodes, directed, [(b, a) for a, b in graph.bidirected], as_diagram(graph).marks))
    assert (again, again.nodes, hash(again)) == (graph, graph.nodes, hash(graph))


def test_surgery():
    graph = Graph("Z -> X -> Y; X <-> Y; Z <-> Y")
    assert graph.cut(into="X") == Graph("X -> Y; Z <-> Y")
    assert graph.cut(out_of="X") == Graph("Z -> X <-> Y <-> Z")
    assert type(graph.cut(into="X")) is Graph


def test_a_graph_pickles_prints_and_never_changes():
    graph = Graph('X -> M -> Y; X <-> Y; X [exposure,pos="0,1.5"]; Z')
    assert pickle.loads(pickle.dumps(graph)) == graph != graph.marked(outcome="Y")
    assert repr(graph) == """Graph('X -> M -> Y; X <-> Y; X [exposure,pos="0,1.5"]; Z')"""
    with pytest.raises(AttributeError):
        graph.nodes = ()


def test_a_long_chain_needs_no_recursion():
    graph = Graph(" -> ".join(f"V{i}" for i in range(5000)))
    assert len(graph.open_path("V0", "V4999").nodes) == 5000
    assert graph.marked(latent=graph.nodes[1:-1]).project() == Graph("V0 -> V4999")
    assert repr(graph) == "<Graph with 5,000 nodes and 4,999 edges>"
    assert graph._repr_svg_() is None


@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda: Graph("Z -> A -> B -> C -> A; C -> D"), "cycle: A -> B -> C -> A"),
        (lambda: Graph("A <-> A"), "itself"),
        (lambda: Graph('" " -> A'), "blank"),
        (lambda: Graph("Smoking -> Y").parents("smokng"), "Did you mean Smoking"),
        (lambda: Graph("X -> Y").marked(hidden="X"), "not a mark"),
        (lambda: Graph("X -> Y").separated("X", "Y", "X"), "two of the sets"),
        (lambda: Graph('X -> Y; "Y_{X=x}"').swig("X"), "Rename"),
        (lambda: gallery("napkn"), "Did you mean napkin"),
    ],
)
def test_errors_name_the_cause(act, words):
    with pytest.raises(GraphError, match=words):
        act()


def test_a_node_of_a_single_world_graph_is_subscripted_by_the_actions_that_reach_it():
    swig = Graph("A -> L -> B -> Y; L <-> Y; Y [outcome]").swig({"A": 1, "B": None})
    assert swig == Graph(
        'A; "do(A=1)" -> "L_{A=1}" -> "B_{A=1}"; "do(B=b)" -> "Y_{B=b}" <-> "L_{A=1}"; "Y_{B=b}" [outcome]'
    )
    with pytest.raises(QueryError, match="marks no exposure"):
        Graph("X -> Y").swig()


def test_a_twin_network_shares_noise_and_what_no_action_reaches():
    twin = Graph("Z -> X -> M -> Y; Z -> Y; X <-> Y").twin("X")
    expected = Graph(
        'Z -> X -> M -> Y; "do(X=x)" -> "M_{X=x}" -> "Y_{X=x}"; Z -> {Y "Y_{X=x}"}; "U_{M}" -> {M "M_{X=x}"};'
        '"U_{X, Y}" -> {X Y "Y_{X=x}"}; {"U_{M}" "U_{X, Y}"} [latent]'
    )
    assert as_diagram(twin).parts._replace(positions={}) == as_diagram(expected).parts


@given(graphs(), st.data())
def test_ignorability_in_both_kinds_of_graph_is_the_back_door_criterion(graph, data):
    (x, *_), (y, *_), given = data.draw(roles(graph))
    given = [name for name in given if name not in graph.descendants(x)]
    outcome = f"{y}_{{{x}={x.lower()}}}" if y in graph.descendants(x) else y
    for worlds in (graph.swig(x), graph.twin(x)):
        ignorable = worlds.separated(outcome, x, [*given, f"do({x}={x.lower()})"])
        assert ignorable == separated_in_networkx(graph.cut(out_of=x), [x], [y], given)


def test_every_graph_of_the_gallery_has_its_marks_and_positions():
    for name in gallery():
        graph = gallery(name)
        assert graph.exposure and graph.outcome and graph.outcome <= set(graph.descendants(graph.exposure))
        assert len(set(graph.positions.values())) == len(graph.nodes) == len(set().union(*graph.directed))


def test_the_gallery_is_right_about_what_can_be_identified():
    names = gallery().keys() - {"selection", "transport"}
    failing = {name for name in names if isinstance(identify(gallery(name)), NotIdentifiable)}
    assert failing == {"bow", "butterfly", "instrument"}
