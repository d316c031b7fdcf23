"""Unified diffs."""

from difflib import Match, SequenceMatcher

_NO_NEWLINE = "\n\\ No newline at end of file\n"


class LineMatcher(SequenceMatcher[str]):
    """Compares two lists of lines.

    Sees a pure insertion as one. difflib would match a kernel with its longer copy.
    """

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        at = 0
        for position, line in enumerate(self._new):
            if at < len(self._old) and line == self._old[at]:
                extends = blocks and blocks[-1].b + blocks[-1].size == position
                start = blocks.pop() if extends else Match(at, position, 0)
                blocks.append(start._replace(size=start.size + 1))
                at += 1
        if at < len(self._old):
            return super().get_matching_blocks()
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def unified_diff(old_text: str, new_text: str, old_name: str, new_name: str) -> str:
    old, new = _lines(old_text), _lines(new_text)
    output = []
    for hunk in LineMatcher(old, new).get_grouped_opcodes():
        first, last = hunk[0], hunk[-1]
        output.append(f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@\n")
        for kind, old_start, old_end, new_start, new_end in hunk:
            output += [(" " if kind == "equal" else "-") + line for line in old[old_start:old_end]]
            output += ["+" + line for line in new[new_start:new_end] if kind != "equal"]
    header = [f"--- {old_name}\n", f"+++ {new_name}\n"] if output else []
    return "".join(line if line.endswith("\n") else line + _NO_NEWLINE for line in header + output)


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _lines(text: str) -> list[str]:
    """Split at line feeds alone, as `patch` does."""
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + [last] * bool(last)
