"""Why a pass cannot rewrite a kernel."""

from cltrans.syntax.tree import Node


class Obstacle(Exception):  # noqa: N818
    """The message says what is in the way and what to change.

    `kernel_by_kernel` makes it a remark. One that leaves a pass becomes the user's `SourceError`.
    """

    def __init__(self, message: str, at: Node | None = None) -> None:
        super().__init__(message)
        self.at = at
