"""The service of `profile`, on which `record` builds: it hears of each shape of launch."""

from dataclasses import dataclass

from cltrans.analysis.steering import steering_arguments
from cltrans.errors import SourceError
from cltrans.intercept.headers import require_unchanged
from cltrans.intercept.news import Launched, Shape
from cltrans.intercept.reading import source_of
from cltrans.intercept.server import Fields, Tell
from cltrans.intercept.service import Service, UnusableError
from cltrans.location import decode
from cltrans.pipeline import plan_of, run
from cltrans.plan.variants import LaunchPlan

_ROLES = {"buffer": "b", "image": "i", "sampler": "s", "local": "l"}


@dataclass(frozen=True)
class Known:
    kernel: Launched
    plan: LaunchPlan
    roles: str  # also v for a value, and S for one that steers a loop


@dataclass(frozen=True)
class Argument:
    """As `c/captures.c` describes it."""

    role: str
    facts: list[int]
    content: bytes


class Shapes(Service):
    needs_sources = True

    def __init__(self, tell: Tell) -> None:
        super().__init__(tell)
        self._known: dict[str, Known] = {}
        self._headers: dict[str, object] = {}

    def prepared(self, id_: str, kernel: Launched, built_at: int) -> Fields:
        with self.working:
            source = source_of(kernel, built_at)
            try:
                unit = source.unit_of(kernel.name)
            except SourceError as error:
                raise UnusableError(f"cltrans cannot read its source: {error.message}") from None
            require_unchanged(list(unit.files[1]), built_at)
            if self._headers.setdefault(id_, unit.files[1]) != unit.files[1]:
                raise UnusableError("it was built again with other headers")
            if id_ not in self._known:
                plan = plan_of(run(unit, {}, source.target), kernel.name)
                steering = steering_arguments(unit.module, kernel.name)
                roles = (
                    "S" if at in steering else _ROLES.get(each.kind, "v")
                    for at, each in enumerate(plan.parameters)
                )
                self._known[id_] = Known(kernel, plan, "".join(roles))
        return [self._known[id_].roles.encode()]

    def launch(self, question: str, fields: Fields) -> Fields:
        id_, name, grid = map(decode, fields[:3])
        known, (rank, *sides) = self._known[id_], map(int, grid.split())
        parts = zip(known.roles, fields[3::2], fields[4::2], strict=True)
        arguments = [
            Argument(role, [*map(int, facts.split())], data) for role, facts, data in parts
        ]
        size, group, offset = (tuple(sides[at : at + rank]) for at in (0, 3, 6))
        given = list(zip(known.plan.parameters, arguments, strict=True))
        shape = Shape(
            id_, name, size, group if any(group) else None, offset if any(offset) else None,
            {at: each.content for at, each in enumerate(arguments) if each.role in "vS"},
            {at: each.facts[3] for at, each in enumerate(arguments) if each.role in "bi"},
            {own.name: own.number(each.content) for own, each in given if each.role == "S"},
        )  # fmt: skip
        if question == "launch":
            self.save(known, shape, arguments)
            return []
        self.tell(shape)
        return [b"wanted"] if self.wants(shape) else []

    def wants(self, shape: Shape) -> bool:
        """Whether the layer should send the contents of its memory."""
        return False

    def save(self, known: Known, shape: Shape, arguments: list[Argument]) -> None:
        raise NotImplementedError
