import os

import numpy as np
import pytest
from command_line import SAXPY, run

import cltrans

COMPARE = ["compare", SAXPY, "-p", "widen:width=4", "-g", "1003", "--budget", "0"]
SCALARS = ["-a", "a=2.5", "-a", "n=1000"]


def test_apply_writes_what_transform_gives(tmp_path):
    folder, source, output = tmp_path / "my headers", tmp_path / "in.cl", tmp_path / "out.cl"
    folder.mkdir()
    (folder / "scale.h").write_text("#define SCALE (N + 1)\n")
    source.write_text('#include "scale.h"\n' + SAXPY.read_text().replace("a *", "SCALE *"))
    done = run(
        "apply",
        source,
        "-p",
        "widen:width=8",
        "--target",
        "nvidia",
        "-D",
        "N=64",
        "-I",
        folder,
        "-o",
        output,
    )
    options = ["-DN=64", f'-I"{folder}"']
    expected = cltrans.transform(source, ["widen:width=8"], options=options, target="nvidia")
    assert (done.returncode, done.stdout) == (0, "")
    assert "widen applied to saxpy" in done.stderr
    assert output.read_text() == expected.source


def test_a_source_error_leaves_the_old_output_whole(tmp_path):
    source, output = tmp_path / "in.cl", tmp_path / "out.cl"
    source.write_text("__kernel void k(void) { x = 1; }")
    output.write_text("old")
    done = run("apply", source, "-p", "widen", "-o", output)
    assert done.returncode == 2
    assert done.stderr.startswith(f"{source}:1:25: error: 'x' is not declared")
    assert output.read_text() == "old"


def test_explain_shows_the_decision_and_the_plan():
    done = run("explain", SAXPY, "--target", "cpu", "--all")
    assert done.returncode == 0
    for text in ("widen applied to saxpy: width 32", "launches saxpy_x32", "ulong begin"):
        assert text in done.stdout


def test_help_lists_the_passes_and_their_options():
    assert "widen:width=" in run("apply", "--help").stdout


def test_compare(tmp_path):
    np.save(tmp_path / "x.npy", np.ones(1000, np.float32))
    done = run(*COMPARE, *SCALARS, "-a", f"x={tmp_path / 'x.npy'}", "-a", "y=random:1000")
    assert done.returncode == 0, done.stderr
    assert "saxpy as saxpy_x4" in done.stdout
    assert "results match" in done.stdout


def test_compare_exits_with_1_where_results_differ(tmp_path):
    (tmp_path / "wrong.py").write_text(
        "import dataclasses, cltrans\n"
        "from cltrans.syntax import tree, visit\n"
        "@dataclasses.dataclass(frozen=True)\n"
        "class Wrong(cltrans.Transformation):\n"
        "    name = 'wrong'\n"
        "    def apply(self, module, context):\n"
        "        flip = lambda n: visit.update(n, op='-') if getattr(n, 'op', 0) == '+' else n\n"
        "        return visit.rewrite(module, flip)\n"
    )
    (info := tmp_path / "wrong-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: wrong\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[cltrans.transforms]\nwrong = wrong:Wrong\n")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    buffers = ["-a", "x=random:1000", "-a", "y=random:1000"]
    done = run(*COMPARE, "-p", "wrong", *SCALARS, *buffers, env={**os.environ, "PYTHONPATH": path})
    assert done.returncode == 1
    assert "RESULTS DIFFER" in done.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["apply", "missing.cl"], "cannot read missing.cl"),
        (["apply", SAXPY, "-p", "wide"], "did you mean 'widen'"),
        (["apply", SAXPY, "-o", "no/such/folder.cl"], "cannot write"),
        ([*COMPARE, *SCALARS], "give --arg x=random:COUNT --arg y=random:COUNT"),
        ([*COMPARE, *SCALARS, "-a", "x=1", "-a", "y=zeros:9"], "x=1 does not suit"),
        ([*COMPARE, "-a", "z=1"], "unknown parameter 'z'"),
        ([*COMPARE, "-k", "saxpi"], "did you mean 'saxpy'"),
        ([*COMPARE, *SCALARS, "-a", "x=zeros:9", "-a", "y=zeros:9", "-l", "1,1"], "dimensions"),
    ],
)
def test_bad_input_exits_with_2(words, message):
    done = run(*words)
    assert done.returncode == 2
    assert message in done.stderr


def test_explain_advises_and_keeps_quiet_about_the_rest(tmp_path):
    (
        path := tmp_path / "k.cl"
    ).write_text("""__kernel void k(__global const float *a, __global const int *at, __global float *o)
{
    float x = a[at[get_global_id(0)]];
    o[get_global_id(0)] = pow(x, 2.0f) * 0.5;
}""")
    text = run("explain", path).stdout
    for words in (
        "bound by memory",
        "line 3: neighbouring work-items read 'a' far apart",
        "line 4: a constant with no f",
        "faster than pow",
    ):
        assert words in text
    assert (
        "no private array" not in text
        and "no private array" in run("explain", path, "--all").stdout
    )


@pytest.mark.parametrize(
    ("body", "words", "is_said"),
    [
        ("o[i] = a[4 * i];", "uses 4 of every 16 bytes of 'a'", True),
        ("o[i] = a[2 * i] + a[2 * i + 1];", "of every", False),
        ("for (int k = 0; k < 4; k++) o[i] += a[4 * i + k];", "of every", False),
        ("o[i] = a[i] * 2;", "bound by memory", True),
        ("atomic_inc(count + (int)a[i]);", "bound by its atomics", True),
        (
            "float v = a[i]; for (int k = 0; k < 500; k++) v = sin(v); atomic_add(count, v);",
            "bound by arithmetic",
            True,
        ),
    ],
)
def test_explain_finds_what_bounds_a_kernel_and_what_it_wastes(tmp_path, body, words, is_said):
    head = "kernel void k(global float *a, global float *o, global int *count)"
    (path := tmp_path / "k.cl").write_text(f"{head} {{ int i = get_global_id(0); {body} }}")
    assert (words in run("explain", path, "--target", "nvidia").stdout) == is_said
