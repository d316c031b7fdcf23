"""The launch of a padded entry, where the kernel cannot simply be changed in place."""

from cltrans.plan.formula import Value, apply, fold, labelled
from cltrans.plan.variants import Limit, Stage
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Symbol

from .decision import Decision

_CONFLICTING_MULTIPLE = 8  # strides that are no multiple of this have only mild conflicts


def stage(kernel: tree.Function, decision: Decision) -> Stage | None:
    """None where every launch of the original suits the new kernel too."""
    parameters: list[Symbol] = [parameter.symbol for parameter in kernel.parameters]
    sizes = decision.run.trace.blocks
    resized: list[tuple[int, Value]] = []
    growth: list[Value] = []
    grows, strides = False, set[Symbol]()
    for verdict in decision.changed:
        assert verdict.scheme
        layout = verdict.scheme.layout
        strides.update(*(each.site.strides for each in verdict.phases))
        for block in verdict.usage.blocks:
            if block not in parameters:
                grows |= layout.size(sizes[block] or 0) != sizes[block]
                continue
            given = labelled(f"{block.name}_bytes", apply("argument", parameters.index(block)))
            resized.append((parameters.index(block), layout.size(given)))
            growth.append(fold("-", layout.size(given), given))
    # Beside an argument, an array that grows could take room that the host counts on.
    has_arguments = any(block in parameters for block in sizes)
    requires = tuple(
        apply(
            "==",
            apply("&", labelled(each.name, apply("argument", position)), _CONFLICTING_MULTIPLE - 1),
            0,
        )
        for position, each in enumerate(parameters)
        if each in strides and t.is_integer(each.type)
    )
    if decision.group_limits:
        # With no local size given, the driver may choose any.
        requires += (apply("<", 0, apply("local_size", 0)),)
    requires += tuple(
        apply("<=", apply("local_size", along), most)
        for along, most in decision.group_limits.items()
    )
    if not (resized or requires or (grows and has_arguments) or decision.needs_entry):
        return None
    limit = Limit(
        fold("+", 0, *growth), apply("local_memory_left"), "padding", "the free local memory"
    )
    return Stage(requires=requires, limits=(limit,), resized=tuple(resized))
