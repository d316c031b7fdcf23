"""`#if` and its kin: which lines are active, and a record of what each choice depended on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from cltrans.location import Span
from cltrans.syntax import limits
from cltrans.syntax.tokens import Token

_OPENERS = ("if", "ifdef", "ifndef")
DIRECTIVES = (*_OPENERS, "elif", "elifdef", "elifndef", "else", "endif")


@dataclass(frozen=True)
class Condition:
    """One evaluated condition."""

    text: str  # as an `#if` expression
    outcome: bool
    outside: frozenset[str]  # the names it consulted that the source had not set
    inside: frozenset[str]  # and those that it had
    features: tuple[tuple[str, bool], ...] = ()  # each `__has_builtin(x)` or so, and its answer


@dataclass(eq=False)
class Conditional:
    """An `#if` with all its branches, taken or not."""

    span: Span  # from the `if` to the `endif`
    parent: Conditional | None  # the one around it in the same file
    conditions: list[Condition] = field(default_factory=list)
    # The code and directives of every branch, but for those of inner conditionals.
    lines: list[list[Token]] = field(default_factory=list)
    ends_in_declaration: bool = False  # some branch stops short of a `;` or a `}`
    takes_elifdef: bool = False  # its branch is one that compilers before clang 13 pass over
    is_include_guard: bool = False


@dataclass
class _Open:
    """A conditional whose `#endif` is yet to come."""

    opening: Token
    record: Conditional
    last_word: str = ";"  # of the code so far in the branch at hand
    is_taken: bool = False
    has_else: bool = False


class ConditionalStack:
    """Follows the conditionals of one file."""

    def __init__(self, evaluate: Callable[[Token, list[Token]], Condition]) -> None:
        self._evaluate = evaluate
        self._open: list[_Open] = []
        self._active_depth = 0  # how many of the open conditionals are in their taken branch

    @property
    def is_active(self) -> bool:
        return self._active_depth == len(self._open)

    def note(self, line: list[Token]) -> None:
        """Record a line that is no conditional directive."""
        for innermost in self._open[-1:]:
            innermost.record.lines.append(line)
            if line[0].text != "#":
                innermost.last_word = line[-1].text

    def enter(self, directive: Token) -> Conditional | None:
        """The new record, if the directive opens a conditional. `branch` must follow."""
        if directive.text not in _OPENERS:
            return None
        if len(self._open) >= limits.NESTING:
            raise directive.error(f"#if nests more than {limits.NESTING:,} deep")
        record = Conditional(directive.spelling, self._open[-1].record if self._open else None)
        self._open.append(_Open(directive, record))
        return record

    def branch(self, directive: Token, words: list[Token]) -> None:
        """Carry out a conditional directive."""
        if not self._open:
            raise directive.error(f"#{directive.text} without #if")
        current, outer_depth = self._open[-1], len(self._open) - 1
        record = current.record
        record.ends_in_declaration |= current.last_word not in (";", "}")
        self._active_depth = min(self._active_depth, outer_depth)
        if directive.text == "endif":
            self._open.pop()
            record.span = record.span._replace(end=directive.end)
            if record.ends_in_declaration and self._open:
                self._open[-1].last_word = ""
            return
        if current.has_else:
            raise directive.error(f"#{directive.text} after #else")
        current.has_else = directive.text == "else"
        if self._active_depth < outer_depth or current.is_taken:
            return
        if not current.has_else:
            record.conditions.append(self._evaluate(directive, words))
        current.is_taken = current.has_else or record.conditions[-1].outcome
        record.takes_elifdef = current.is_taken and directive.text in ("elifdef", "elifndef")
        self._active_depth += current.is_taken

    def finish(self) -> None:
        for unclosed in self._open[-1:]:
            raise unclosed.opening.error(f"this #{unclosed.opening.text} has no #endif")


def include_guard(lines: list[list[Token]]) -> Token | None:
    """The `ifndef` or `if` of an include guard, which spans the file and defines its own name."""
    lines = [line for line in lines if [token.text for token in line] != ["#", "pragma", "once"]]
    if len(lines) < 4:
        return None
    test, definition = ([t.text for t in line if t.text not in "()"] for line in lines[:2])
    name = test[-1:]
    if test[:-1] not in (["#", "ifndef"], ["#", "if", "!", "defined"]):
        return None
    if definition[:3] != ["#", "define", *name]:
        return None
    depth = 0
    for line in lines:
        directive = line[1].text if line[0].text == "#" and line[1:] else ""
        if depth == 1 and directive in DIRECTIVES and directive not in _OPENERS:
            return lines[0][1] if directive == "endif" and line is lines[-1] else None
        depth += (directive in _OPENERS) - (directive == "endif")
    return None
