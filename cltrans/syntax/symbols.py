"""What names stand for. Symbols compare by identity, so two variables called `i` differ."""

from dataclasses import dataclass

from cltrans.syntax.types import Type


@dataclass(frozen=True, eq=False)
class Symbol:
    name: str
    type: Type
    attributes: tuple[str, ...] = ()  # each is a whole `__attribute__((...))`


@dataclass(frozen=True, eq=False)
class Variable(Symbol):
    """A variable, a parameter or a struct's member."""


@dataclass(frozen=True, eq=False)
class Typedef(Symbol):
    pass


@dataclass(frozen=True, eq=False)
class Constant(Symbol):
    """An enumerator, or a constant of the standard such as `M_PI_F`."""

    value: int | None = None


@dataclass(frozen=True, eq=False)
class Signature(Symbol):
    """A function that the source declares. `type` is its result."""

    parameters: tuple[Type, ...] = ()
