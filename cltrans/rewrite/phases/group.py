"""The variables in which one work-item walks through the group that it stands for."""

from cltrans.analysis import variables
from cltrans.rewrite.templates import declare, expression, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins.constants import SIZE_T
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Variable

_CONSTANT = SIZE_T.qualified(t.Qualifiers(const=True))


class Group:
    """In the first `rank` dimensions. The others must have one work-item."""

    def __init__(self, rank: int, names: Names) -> None:
        axes = "xyz"[:rank]
        self.sizes = [Variable(names.fresh(f"size_{axis}"), t.ULONG) for axis in axes]
        self.ids = [Variable(names.fresh(f"item_{axis}"), SIZE_T) for axis in axes]
        self._starts = [Variable(names.fresh(f"start_{axis}"), _CONSTANT) for axis in axes]
        # Which of the group's work-items it is, counted through all dimensions.
        self.item = Variable(names.fresh("item"), _CONSTANT) if rank > 1 else self.ids[0]

    @property
    def answers(self) -> dict[str, tree.Expr]:
        """What the work-item functions would have said."""
        templates = {
            "get_local_id": "$id",
            "get_local_size": "$size",
            "get_global_id": "$start + $id",
            "get_global_size": "get_num_groups($d) * $size",
        }
        return {
            f"{name}({d})": expression(text, d=d, id=id_, size=self.sizes[d], start=self._starts[d])
            for name, text in templates.items()
            for d, id_ in enumerate(self.ids)
        }

    def prologue(self, kernel: tree.Function) -> list[tree.Stmt]:
        """Declares what the kernel needs of the group's first global id."""
        used, text = variables.used(kernel), "get_global_offset($d) + get_group_id($d) * $size"
        return [
            declare(start, expression(text, d=d, size=self.sizes[d]))
            for d, start in enumerate(self._starts)
            if start in used
        ]

    @property
    def count(self) -> tree.Expr:
        holes = dict(zip("xyz", self.sizes, strict=False))
        return expression(" * ".join(f"${axis}" for axis in holes), **holes)

    def for_each(self, statements: list[tree.Stmt]) -> tree.Stmt:
        """The loops that run the statements for every work-item. `continue` goes on to the next."""
        if len(self.ids) > 1 and any(self.item in variables.used(each) for each in statements):
            index = expression("$id", id=self.ids[-1])
            for id_, size in zip(self.ids[-2::-1], self.sizes[-2::-1], strict=True):
                index = expression("$index * $size + $id", index=index, size=size, id=id_)
            statements = [declare(self.item, index), *statements]
        loop: tree.Stmt = tree.Block(tuple(statements))
        for id_, size in zip(self.ids, self.sizes, strict=True):
            text = "for (size_t $id = 0; $id < $size; $id++) $body;"
            loop = statement(text, id=id_, size=size, body=loop)
        return loop
