"""The original's answers to the work-item functions, in a group that loops over the grid."""

from cltrans.analysis.effects import dimension
from cltrans.rewrite.templates import call, expression
from cltrans.syntax import tree

from ..analyse.grid import ANSWERED, LINEAR_ID
from .workshop import Workshop

_ANSWERS = {
    "get_global_id": "$id",
    "get_global_size": "$size",
    "get_group_id": "($id - get_global_offset($d)) / get_local_size($d)",
    "get_num_groups": "$size / get_local_size($d)",
}


def answer(question: tree.Call, shop: Workshop) -> tree.Expr:
    """The call itself where the real answer is the original's."""
    if not shop.ids or question.name not in (*ANSWERED, LINEAR_ID):
        return question

    def along(template: str, d: int) -> tree.Expr:
        return expression(template, id=shop.ids[d], size=shop.sizes[d], d=d)

    if question.name == LINEAR_ID:
        x, y, z = (along("$id - get_global_offset($d)", d) for d in range(3))
        return expression(
            "($z * $h + $y) * $w + $x", x=x, y=y, z=z, w=shop.sizes[0], h=shop.sizes[1]
        )
    template, asked = _ANSWERS[question.name], dimension(question)
    if asked is not None:
        return along(template, asked) if asked in shop.ids else question
    beyond = expression("0" if question.name.endswith("_id") else "1")
    answers = (along(template, d) for d in range(3))
    return call(shop.support.pick, question.arguments[0], *answers, beyond)
