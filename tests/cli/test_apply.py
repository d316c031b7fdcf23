"""`apply` in build scripts."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import SAXPY, run

import cltrans

STORED = Path(__file__).parents[1] / "storage"
BOTH = SAXPY.read_text() + "__kernel void one(__global int *a) { a[0] = 1; }\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAXPY, "a.cl")
    Path("b.cl").write_text(BOTH)


def test_standard_input_and_diff():
    result = cltrans.transform(BOTH, ["widen"])
    assert run("apply", "-", "-p", "widen", input=BOTH).stdout == result.source
    diff = run("apply", "-", "-p", "widen", "--diff", input=BOTH).stdout
    assert diff == result.diff().replace("<source>", "<stdin>")


def test_several_files_give_the_same_bytes_every_time():
    shutil.copy(SAXPY.with_name("median.cl"), "c.cl")
    for seed in "12":
        outputs = [word for option in ("-o", "--header", "--plan") for word in (option, seed)]
        run("apply", "a.cl", "c.cl", "--auto", *outputs, env=os.environ | {"PYTHONHASHSEED": seed})
    first, second = (
        {path.name: path.read_bytes() for path in Path(seed).iterdir()} for seed in "12"
    )
    assert (first, len(first)) == (second, 6)
    assert (
        cltrans.read_plans("1/c.cl.plan.json")
        == cltrans.transform(
            Path("c.cl"), ["reorder", "pool", "pad", "promote", "privatize", "widen", "group"]
        ).plans
    )


def test_check_writes_nothing():
    words = ["apply", "a.cl", "-p", "widen", "--check"]
    assert (run(*words).returncode, run(*words, "-o", "out.cl").stderr.splitlines()[-1]) == (
        1,
        "out.cl is out of date",
    )
    assert not Path("out.cl").exists()
    Path("out.cl").write_text(cltrans.transform(SAXPY, ["widen"]).source)
    assert run(*words, "-o", "out.cl").returncode == 0


def test_a_required_pass_must_apply():
    words = ["apply", "b.cl", "-p", "widen", "-o", "out.cl", "--require"]
    done = run(*words, "widen")
    assert (done.returncode, Path("out.cl").exists()) == (1, False)
    assert done.stderr.endswith("widen is required, but it left one alone\n")
    assert [run(*words, each).returncode for each in ("pad", "widen:sax*")] == [1, 0]


def test_names_stay_text_in_a_depfile():
    Path("my $(x) #1.h").write_text("")
    Path("in put.cl").write_text('#include "my $(x) #1.h"\n')
    run("apply", "in put.cl", "-o", "o:ut.cl", "--depfile", "d")
    assert (
        Path("d").read_text()
        == "o\\:ut.cl: \\\n  in\\ put.cl \\\n  my\\ $$(x)\\ \\#1.h\n\nmy\\ $$(x)\\ \\#1.h:\n"
    )
    assert (
        "cannot name 'a;touch b'"
        in run("apply", "a.cl", "-o", "a;touch b", "--depfile", "d").stderr
    )


@pytest.mark.parametrize(
    ("name", "table"), [("cltrans.toml", ""), ("pyproject.toml", "[tool.cltrans]\n")]
)
def test_passes_for_each_kernel_from_a_folder_above(name, table):
    text = table + 'passes = ["widen:width=2"]\ntarget = "cpu"\nkernels = { "sax*" = ["widen"] }\n'
    Path(name).write_text("\ufeff" + text, newline="\r\n")
    Path("deep").mkdir()
    Path("deep/pyproject.toml").write_text("[tool.other]\n")
    Path("deep/k.cl").write_text(SAXPY.read_text() + SAXPY.read_text().replace("saxpy", "axpy"))
    output = run("apply", "deep/k.cl").stdout
    assert ("void saxpy_x32(" in output, "void axpy_x2(" in output) == (True, True)


def test_a_tuning_file_gives_its_winners_or_says_that_it_is_stale():
    shutil.copy(STORED / "tuned.cl", "k.cl")
    words = ["apply", "k.cl", "--tuning", STORED / "tuning-version-1.json", "--plan", "plan.json"]
    assert run(*words, "-DN=4").returncode == 0
    variants = json.loads(Path("plan.json").read_text())["kernels"]["scale"]["variants"]
    assert [each["entry"] for each in variants] == ["scale_x8", "scale_x8", "scale"]
    assert (
        "stale, so tune again: 'scale' was tuned for the options '-DN=4'"
        in run(*words, "-DN=5").stderr
    )


def test_a_kill_while_writing_leaves_the_old_output_whole():
    Path("out.cl").write_text("old")
    killed = "import signal, cltrans.cli.main as m; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); m.main()"
    done = subprocess.run(
        [sys.executable, "-B", "-c", killed, "apply", "a.cl", "-p", "widen", "-o", "out.cl"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
    )
    assert (done.returncode, Path("out.cl").read_text()) == (-signal.SIGXFSZ, "old")


def test_a_full_disk_leaves_the_old_output_whole():
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    Path("out.cl").write_text("old")
    done = run(
        "apply",
        "a.cl",
        "-p",
        "widen",
        "-o",
        "out.cl",
        preexec_fn=small_disk,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (done.returncode, Path("out.cl").read_text()) == (2, "old")
    assert sorted(path.name for path in Path().iterdir()) == ["a.cl", "b.cl", "out.cl"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.cl", "b.cl"], "give a folder"),
        (["a.cl", "b.cl", "-o", "."], "a.cl would replace an input"),
        (["a.cl", "--header", "x", "--plan", "x"], "x would replace another output"),
        (["a.cl", "--require", "wide"], "did you mean 'widen'"),
    ],
)
def test_bad_usage(words, message):
    done = run("apply", *words, "-p", "widen")
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert Path("a.cl").read_text() == SAXPY.read_text()


def test_options_keep_their_quotes_as_for_clbuildprogram(tmp_path):
    (tmp_path / "my headers").mkdir()
    (tmp_path / "my headers" / "gain.h").write_text("#define GAIN 3")
    source = '#include "gain.h"\nkernel void k(global T *a) { a[get_global_id(0)] *= GAIN; }'
    options = '--options=-I "my headers" -D T="unsigned char"'
    done = run("apply", "-", "-p", "widen:width=4", options, input=source, cwd=tmp_path)
    assert "cltrans_expects_T(unsigned char *)" in done.stdout
