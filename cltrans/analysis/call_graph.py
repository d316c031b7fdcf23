"""Which function calls which."""

from collections.abc import Container, Iterable

from cltrans.syntax.tree import Call, Function, Module
from cltrans.syntax.visit import walk_with_bounds


class CallGraph:
    """`graph` is a networkx digraph of the defined functions' names; an edge holds its `call`."""

    def __init__(self, module: Module) -> None:
        import networkx as nx  # slow to load, so only on use

        self._functions, self._sizes = module.functions, dict[str, int]()
        self.graph: nx.DiGraph[str] = nx.DiGraph()
        self.graph.add_nodes_from(self._functions)
        for function in self._functions.values():
            for call in walk_with_bounds(function):
                if isinstance(call, Call) and call.callee and call.name in self._functions:
                    self.graph.add_edge(function.name, call.name, call=call)
        if not nx.is_directed_acyclic_graph(self.graph):
            cycle = nx.find_cycle(self.graph)
            path = " -> ".join([edge[0] for edge in cycle] + [cycle[0][0]])
            closing: Call = self.graph.edges[cycle[-1][0], cycle[-1][1]]["call"]
            raise closing.error(f"OpenCL C forbids recursion: {path}")

    def reachable(self, *functions: Function) -> list[Function]:
        """The functions and all that they may call, callees first."""
        import networkx as nx

        names = (n for each in functions for n in nx.dfs_postorder_nodes(self.graph, each.name))
        return [self._functions[name] for name in dict.fromkeys(names)]

    def reachable_beyond(self, function: Function, known: Container[str]) -> list[Function]:
        """As `reachable`, but without entering the functions that are `known`."""
        import networkx as nx

        rest = nx.subgraph_view(self.graph, filter_node=lambda name: name not in known)
        names = () if function.name in known else nx.dfs_postorder_nodes(rest, function.name)
        return [self._functions[name] for name in names]

    def written_out_size(self, function: Function) -> int:
        """Its nodes, if each call were replaced by its function."""
        for each in self.reachable_beyond(function, self._sizes):
            self._sizes[each.name] = sum(
                self._sizes.get(node.name, 1) if isinstance(node, Call) and node.callee else 1
                for node in walk_with_bounds(each)
            )
        return self._sizes[function.name]

    def callees_of(self, names: Iterable[str]) -> set[str]:
        """These functions and all that they may call."""
        import networkx as nx

        return {name for layer in nx.bfs_layers(self.graph, list(names)) for name in layer}

    def callers_of(self, names: Iterable[str]) -> set[str]:
        """These functions and all that may call them."""
        import networkx as nx

        upwards = self.graph.reverse(copy=False)
        return {name for layer in nx.bfs_layers(upwards, list(names)) for name in layer}
