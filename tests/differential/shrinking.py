"""Making a failure small. It works on the saved case, so it outlives changes to the generator."""

import re
from dataclasses import replace

from .case import NEEDED


def shrunk(case, still_fails):
    """Takes one simplification after another, until none keeps the failure."""
    steps, previous = (
        (_fewer_kernels, _fewer_launches, _fewer_passes, _fewer_statements, _fewer_options),
        None,
    )
    while case != previous:
        previous = case
        for step in steps:
            tried = 0
            while tried < len(candidates := step(case)):
                if still_fails(candidates[tried]):
                    case = candidates[tried]
                else:
                    tried += 1
    return case


def _without_each(items):
    return [items[:n] + items[n + 1 :] for n in range(len(items))]


def _fewer_kernels(case):
    names = [kernel.name for kernel in case.kernels]
    return [case.only(*kept) for kept in _without_each(names) if kept]


def _fewer_launches(case):
    return [
        replace(
            case, kernels=[replace(k, launches=kept) if k is kernel else k for k in case.kernels]
        )
        for kernel in case.kernels
        for kept in _without_each(kernel.launches)
        if kept
    ]


def _fewer_passes(case):
    return [replace(case, passes=kept) for kept in _without_each(case.passes or []) if kept]


def _fewer_options(case):
    found = []
    for n, spec in enumerate(case.passes or []):
        name, _, options = spec.partition(":")
        for kept in _without_each(options.split(",")) if options else ():
            shorter = f"{name}:{','.join(kept)}".removesuffix(":")
            found.append(replace(case, passes=[*case.passes[:n], shorter, *case.passes[n + 1 :]]))
    return found


def _fewer_statements(case):
    """The last come first, so that a declaration's turn is after that of its uses."""
    lines, found = case.source.split("\n"), []
    for start, end in sorted(_statements(lines), key=lambda span: -span[1]):
        rest = lines[:start] + lines[end:]
        if not _is_used(lines[start:end], lines[end:]):
            source = re.sub(r"\n{3,}", "\n\n", "\n".join(rest))
            found.append(replace(case, source=source).only(*(k.name for k in case.kernels)))
    return found


def _statements(lines):
    """The spans of the lines and blocks that may go."""
    opened = []
    for n, line in enumerate(lines):
        if not line.startswith(" "):
            if line.startswith("typedef"):
                yield n, n + 1
            continue
        if line.endswith("{"):
            opened.append(n)
        elif line.lstrip().startswith("}"):
            yield opened.pop(), n + 1
        elif not line.endswith(NEEDED):
            declares_array = lines[n + 1].endswith(NEEDED) and "barrier" not in lines[n + 1]
            yield n, n + 1
            if declares_array and _declared(line) and _declared(line) in lines[n + 1]:
                yield n, n + 2


def _declared(line):
    found = re.match(r" +(?:const |__\w+ )*(?!return)\w+ \*?(\w+)(?: =|\[)", line)
    return found and found[1]


def _is_used(removed, later):
    """Spares the driver a build that must fail."""
    if removed[0].startswith("typedef"):
        return removed[0].split()[-1].rstrip(";") in "\n".join(later)
    name = _declared(removed[0])
    rest = "\n".join(later).partition("\n}")[0]
    return name and re.search(rf"\b{name}\b", rest)
