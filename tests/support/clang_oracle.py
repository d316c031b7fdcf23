"""Checking the front end against clang. As a script, it checks the whole corpus."""

import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import cltrans
from cltrans.frontend.options import BuildOptions
from cltrans.frontend.unit import load, parse
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.printer.declarators import type_name
from cltrans.syntax.printer.statements import TreePrinter
from cltrans.syntax.visit import children, rewrite, walk

CLANG = ["clang-15", "-x", "cl", "-cl-std=CL1.2", "-target", "spir64", "-w"]
MACROS = dict(cltrans.Target.of("gpu").macros)


class Rejected(AssertionError):  # noqa: N818
    def __init__(self, log):
        super().__init__(log[:3000])
        self.log = log


def clang(source, *words):
    """What clang prints for a file or for text."""
    is_file = isinstance(source, Path)
    command = [*CLANG, "-D__OPENCL_VERSION__=300", *words, "-o", "-", source if is_file else "-"]
    done = subprocess.run(
        command, input=None if is_file else source, capture_output=True, text=True
    )
    if done.returncode:
        raise Rejected(done.stderr)
    return done.stdout


def ir(source, options=()):
    text = clang(source, "-O1", "-emit-llvm", "-S", *options)
    return re.sub(
        r"(?m)^(; ModuleID|source_filename).*\n|, !srcloc !\d+|^!\d+ = !\{i64 \d+\}\n", "", text
    )


def module_of(source, options=()):
    return parse(load(source), BuildOptions.read(list(options)), MACROS).module


def _is_nameable(type_):
    return "<" not in type_name(type_)


def _assertions(*roots):
    """That clang gives each expression the type that we do."""
    implicit = tree.Convert | tree.InitList | tree.Designated
    for root in filter(None, roots):
        for expr in walk(root):
            if isinstance(expr, tree.Expr) and not isinstance(expr, implicit):
                assert expr.type != t.UNKNOWN, f"{expr.location} has no type"
                if _is_nameable(expr.type):
                    text, name = TreePrinter().operand(expr, 0, ""), type_name(expr.type)
                    test = f"__builtin_types_compatible_p(__typeof__({text}), {name})"
                    if isinstance(expr.type, t.Pointer) and not expr.type.target.qualifiers.space:
                        # Our types do not tell OpenCL C 2.0's generic space from the private one.
                        test += f" || {test.replace(f', {name})', f', __private {name})')}"
                    yield tree.Opaque(f'_Static_assert({test}, "");', "")


def _with_assertions(node, loop_starts):
    own = [child for child in children(node) if isinstance(child, tree.Expr)]
    if isinstance(node, tree.Block):
        statements = []
        for each in node.statements:
            statements += [each, *(_assertions(each) if isinstance(each, tree.Declaration) else ())]
        return replace(node, statements=tuple(statements))
    if isinstance(node, tree.For):
        start = node.start if isinstance(node.start, tree.Declaration | tree.ExprStmt) else None
        return replace(node, body=tree.Block((*_assertions(start, *own), node.body)))
    if isinstance(node, tree.Stmt) and own and not isinstance(node, tree.Case):
        checked = tree.Block((*_assertions(*own), node))
        return node if node in loop_starts else checked
    return node


def check_types(module, options=()):
    """Gives the number of expressions whose type clang confirmed."""
    starts = {node.start for node in walk(module) if isinstance(node, tree.For)}
    text = TreePrinter().module(rewrite(module, lambda node: _with_assertions(node, starts)))
    clang(text, "-fsyntax-only", *options)
    return text.count("_Static_assert(__builtin_types")


def with_explicit_conversions(module):
    """If our implicit conversions are clang's, spelling them out changes nothing."""

    def spelt_out(node):
        if isinstance(node, tree.Convert) and isinstance(node.operand.type, t.Scalar):
            element = t.element_of(node.type)
            if isinstance(element, t.Scalar):
                return tree.Cast(node.operand, type=replace(element, alias=None))
        return node

    return TreePrinter().module(rewrite(module, spelt_out))


def check_unit(unit):
    options = list(unit.options)
    result = cltrans.transform(unit.path, [], options=options)
    assert result.source.encode() == unit.path.read_bytes()
    expected = ir(unit.path, options)
    assert ir(result.expanded_source) == expected, "the expanded source compiles differently"
    module = module_of(unit.path, options)
    assert ir(with_explicit_conversions(module)) == expected, "an implicit conversion differs"
    return check_types(module)


def _verdict(unit):
    try:
        return check_unit(unit)
    except (AssertionError, cltrans.Error) as error:
        print(f"{unit.name}: {error}", flush=True)
        return None


if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))
    import corpus

    units = [unit for unit in corpus.load() if re.search("|".join(sys.argv[1:]), unit.name)]
    with ProcessPoolExecutor() as pool:
        counts = [count for count in pool.map(_verdict, units) if count is not None]
    print(f"{len(counts)} of {len(units)} units agree with clang, in {sum(counts):,} expressions")
    sys.exit(len(counts) < len(units))
