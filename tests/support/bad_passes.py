"""Passes that do harm, for a kernel that holds the literal 40."""

from dataclasses import dataclass

import cltrans
from cltrans.rewrite.templates import expression, statements
from cltrans.syntax import tree
from cltrans.syntax.visit import rewrite, update

HARM = {
    "crash": "$a[(ulong)($a[0] | 1) << 44] = 1;",
    "hang": "while (atomic_add($a, 0) != -7) {}",
}


@dataclass(frozen=True)
class Recount(cltrans.Transformation):
    name = "recount"
    to: int = 42

    def apply(self, module, context):
        def change(node):
            is_it = isinstance(node, tree.Literal) and node.value == 40
            return expression(str(self.to)) if is_it else node

        return rewrite(module, change)


@dataclass(frozen=True)
class Sabotage(cltrans.Transformation):
    name = "sabotage"
    how: str

    def apply(self, module, context):
        (kernel,) = context.kernels
        harm = statements(HARM[self.how], a=kernel.parameters[0].symbol)
        body = update(kernel.body, statements=(*harm, *kernel.body.statements))
        return rewrite(module, lambda node: body if node is kernel.body else node)
