"""The dependency file that make, Ninja and CMake read."""

import re
from collections.abc import Sequence
from pathlib import Path

from cltrans.errors import UsageError


def depfile_text(targets: Sequence[Path], source: Path | None, others: Sequence[Path]) -> str:
    """A make rule by which the targets depend on the source and on `others`.

    Each of `others` also gets an empty rule, so that deleting one does not stop the build.
    """
    needed = [*([source] if source else []), *dict.fromkeys(others)]
    rule = " ".join(map(_word, targets)) + ":" + "".join(f" \\\n  {_word(p)}" for p in needed)
    return "\n\n".join([rule, *(f"{_word(path)}:" for path in dict.fromkeys(others))]) + "\n"


def _word(path: Path) -> str:
    text = path.as_posix()
    # These would start a recipe, an assignment or a pattern, and no escape suits every reader.
    if found := re.search(r"[\x00-\x1f;=|%*?\[\\]|\(.*\)$", text):
        raise UsageError(f"a dependency file cannot name {text!r}; rename it without {found[0]!r}")
    return re.sub(r"[ #]|:(?!/)", r"\\\g<0>", text).replace("$", "$$")
