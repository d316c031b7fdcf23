"""What the host can tell of a launch: the work-items that do anything, and the loops' trips."""

from cltrans import toolkit as tk
from cltrans.toolkit import Polynomial, fold, places, polynomials, registers, tree

from .ranges import Atom, Conditions, Ranges, is_followed


class Domain:
    def __init__(self, memory: registers.Memory) -> None:
        self.memory, self.values = memory, memory.values
        self.ids = {along: self.values.grid.neighbours(along)[0] for along in range(3)}
        self.box, self.implied = tk.boxes.working_box(memory.kernel, self.values, memory.effects)
        self.trips: dict[Atom, Polynomial] = {}  # by a loop's `trip`
        self._conditions: dict[Atom, Conditions] = {}
        for loop in self.values.loops:
            self._count(loop)

    def can_follow(self, value: Polynomial) -> bool:
        return is_followed(value, dict.fromkeys([*self.ids.values(), *self.trips]))

    def is_counted(self, loops: tuple[places.Loop, ...]) -> bool:
        return all(each.trip in self.trips for each in loops)

    def conditions(self, loop: places.Loop) -> Conditions:
        """Under which its count is right, and not 0."""
        return self._conditions[loop.trip]

    def ranges(self, box: tk.boxes.Box | None = None, last: Atom | None = None) -> Ranges:
        """Within the loops. The `last` also takes the value with which its loop ends."""
        box = box or self.box
        ids = {id_: (box.begins[d], fold("-", box.ends[d], 1)) for d, id_ in self.ids.items()}
        trips = {
            trip: (0, tk.as_formula(count - (trip is not last)))
            for trip, count in self.trips.items()
        }
        return Ranges({**ids, **trips})

    def _count(self, loop: places.Loop) -> None:
        test = polynomials.operation_of(loop.test, "<=", "!=")
        if not test or isinstance(loop.node, tree.DoWhile) or tk.exits(loop.node.body):
            return
        step, room = tk.unwrapped(test.operands[1])[0].split(loop.trip)
        if not step.constant or not tk.is_known_to_host(room):
            return
        if test.op == "!=":
            count = room.divided(-step.constant)
        elif step.constant == -1:
            count = room + 1
        else:
            count = (
                tk.Algebra().apply("quotient", room - step, -step) if step.constant < 0 else None
            )
        if count is None or not is_followed(
            test.operands[1], dict.fromkeys([*self.ids.values(), loop.trip])
        ):
            return
        self.trips[loop.trip] = count
        ranges = self.ranges(last=loop.trip)
        ranges.of(test.operands[1])
        ranges.require(1, ranges.of(count)[0])
        self._conditions[loop.trip] = ranges.conditions
