"""The launch of a padded entry, where the kernel cannot simply be changed in place."""

from cltrans import toolkit as tk
from cltrans.toolkit import Value, fold, formula, formulas, symbols, tree
from cltrans.toolkit import types as t

from .decision import Decision

_CONFLICTING_MULTIPLE = 8  # strides that are no multiple of this have only mild conflicts


def stage(kernel: tree.Function, decision: Decision) -> tk.Stage | None:
    """None where every launch of the original suits the new kernel too."""
    parameters: list[symbols.Symbol] = [parameter.symbol for parameter in kernel.parameters]
    sizes = decision.run.trace.blocks
    resized: list[tuple[int, Value]] = []
    growth: list[Value] = []
    grows, strides = False, set[symbols.Symbol]()
    for verdict in decision.changed:
        assert verdict.scheme
        layout = verdict.scheme.layout
        strides.update(*(each.site.strides for each in verdict.phases))
        for block in verdict.usage.blocks:
            if block not in parameters:
                grows |= layout.size(sizes[block] or 0) != sizes[block]
                continue
            given = formulas.labelled(
                f"{block.name}_bytes", formula("argument", parameters.index(block))
            )
            resized.append((parameters.index(block), layout.size(given)))
            growth.append(fold("-", layout.size(given), given))
    # Beside an argument, an array that grows could take room that the host counts on.
    has_arguments = any(block in parameters for block in sizes)
    requires = tuple(
        formula(
            "==",
            formula(
                "&",
                formulas.labelled(each.name, formula("argument", position)),
                _CONFLICTING_MULTIPLE - 1,
            ),
            0,
        )
        for position, each in enumerate(parameters)
        if each in strides and t.is_integer(each.type)
    )
    if decision.group_limits:
        # With no local size given, the driver may choose any.
        requires += (formula("<", 0, formula("local_size", 0)),)
    requires += tuple(
        formula("<=", formula("local_size", along), most)
        for along, most in decision.group_limits.items()
    )
    if not (resized or requires or (grows and has_arguments) or decision.needs_entry):
        return None
    limit = tk.Limit(
        fold("+", 0, *growth), formula("local_memory_left"), "padding", "the free local memory"
    )
    return tk.Stage(requires=requires, limits=(limit,), resized=tuple(resized))
