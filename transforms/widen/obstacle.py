"""Why a kernel or a function cannot be widened."""

from cltrans.syntax.tree import Node


class Obstacle(Exception):  # noqa: N818
    """The message says what is in the way and what to change. It becomes a remark."""

    def __init__(self, message: str, at: Node | None = None) -> None:
        super().__init__(message)
        self.at = at
