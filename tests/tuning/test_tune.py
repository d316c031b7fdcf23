"""The search's decisions are tested on made-up times, and its safety on a real driver."""

import json
import subprocess
import sys
from pathlib import Path

import bad_passes
import cltrans.transforms
import numpy as np
import pyopencl as cl
import pytest
from bad_passes import Recount, Sabotage
from harness import launch

import cltrans
from cltrans.storage.selection import select
from cltrans.storage.tuning_file import read_tuning
from cltrans.tuning import problem, tuner
from cltrans.tuning.bench.process import Worker

SOURCE = """
__kernel void stir(__global int *a)
{
    int i = get_global_id(0), h = a[i];
    for (int k = 0; k < 40; k++)
        h = (h * 5 + k) & 0xffff;
    a[i] = h;
}
__kernel void other(__global int *a) { a[get_global_id(0)] = 1; }"""
LAUNCH = {"global_size": (256,), "args": [np.arange(256, dtype=np.int32)]}


@pytest.fixture
def times(monkeypatch):
    """Kernels really run and are verified, but take the seconds given for a word of their text."""
    by_word, real = {}, Worker.verify

    def seconds(_, version):
        return min(
            (each for word, each in by_word.items() if word in version.file.text), default=1.0
        )

    def verify(worker, version):
        return type(outcome := real(worker, version))(
            **vars(outcome) | {"seconds": seconds(worker, version)}
        )

    def reference(worker, version, real=Worker.take_as_reference):
        return type(outcome := real(worker, version))(**vars(outcome) | {"seconds": 1.0})

    monkeypatch.setattr(Worker, "seconds", seconds)
    monkeypatch.setattr(Worker, "verify", verify)
    monkeypatch.setattr(Worker, "attempt", verify)
    monkeypatch.setattr(Worker, "take_as_reference", reference)
    return by_word


def test_the_search_finds_the_best_option_and_program_uses_the_file(times, tmp_path, monkeypatch):
    times |= {"stir_x": 0.5, "stir_x8": 0.25}
    monkeypatch.setattr(
        "cltrans.tuning.problem.search_space",
        lambda *_: {cltrans.transforms.Widen(): {"width": (2, 8)}},
    )
    best = cltrans.tune(SOURCE, "stir", **LAUNCH, tuning=(file := tmp_path / "tuning.json"))
    assert (best.passes, best.speedup, best.report.entry) == (["widen:width=8"], 4, "stir_x8")
    assert json.loads(best.json())["passes"] == ["widen:width=8"]

    queue = cl.CommandQueue(context := cl.create_some_context(interactive=False))
    program = cltrans.Program(context, SOURCE.replace("\n", "\r\n"), tuning=file).build("-I .")
    assert [plan.variants[0].entry for plan in program.result.plans.values()] == [
        "stir_x8",
        "other",
    ]
    results = [
        launch(queue, k, (256,), LAUNCH["args"]) for k in (program.stir, cl.Kernel(program, "stir"))
    ]
    np.testing.assert_array_equal(*results)
    with pytest.warns(cltrans.StaleTuningWarning, match="'stir' was tuned for another text"):
        stale = cltrans.Program(context, SOURCE.replace("= h;", "= h + 1;"), tuning=file).build()
    assert {r.transformation for r in stale.result.remarks if r.kernel == "stir"} >= {
        "promote",
        "pad",
    }


def test_a_bug_in_an_installed_pass_costs_only_its_own_candidates(times, monkeypatch):
    class Buggy(cltrans.toolkit.Transformation):
        name = "buggy"

        def transform_function(self, function, context):
            return function.typo

    times["stir_x8"] = 0.25
    space = {Buggy(): {}, cltrans.transforms.Widen(): {"width": (8,)}}
    monkeypatch.setattr("cltrans.tuning.problem.search_space", lambda *_: space)
    best = cltrans.tune(SOURCE, "stir", **LAUNCH)
    assert best.passes == ["widen:width=8"]
    assert "has no attribute 'typo'" in best.json()


def test_a_tolerance_of_0_keeps_the_search_and_the_standard_passes_exact(
    times, tmp_path, monkeypatch
):
    times["stir_x8"] = 0.25
    space = {cltrans.transforms.Widen(): {"width": (8,)}}
    monkeypatch.setattr("cltrans.tuning.problem.search_space", lambda *_: space)
    best = cltrans.tune(SOURCE, "stir", **LAUNCH, tolerance=0, tuning=(file := tmp_path / "t.json"))
    assert best.passes == ["widen:width=8,exact=true"]
    given = cltrans.tune(SOURCE, "stir", **LAUNCH, tolerance=0, candidates=["widen:width=8"])
    assert given.passes == best.passes
    for device in "", *read_tuning(file).targets:
        passes = select(None, read_tuning(file), device, cltrans.Target.of("cpu"), True).passes
        assert "widen:exact=true" in map(str, passes["*"])


def test_wrong_crashing_and_hanging_candidates_cost_only_themselves(times):
    times |= {"k < 1;": 0.01, "stir_x4": 0.5}
    candidates = [[Recount(1)], [Sabotage("crash")], [Sabotage("hang")], ["widen:width=4"]]
    best = cltrans.tune(SOURCE, "stir", **LAUNCH, candidates=candidates, timeout=0)
    assert best.passes == ["widen:width=4"]
    assert [trial.status for trial in best.trials] == ["wrong", "failed", "failed", "verified"]
    for text in ("rejected recount:to=1: a[0] is", "it crashed (Segmentation", "did not finish"):
        assert text in str(best)


def test_where_nothing_wins_the_original_stays(times):
    times["stir_x4"] = 0.99
    best = cltrans.tune(SOURCE, "stir", **LAUNCH, candidates=[["widen:width=4"]])
    assert (best.passes, best.speedup, best.interval) == ([], 1.0, (1.0, 1.0))


def test_a_lucky_leader_must_win_again(times, monkeypatch):
    times["stir_x4"], search = 0.5, tuner.search
    monkeypatch.setattr(tuner, "search", lambda *given: [search(*given), times.clear()][0])
    best = cltrans.tune(SOURCE, "stir", **LAUNCH, candidates=[["widen:width=4"]])
    assert best.passes == []
    assert "measured afresh: no measurable difference" in str(best)


def test_ctrl_c_keeps_what_was_found(times, monkeypatch, tmp_path):
    times["stir_x4"], verify = 0.5, Worker.verify

    def interrupted(worker, version):
        if "stir_x8" in version.file.text:
            raise KeyboardInterrupt
        return verify(worker, version)

    monkeypatch.setattr(Worker, "verify", interrupted)
    candidates, file = [["widen:width=4"], ["widen:width=8"]], tmp_path / "tuning.json"
    best = cltrans.tune(SOURCE, "stir", **LAUNCH, candidates=candidates, tuning=file)
    assert best.interrupted
    assert json.loads(file.read_text())["results"][0]["passes"] == best.passes == ["widen:width=4"]


def test_ctrl_c_during_the_last_measurement_keeps_the_winner(times, monkeypatch):
    times["stir_x4"], verify_and_time, calls = 0.5, problem.verify_and_time, []

    def interrupted_once(*given):
        calls.append(given)
        if len(calls) == 1:
            raise KeyboardInterrupt
        return verify_and_time(*given)

    monkeypatch.setattr(problem, "verify_and_time", interrupted_once)
    best = cltrans.tune(SOURCE, "stir", **LAUNCH, candidates=[["widen:width=4"]])
    assert (best.passes, best.interrupted) == (["widen:width=4"], True)


def test_a_stored_winner_stays_until_it_is_beaten(times, monkeypatch, tmp_path):
    times |= {"stir_x4": 0.5, "stir_x2": 0.7}
    keywords = {**LAUNCH, "tuning": (file := tmp_path / "tuning.json")}
    for candidate in ("widen:width=4", "widen:width=2"):
        assert cltrans.tune(SOURCE, "stir", **keywords, candidates=[candidate]).speedup == 2

    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(tuner, "search", interrupted)
    assert cltrans.tune(SOURCE, "stir", **keywords).passes == []
    assert json.loads(file.read_text())["results"][0]["passes"] == ["widen:width=4"]


def test_an_original_that_writes_nothing_is_not_tuned():
    best = cltrans.tune(SOURCE, "other", global_size=(8,), args=[np.ones(8, np.int32)])
    assert (best.passes, best.trials) == ([], ())
    assert "writes nothing" in str(best)


def test_a_crashing_original_is_an_error():
    source = "__kernel void k(__global int *a) { a[(ulong)(a[0] | 1) << 44] = 1; }"
    with pytest.raises(cltrans.LaunchError, match="the original of 'k' crashed"):
        cltrans.tune(source, "k", **LAUNCH)


def test_a_script_needs_no_main_guard(tmp_path):
    (script := tmp_path / "script.py").write_text(
        Path(bad_passes.__file__).read_text()
        + f"import numpy as np\nprint('once')\nsource = {SOURCE.replace('a[i] = h;', 'a[i] = h; int t[i];')!r}\n".replace(
            "t[i];", "t[i % 3 + 1]; t[0] = 1;"
        )
        + "args = [np.arange(256, dtype='i4')]\n"
        + "best = cltrans.tune(source, 'stir', global_size=(256,), args=args, candidates=[['pool', Recount()]])\n"
        + "print(best.passes, best.speedup, best.trials[0].status)\n"
    )
    printed = subprocess.check_output([sys.executable, script], text=True)
    assert printed == "once\n['pool:placement=global,layout=contiguous'] 1.0 wrong\n"


def test_a_file_that_cannot_be_written_is_refused_before_the_search(tmp_path):
    (source := tmp_path / "k.cl").write_text(SOURCE)
    for path, why in (tmp_path, "it is a folder"), (source / "t.json", "no such folder"):
        with pytest.raises(cltrans.UsageError, match=why):
            cltrans.tune("not even read", "stir", **LAUNCH, tuning=path)
    done = subprocess.run(
        [sys.executable, "-m", "cltrans", "tune", source, "--html", tmp_path / "no" / "p.html"],
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert (done.returncode, "p.html: there is no such folder" in done.stderr) == (2, True)
    assert list(tmp_path.iterdir()) == [source]


def test_a_late_failure_to_save_still_gives_the_winner(times, monkeypatch, tmp_path):
    times["stir_x4"], search, file = 0.5, tuner.search, tmp_path / "tuning.json"
    monkeypatch.setattr(tuner, "search", lambda *given: [search(*given), file.mkdir()][0])
    with pytest.raises(cltrans.UsageError, match="winner for 'stir' is: widen:width=4") as raised:
        cltrans.tune(SOURCE, "stir", **LAUNCH, candidates=[["widen:width=4"]], tuning=file)
    assert raised.value.tuned.speedup == 2


def test_losing_widths_do_not_keep_the_search_from_other_passes(times, monkeypatch):
    times |= {"stir_x": 2.0}
    widths = {"width": (2, 4, 8, 16, 32, 64)}
    space = {cltrans.transforms.Widen(): widths, cltrans.transforms.Unroll(): {"factor": (4,)}}
    monkeypatch.setattr("cltrans.tuning.problem.search_space", lambda *_: space)
    labels = [each.label for each in cltrans.tune(SOURCE, "stir", **LAUNCH).trials]
    assert labels.index("unroll:factor=4") < 4
    assert "no time was left to try" in str(cltrans.tune(SOURCE, "stir", **LAUNCH, budget=0))


def test_each_value_of_a_macro_is_verified(times, monkeypatch, tmp_path):
    source = "#define STEP 1 // 40 must be a multiple\n" + SOURCE.replace(
        "k++)", "k += STEP) for (int j = 0; j < STEP; j++)"
    ).replace("5 + k", "5 + k + j")
    times |= {"k += 4": 0.5, "k += 7": 0.1}
    monkeypatch.setattr("cltrans.tuning.problem.search_space", lambda *_: {})
    best = cltrans.tune(
        source, "stir", **LAUNCH, vary={"STEP": (1, 2, 4, 7)}, tuning=(file := tmp_path / "t.json")
    )
    assert (best.passes[0], "rejected macros:STEP=7" in str(best)) == ("macros:STEP=4", True)
    program = cltrans.Program(
        cl.create_some_context(interactive=False), source, tuning=file
    ).build()
    assert program.result.plans["stir"].variants[0].entry.startswith("stir_varied")
    assert "no macro STEPS" in str(cltrans.tune(source, "stir", **LAUNCH, vary={"STEPS": (1, 2)}))


def test_a_varied_copy_keeps_its_literals(queue):
    source = """#define STEP 2
    typedef int T;
    float f(float x) { return x + 1.f; }
    __kernel void k(__global T *a) { a[get_global_id(0)] += f(STEP) + ('T' == 84) + ('"' == 34) + (T)1; }"""
    program = cltrans.Program(queue.context, source, ["macros:STEP=4"], strict=True).build()
    assert launch(queue, program.k, (4,), [np.zeros(4, "i4")])[0].tolist() == [8] * 4
