"""A pass in a package of its own: `cltrans apply k.cl -p specialize:argument=n,value=5`."""

from dataclasses import dataclass

from cltrans import toolkit as tk
from cltrans.toolkit import tree, types


@dataclass(frozen=True)
class Specialize(tk.Transformation):
    """Add a copy of the kernel for launches in which an integer argument has this value."""

    name = "specialize"
    argument: str
    value: int

    def transform_kernel(self, kernel: tree.Function, context: tk.PassContext) -> tk.Functions:
        tk.require_readable(kernel, context.analyses)
        position = self._position(kernel)
        variable = kernel.parameters[position].symbol
        type_ = variable.type.plain
        if not types.is_integer(type_) or not type_.limits[0] <= self.value <= type_.limits[1]:
            raise tk.Obstacle(f"'{self.argument}' is no integer that can be {self.value}")
        if variable in tk.assigned(kernel) | tk.escaping(kernel):
            raise tk.Obstacle(f"it may change '{self.argument}'")

        def substitute(node: tree.Node) -> tree.Node:
            is_use = isinstance(node, tree.Name) and node.symbol is variable
            return tk.literal(self.value, type_) if is_use else node

        name = context.names.fresh(f"{kernel.name}_fixed_{self.argument}")
        entry = tk.copy_of(tk.rewrite(kernel, substitute), name)
        # A plan sees an argument's bytes as a number without a sign.
        has_value = tk.formula("==", tk.formula("argument", position), self.value % 2**type_.bits)
        context.add_variant(kernel, entry.name, tk.Stage(requires=(has_value,)))
        context.remark(kernel, f"for launches with {self.argument} = {self.value}", applied=True)
        return kernel, entry

    def _position(self, kernel: tree.Function) -> int:
        names = [parameter.symbol.name for parameter in kernel.parameters]
        if self.argument not in names:
            raise tk.Obstacle(f"it has no argument '{self.argument}'")
        return names.index(self.argument)
