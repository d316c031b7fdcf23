"""Input that would take all the time or memory there is, and the words that refuse it.

A source is saved as `main.cl`, which is how it includes itself.
"""

DEEP = 100_000


def _doubling(line: str, first: str, use: str) -> str:
    lines = (line.format(new=f"m{k + 1}", old=f"m{k}") for k in range(40))
    return "\n".join([first, *lines, use, ""])


def _nested(opening: str, middle: str, closing: str, count: int = DEEP) -> str:
    return opening * count + middle + closing * count


def _in_function(code: str) -> str:
    return f"int f(int x, int *p) {{ {code}; }}\n__kernel void k(void) {{ f(0, 0); }}"


_OBJECT, _FUNCTION = "#define {new} {old} {old}", "#define {new}(x) {old}({old}(x))"
_PASTE = "#define glue(a, b) a ## b\n#define twice(x) glue(x, x)\n"
_QUOTE = "#define text(x) #x\n#define twice(x) text(x x)\n"
_SELF = '#include "main.cl"\n'
_EXPANDS, _BRACKETS, _TYPES = "macros expand to more", "brackets nest", "structs nest"
_DEEPLY = "nests too deeply"

CASES = {
    "macro that doubles": (_doubling(_OBJECT, "#define m0 x", "m40"), _EXPANDS),
    "function-like": (_doubling(_FUNCTION, "#define m0(x) x x", "m40(x)"), _EXPANDS),
    "its argument": ("#define twice(x) x x\n" + _nested("twice(", "x", ")", 40), _EXPANDS),
    "to nothing": (_doubling(_OBJECT, "#define m0", "m40"), _EXPANDS),
    "function-like, to nothing": (_doubling(_FUNCTION, "#define m0(x)", "m40()"), _EXPANDS),
    "inside #if": (_doubling(_OBJECT, "#define m0 +1", "#if m40\n#endif"), _EXPANDS),
    "by pasting": (_PASTE + _nested("twice(", "x", ")", 40), _EXPANDS),
    "by stringizing": (_QUOTE + _nested("twice(", "x", ")", 40), _EXPANDS),
    "a thousandfold": (f"#define wide(x){' x' * 1000}\n" + _nested("wide(", "x", ")", 4), _EXPANDS),
    "file that includes itself": (_SELF, "includes nest"),
    "twice": (_SELF * 2, "includes nest"),
    "after 100 kB": ("int x, y;\n" * 10_000 + _SELF, "more than 2,000,000 tokens"),
    "after a long comment": (f"/* {'long ' * 200_000} */\n" + _SELF, "more than 32 MiB"),
    "parentheses": ("int x = " + _nested("(", "1", ")") + ";", _BRACKETS),
    "subscripts": (_in_function(_nested("p[", "1", "]")), _BRACKETS),
    "blocks": (_in_function(_nested("{", "", "}")), _BRACKETS),
    "initialisers": ("int x = " + _nested("{", "1", "}") + ";", _BRACKETS),
    "unclosed": ("([{" * DEEP, _BRACKETS),
    "parentheses in #if": ("#if " + _nested("(", "1", ")") + "\n#endif", _BRACKETS),
    "in a macro's argument": ("#define f(x) x\nf(" + _nested("(", "1", ")") + ")", _BRACKETS),
    "macro calls": ("#define f(x) x\n" + _nested("f(", "1", ")"), _EXPANDS),
    "#if in #if": (_nested("#if 1\n", "", "#endif\n"), "#if nests"),
    "negations": (_in_function("!" * DEEP + "x"), _DEEPLY),
    "negations in #if": ("#if " + "!" * 3 * DEEP + "1\n#endif", _DEEPLY),
    "assignments": (_in_function("x = " * DEEP + "1"), _DEEPLY),
    "branches": (_in_function("if (x) " * DEEP), _DEEPLY),
    "loops": (_in_function("while (x) " * 1001), "loops nest"),
    "pointers": ("int " + "*" * DEEP + "p;", _TYPES),
    "dimensions": ("int a" + "[1]" * DEEP + ";", _TYPES),
    "addresses": (_in_function("& " * 10_000 + "x"), "no address"),
    "quotation marks": ('"\\' * DEEP + "x", "never closed"),
}
