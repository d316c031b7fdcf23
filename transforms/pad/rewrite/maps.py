"""The functions that map an index in the new code."""

from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import tree

from ..layouts import Skew, Swizzle


def row_number(index: str, row: int) -> str:
    """A shift also rounds a negative index down, which a pointer into the array may have."""
    return f"({index} >> {row.bit_length() - 1})" if row & row - 1 == 0 else f"({index} / {row})"


def times(factor: int) -> str:
    return f" * {factor}" * (factor > 1)


class Maps:
    """One function for each map and size of element, shared by a file's kernels."""

    def __init__(self) -> None:
        self.made: dict[str, tree.Function] = {}

    def function(self, layout: Skew | Swizzle, element: int, names: tk.Names) -> tree.Function:
        row = layout.row // element
        if isinstance(layout, Skew):
            gap = layout.gap // element
            name, value = "skewed", f"i + {row_number('i', row)}{times(gap)}"
            comment = f"Leaves {gap} free after every {row} elements"
        else:
            turn = f"{row_number('i', row)}{times(layout.step // element)}"
            name, value = "swizzled", f"i ^ ({turn} & {layout.span // element - 1})"
            comment = f"Reorders each row of {row} elements in its own way"
        if value not in self.made:
            made = tk.function(f"int $name(int i) {{ return {value}; }}", name=names.fresh(name))
            self.made[value] = replace(made, comment=f"{comment}, to spread them over the banks.")
        return self.made[value]
