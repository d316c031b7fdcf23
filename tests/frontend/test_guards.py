"""The output builds with the macros that it was made for, and with no others that matter."""

import subprocess

import clang_oracle
import pytest

import cltrans

SOURCE = """\
#ifndef STRIDE
#define STRIDE 1
#endif
typedef float real;
typedef double precise;
__constant int unrelated[UNUSED] = {1};
#ifdef DEBUG
void dump(void) {}
#endif
#ifdef HALVE
float scaled(float x) { return x / 2; }
#else
float scaled(float x) { return x; }
#endif
__kernel void k(__global T *a)
{
    int i = get_global_id(0);
#ifdef NEGATE
    a[i] = -a[i];
#endif
    a[i * STRIDE + SHIFT] = F(scaled(a[i])) * (NAMED)EPS OP TWICE(a[i]) + (i MORE) EMPTY;
}
"""
GIVEN = {
    "T": "float", "SHIFT": "2", "F": "fabs", "EPS": "1e-3f", "UNUSED": "1", "NAMED": "real",
    "OP": "+", "TWICE(x)": "x*2", "MORE": "*2", "EMPTY": "",
}  # fmt: skip
OTHERS = {
    "T": "double", "SHIFT": "3", "F": "sqrt", "EPS": "1e-4f", "NAMED": "precise", "OP": "-",
    "TWICE(x)": "x*3", "MORE": "*3", "EMPTY": "+1", "STRIDE": "2", "NEGATE": "1", "HALVE": "1",
}  # fmt: skip


def options(**changes):
    return [f"-D{name}={value}" for name, value in (GIVEN | changes).items()]


@pytest.fixture
def log(tool):
    """The compiler's errors. Warnings stay on, as some guards need them."""
    command = [tool("clang-15"), *clang_oracle.CLANG[1:-1], "-fsyntax-only", "-"]

    def errors(source, words):
        done = subprocess.run(command + words, input=source, capture_output=True, text=True)
        return done.stderr if done.returncode else ""

    return errors


@pytest.fixture(scope="module")
def output():
    result = cltrans.transform(SOURCE, ["widen:width=4"], options=options())
    assert result.remarks[0].applied
    return result.source


def test_macros_that_the_kernel_does_not_depend_on_stay_free(log, output):
    assert log(output, options()) == ""
    assert log(output, options(UNUSED="2", DEBUG="1")) == ""


@pytest.mark.parametrize("name", OTHERS)
def test_another_value_is_refused(log, output, name):
    changed = options(**{name: OTHERS[name]})
    assert log(SOURCE, changed) == ""
    assert "cltrans" in log(output, changed)


def test_the_standards_own_macros_are_not_pinned(log):
    source = "kernel_exec(4, int) void k(__global int *a) { a[get_global_id(0)] = 1; }"
    assert log(cltrans.transform(source, ["widen:width=4"]).source, []) == ""


def test_drivers_accept_the_guards(queue):
    words = [word for word in options() if "(" not in word]
    source = "#define TWICE(x) x\n" + SOURCE
    assert (
        cltrans.Program(queue.context, source, ["widen:width=4"])
        .build(words)
        .result.remarks[0]
        .applied
    )


_ADD = (
    "__kernel void k(__global int *a) { int i = get_global_id(0); a[i] = f(200 + i); POST(a[i]); }"
)
_PLAIN = "#define POST(x)\nchar f(int x) { return x; }\n"


@pytest.mark.parametrize(
    ("prelude", "is_guarded"),
    [
        (
            _PLAIN.replace(
                "#define POST(x)", "#ifdef L\n#define POST(x) x++\n#else\n#define POST(x)\n#endif"
            ),
            True,
        ),
        (_PLAIN.replace("char", "#ifdef L\nunsigned\n#endif\nchar"), True),
        (_PLAIN.replace("char", "#if 1\n#ifdef L\nunsigned\n#endif\n#endif\nchar"), True),
        (
            _PLAIN.replace(
                "char", "#ifdef L\n#define SIGN unsigned\n#else\n#define SIGN\n#endif\nSIGN char"
            ),
            True,
        ),
        (_PLAIN.replace("char", "#ifdef L\nvoid other(void)\n{\n}\n#endif\nchar"), False),
    ],
)
def test_what_gave_no_token_is_guarded_too(prelude, is_guarded):
    output = cltrans.transform(prelude + _ADD, ["widen:width=4"]).source
    assert "k_x4" in output
    assert output.startswith("// The code below holds") == is_guarded
    assert ("defined(L)" in output) == is_guarded
