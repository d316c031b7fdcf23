"""A change shows in the text only where it was made."""

from dataclasses import dataclass, replace

import clang_oracle
import pytest

import cltrans
from cltrans.rewrite.templates import expression, statement
from cltrans.syntax import tree
from cltrans.syntax.visit import rewrite


def rewritten(source, change, **arguments):
    @dataclass(frozen=True)
    class Change(cltrans.Transformation):
        name = "change"

        def apply(self, module, context):
            return rewrite(module, lambda node: change(node) or node)

    return cltrans.transform(source, [Change()], **arguments).source


def seven_becomes(template):
    def change(node):
        if isinstance(node, tree.Literal) and node.value == 7:
            return expression(template)
        return None

    return change


SOURCE = """\
#define TILE (4 * 4)
int  f( int x )   // odd spacing
{
#if 0
    not even C
#endif
    /* why */
    x = x*TILE /* inside */ -7;   // trailing
    x++;
\treturn x;
}
"""


@pytest.mark.parametrize(
    ("new", "text"), [("8", "-8"), ("get_work_dim() + 2", "-(get_work_dim() + 2)"), ("-1", "- -1")]
)
def test_one_operand(new, text):
    assert rewritten(SOURCE, seven_becomes(new)) == SOURCE.replace("-7", text)


def with_statements(arrange):
    return lambda n: (
        replace(n, statements=arrange(*n.statements)) if type(n) is tree.Block else None
    )


def test_inserting_and_removing_statements():
    new = statement("barrier(0);")
    inserted = rewritten(SOURCE, with_statements(lambda a, b, c: (a, new, b, c)))
    assert inserted == SOURCE.replace("trailing\n", "trailing\n    barrier(0);\n")
    assert rewritten(SOURCE, with_statements(lambda a, b, c: (a, c))) == SOURCE.replace(
        "    x++;\n", ""
    )
    replaced = rewritten(SOURCE, with_statements(lambda a, b, c: (new, b, c)))
    assert replaced == SOURCE.replace("x = x*TILE /* inside */ -7;", "barrier(0);")


def test_comments_go_with_their_statement():
    first = "    /* why */\n    x = x*TILE /* inside */ -7;   // trailing\n"
    prepended = rewritten(SOURCE, with_statements(lambda a, b, c: (statement("x0();"), a, b, c)))
    assert prepended == SOURCE.replace(first, "    x0();\n" + first)
    swapped = rewritten(SOURCE, with_statements(lambda a, b, c: (b, a, c)))
    assert swapped == SOURCE.replace(first + "    x++;\n", "    x++;\n" + first)
    wrapped = rewritten(SOURCE, with_statements(lambda a, b, c: (tree.Block((a,)), b, c)))
    assert [wrapped.count(word) for word in ("why", "inside", "trailing")] == [1, 1, 1]


def test_a_comment_whose_place_is_gone_moves_above_its_statement():
    output = rewritten(
        SOURCE, lambda n: replace(n, op="+") if getattr(n, "op", "") == "-" else None
    )
    assert "    /* inside */\n    x = x*TILE + 7;   // trailing\n" in output


def test_adding_a_parameter_and_changing_a_length():
    source = "kernel void k(global int *a, // input\n              int n)\n{\n    int t[4*4];\n}\n"

    def change(node):
        if isinstance(node, tree.Declarator):
            return replace(
                node, symbol=replace(node.symbol, type=replace(node.symbol.type, length=17))
            )
        if isinstance(node, tree.Function):
            extra = tree.Parameter(replace(node.parameters[1].symbol, name="m"))
            return replace(node, parameters=(*node.parameters, extra))
        return None

    assert rewritten(source, change) == source.replace("int n", "int n, int m").replace("4*4", "17")


@pytest.mark.parametrize(("macro", "kept"), [("ulong unsigned long", True), ("size_t int", False)])
def test_a_macro_for_a_word_of_the_new_code(macro, kept):
    source = f"#define {macro}\n__kernel void k(__global int *a) {{ a[get_global_id(0)] = 1; }}\n"
    result = cltrans.transform(source, ["widen:width=4"])
    assert result.source.startswith(source) == kept
    assert ("printed expanded" in result.remarks[0].message) != kept


def test_a_change_inside_a_macro_expands_that_call_alone():
    source = "#define N 3\n#define ADD(a) (a + 7)\nint f(int x) { return N * ADD(x) + N; }\n"
    assert rewritten(source, seven_becomes("8")) == source.replace("ADD(x)", "(x + 8)")


def test_a_change_inside_a_macros_argument_keeps_the_names_around_it():
    source = "#define N 3\n#define MAX(a, b) ((a) > (b) ? (a) : (b))\nint f(int x) { return MAX(x * N, N + 7); }\n"
    assert "return x * N > N + 8 ? x * N : N + 8;" in rewritten(source, seven_becomes("8"))
    nested = source.replace("x * N,", "MAX(x, N),")
    assert rewritten(nested, seven_becomes("8")).count("MAX(x, N)") == 2


def test_a_changed_header_takes_the_place_of_its_include(tmp_path):
    header = "#pragma once\n// Seven.\nint seven(void) { return 7; }\n"
    (tmp_path / "seven.h").write_text(header)
    (tmp_path / "same.h").write_text("int same(void) { return 1; }\n")
    (tmp_path / "again.h").write_text('#include "seven.h"\nint again(void) { return seven(); }\n')
    main = tmp_path / "main.cl"
    main.write_text('#include "same.h"\n#include "seven.h"\n#include "again.h"\n// The end.\n')
    assert [line for line in rewritten(main, seven_becomes("8")).splitlines() if line] == [
        '#include "same.h"',
        "// Seven.",
        "int seven(void) { return 8; }",
        "int again(void) { return seven(); }",
        "// The end.",
    ]
    assert (tmp_path / "seven.h").read_text() == header


def test_a_macro_that_means_something_else_by_then_is_not_reused():
    source = "__kernel void k(__global int *a)\n{\n#define STEP 1\n    a[get_global_id(0)] += STEP;\n#undef STEP\n}\n"
    output = cltrans.transform(source, ["widen:width=4"], target="cpu").source
    assert output.startswith(source)
    assert "vstore4(vload4(0, a + first) + 1, 0, a + first);" in output


MANY = """\
float unused(float x) { return x; }
float twice(float x) { return 2 * x; }
__kernel void one(__global float *a) { a[get_global_id(0)] = unused(1); }
__kernel void two(__global float *a) { a[get_global_id(0)] = twice(a[get_global_id(0)]); }
__kernel void three(__global float *a) { a[get_global_id(0)] = OTHER; }
"""


def test_one_kernel_of_many_adds_only_what_it_needs():
    result = cltrans.transform(MANY, {"two": ["widen:width=4"]}, options="-DOTHER=3", target="cpu")
    before, after = MANY.split("\n__kernel void three")
    assert result.source.startswith(before)
    assert result.source.endswith(after)
    added = clang_oracle.module_of(result.source, ["-DOTHER=3"]).functions.keys()
    assert list(added) == "unused twice one two two_item twice_x4 two_x4 three".split()
