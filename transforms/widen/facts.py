"""What all the ways to widen one kernel need to know of it."""

from functools import cached_property, reduce

from cltrans import toolkit as tk
from cltrans.toolkit import tree

from .conversions import may_overflow
from .divisions import divisors_to_check, require_no_narrowed_division


class KernelFacts:
    def __init__(
        self, kernel: tree.Function, analyses: tk.Analyses, target: tk.Target, is_exact: bool
    ) -> None:
        self.function, self.analyses, self.target = kernel, analyses, target
        self.is_exact = is_exact  # even the last bit of a built-in must stay
        self.functions = analyses.call_graph.reachable(kernel)
        self.keeps_groups = tk.sees_groups(self.functions)
        self.conversions_may_overflow = may_overflow(kernel, analyses, target)
        self.divisors = divisors_to_check(self.functions, lambda: self.values, target.faults)
        if is_exact and tk.Fault.NARROWED_DIVISION in target.faults:
            require_no_narrowed_division(self.functions)

    @cached_property
    def values(self) -> tk.Values:
        return tk.Values(self.function, self.analyses, small_grid=True)

    @cached_property
    def own_vectors(self) -> tk.cost.OwnVectors:
        """Whether a CPU's driver would put the original on vectors."""
        if self.keeps_groups:
            return tk.cost.OwnVectors.NEVER
        return tk.cost.own_vectors(self.values, self.target)

    def is_uneven(self, loop: tree.Loop) -> bool:
        """Whether a work-item's own data says when it ends."""
        return _identity(loop) in self._uneven

    @cached_property
    def _uneven(self) -> set[object]:
        def ends_on_data(loop: tk.places.Loop) -> bool:
            leaving = {x for x in tk.exits(loop.node.body) if not isinstance(x, tree.Continue)}
            tests = (x for x in tk.find(loop.node, tree.If) if leaving & {*tk.exits(x)})
            return is_loaded(loop.test) or any(map(self.tests_data, tests))

        return {_identity(each.node) for each in self.values.loops if ends_on_data(each)} - {None}

    def tests_data(self, branch: tree.If | tree.Conditional) -> bool:
        return self.is_data(branch.condition)

    def is_data(self, test: tree.Expr) -> bool:
        return any(is_loaded(x.value) for x in self.values.evaluations.get(test, ()))

    def parts_neighbours(self, branch: tree.If | tree.Conditional) -> bool:
        """Whether it may do so anywhere, and not only at an edge: by data, or as `x % 2` does."""
        return self.tests_data(branch) or self._has_period(branch.condition)

    def _has_period(self, test: tree.Expr) -> bool:
        return any(_is_periodic(x.value) for x in self.values.evaluations.get(test, ()))

    @cached_property
    def always_parts_neighbours(self) -> bool:
        """Whether a test such as `x % 2` does so on any data."""
        branches = (x for each in self.functions for x in tk.find(each, tree.If))
        return any(self._has_period(each.condition) for each in branches)

    def trips_of(self, loop: tree.Loop) -> tk.Value:
        """0 where the host cannot tell."""
        own = (x for x in self.values.loops if _identity(x.node) is (_identity(loop) or self))
        way = next(map(tk.cost.likely_trips, own), None)
        if not way or not all(map(tk.is_known_to_host, way)):
            return 0
        return tk.fold("ceil_div", *map(tk.as_formula, way))

    @cached_property
    def busy_sizes(self) -> tuple[tk.Value, ...]:
        """Of the grid, less what a guard such as `x < width` keeps from its loops or its stores."""
        box, ids = tk.boxes.Box(), {d: self.values.grid.neighbours(d)[0] for d in range(3)}
        loops = [each.outside for each in self.values.loops if not tk.cost.known_trips(each)]
        stores = [x.place.guard for x in self.values.accesses if x.writes and x.space != "private"]
        shared = (reduce(tk.places.Guard.shared_with, each) for each in (loops, stores) if each)
        for test in dict.fromkeys(x for each in shared for x in each.tests()):
            box = box.where(test, ids) or box
        whole = tk.requirements.SIZES
        sizes = (box.size(each) for each in range(3))
        return tuple(x if x in whole else tk.fold("max", x, 0) for x in sizes)

    @cached_property
    def ignores_dimension_0(self) -> bool:
        """Whether neighbours there only repeat each other's accesses."""
        return not any(
            each.synchronizes
            or (each.size is None and 0 in self.values.used_dimensions)  # an image, say
            or 0 in each.address.dimensions
            or any(0 in guard.test.dimensions for guard in each.place.guard.below())
            for each in self.values.accesses
        )

    def needs_real_division(self, division: tree.Binary) -> bool:
        """Whether the original really divides there, and does not shift or multiply."""
        return tk.as_written(division.right).origin in self._real_divisors

    @cached_property
    def _real_divisors(self) -> set[object]:
        divisions = filter(tk.effects.may_trap, self.values.evaluations)
        divisors = (tk.as_written(tk.effects.divisor_of(each)) for each in divisions)
        return {
            x.origin for x in divisors if x.origin and tk.cost.needs_real_division(x, self.values)
        }

    def is_mostly_a_run(self, load: tree.Expr) -> bool:
        """Whether neighbours read neighbouring elements, if they are far from any edge."""
        return load.origin in self._runs

    @cached_property
    def _runs(self) -> set[object]:
        accesses = (each for each in self.values.accesses if each.node.origin)
        return {x.node.origin for x in accesses if tk.cost.usual_step(x.offset) == x.size}


def is_loaded(value: tk.Polynomial) -> bool:
    """Whether it depends on data that differs between neighbours."""
    return any(
        isinstance(x, tk.polynomials.Unknown) and 0 in x.value.dimensions for x in value.leaves()
    )


def _is_periodic(value: tk.Polynomial) -> bool:
    return any(
        (x.op == "remainder" or (x.op == "&" and any(each.constant for each in x.operands)))
        and tk.cost.usual_step(x.value)
        for x in value.nested_atoms()
        if isinstance(x, tk.polynomials.Operation)
    )


def _identity(loop: tree.Loop) -> object:
    """What outlasts the rewrites before the lowering, if anything does."""
    return next((each.origin for each in tk.walk(loop.body) if each.origin), None)
