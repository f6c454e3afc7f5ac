import networkx as nx
import numpy as np

from combiner.groups import connected_groups


def test_the_groups_are_the_connected_components():
    rng = np.random.default_rng(0)
    for _ in range(50):
        links = [rng.choice(30, rng.integers(0, 4)).tolist() for _ in range(rng.integers(0, 25))]
        graph = nx.empty_graph(30)
        graph.add_edges_from((link[0], member) for link in links for member in link)
        assert connected_groups(range(30), links) == sorted(map(sorted, nx.connected_components(graph)))
