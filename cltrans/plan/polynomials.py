"""A value in the kernel as a formula that the host can work out before the launch."""

from cltrans.analysis.symbolic.polynomials import Argument, Atom, GridValue, Operation, Polynomial
from cltrans.plan.formula import Value, apply, fold, labelled

_OF_THE_LAUNCH = ("get_global_size", "get_global_offset", "get_local_size", "get_num_groups")


def is_known_to_host(value: Polynomial) -> bool:
    """Whether it is made of a kernel's arguments and the sizes of its grid."""
    return all(
        isinstance(atom, Argument)
        or (isinstance(atom, GridValue) and atom.function in _OF_THE_LAUNCH)
        for atom in value.leaves()
    )


def as_formula(value: Polynomial) -> Value:
    """It must be `is_known_to_host`. A local size that the launch does not give reads as 0."""
    total: Value = 0
    for monomial, factor in value.terms.items():
        term: Value = factor
        for atom in monomial:
            term = fold("*", term, _of_atom(atom))
        total = fold("+", total, term)
    return total


def _of_atom(atom: Atom) -> Value:
    if isinstance(atom, Operation):
        return fold(atom.op, *map(as_formula, atom.operands))
    if isinstance(atom, Argument):
        least, most = atom.limits
        raw = fold(">>", apply("argument", atom.position), 8 * atom.start)
        bits = (most - least).bit_length()
        return labelled(atom.name, fold("signed" if least else "unsigned", raw, bits))
    assert isinstance(atom, GridValue)
    if atom.function == "get_num_groups":
        return apply("global_size", atom.dimension) // apply("local_size", atom.dimension)
    return apply(atom.function.removeprefix("get_"), atom.dimension)
