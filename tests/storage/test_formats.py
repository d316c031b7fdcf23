"""Files of every released version open whole. The files here are never written anew."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import cltrans
from cltrans.plan.formula import Launch
from cltrans.plan.shapes import LaunchShape
from cltrans.plan.variants import LaunchPlan, Variant
from cltrans.storage.config import read_config
from cltrans.storage.plan_file import plans_text
from cltrans.storage.tuning_file import Entry, Key, add_to_file, read_tuning
from cltrans.toolkit import Stage, formula

HERE = Path(__file__).parent
PLAN, TUNING, CONFIG = (
    HERE / name
    for name in ("plan-version-1.json", "tuning-version-1.json", "config-version-1.toml")
)


def test_a_version_1_plan():
    plans = cltrans.read_plans(PLAN)
    for n, entry, hidden in (
        (10, "sums_local_padded", (2560, 40)),
        (1000, "sums_global_padded", (2560000, 4000, 640)),
    ):
        variant, real = plans["sums"].choose(
            Launch((640,), (64,), arguments=(0, n, 8192), local_memory_left=24576)
        )
        assert (variant.entry, real.hidden, real.arguments[2]) == (entry, hidden, 8204)


@pytest.mark.parametrize(
    ("kernel", "given", "real"),
    [
        ("scale", ((64,), (16,), (8,)), ((16,), (16,), (0,), (8, 72, 0, 1))),
        ("scale", ((61, 7), None, (3, 1)), ((16, 4), (16, 4), (0, 0), (3, 64, 1, 8))),
        ("scale", ((64, 8, 3), None, None), ((16, 4, 3), (16, 4, 1), (0, 0, 0), (0, 64, 0, 8))),
        ("scale", ((2**31, 2), None, None), ((2**31, 2), None, None, ())),
        ("slab", ((64,), None, None), ((64,), (8,), (0,), ())),
        ("slab", ((64, 8), (16, 4), None), ((64, 4), (8, 2), (0, 3), ())),
        ("slab", ((64, 8, 3), None, None), ((64, 4, 2), (8, 2, 1), (0, 3, 5), ())),
    ],
)
def test_a_version_1_plan_gives_the_grids_that_its_writer_did(kernel, given, real):
    """`slab` has sides in all three dimensions, which version 1 cut to the launch's rank."""
    plans = cltrans.read_plans(HERE / "plan-grids-version-1.json")
    _, found = plans[kernel].choose(Launch(*given))
    assert (found.global_size, found.local_size, found.global_offset, found.hidden) == real


@pytest.mark.parametrize(
    "stage",
    [
        Stage(requires=(formula("apart", 0, 1), formula("<=", 16, formula("alignment", 0)))),
        Stage(requires=(formula("<", formula("rank"), formula("buffer_size", 1)),), rank=2),
        Stage(global_size=(1, formula("global_size", 0), 1)),  # version 1 would cut this to (1,)
    ],
)
def test_a_plan_with_what_version_1_lacks_is_written_as_version_2(tmp_path, stage):
    plans = {"k": LaunchPlan("k", (Variant("k_new", (stage,)), Variant("k")))}
    (path := tmp_path / "plan.json").write_text(plans_text(plans))
    assert (json.loads(path.read_text())["version"], cltrans.read_plans(path)) == (2, plans)


def test_a_plan_may_have_its_keys_sorted(tmp_path):
    (path := tmp_path / "plan.json").write_text(
        json.dumps(json.loads(PLAN.read_text()), sort_keys=True)
    )
    assert plans_text(cltrans.read_plans(path)) == plans_text(cltrans.read_plans(PLAN))


def test_a_version_1_tuning_file():
    tuning = read_tuning(TUNING)
    key = Key("", "830d7af207a73348dad517f0618145c5", "-DN=4", "A GPU (A platform)")
    passes = ("widen:width=8", "group:size=64")
    about = "tuned.cl", "global 1048576", "A driver", 1.5, (1.4, 1.6)
    assert tuning.entries == (Entry("scale", key, passes, LaunchShape(), False, *about),)
    assert tuning.targets[key.device].local_memory_bytes == 48 << 10
    assert tuning.targets[key.device].faults == cltrans.Target.of("gpu").faults


def test_a_version_1_configuration():
    config = read_config(CONFIG)
    specs = {pattern: list(map(str, passes)) for pattern, passes in config.passes.items()}
    assert list(specs.items()) == [
        ("blur_*", ["widen:width=8"]),
        ("copy", []),
        ("*", ["pool", "pad"]),
    ]
    assert (config.target, config.tuning) == ("nvidia", TUNING)


def test_results_that_are_saved_at_once_are_all_kept(tmp_path):
    path, target = tmp_path / "tuning.json", cltrans.Target.of("cpu")
    entries = [Entry(f"k{n}", Key("text", "", "", "cpu"), ()) for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda entry: add_to_file(path, entry, target), entries))
    assert (list(read_tuning(path).entries), list(tmp_path.iterdir())) == (entries, [path])


def test_a_new_result_replaces_only_what_it_outdates(tmp_path):
    path, target = tmp_path / "tuning.json", cltrans.Target.of("cpu")
    keys = [
        Key("old", "", "", "cpu"),
        Key("old", "", "-DN=1", "cpu"),
        Key("old", "", "", "gpu"),
        Key("new", "", "", "cpu"),
    ]
    add_to_file(path, Entry("k", Key("other", "", "", "cpu"), (), file="other.cl"), target)
    for key in keys:
        add_to_file(path, Entry("k", key, ("widen",), file="k.cl"), target)
    assert {entry.key for entry in read_tuning(path).entries} == {
        Key("other", "", "", "cpu"),
        *keys[1:],
    }


@pytest.mark.parametrize(
    ("path", "read", "old", "new", "message"),
    [
        (PLAN, cltrans.read_plans, '"version": 1', '"version": 3', "reads version 2, not 3"),
        (PLAN, cltrans.read_plans, '"op": "select"', '"op": "<"', "'<' does not take 3 operands"),
        (PLAN, cltrans.read_plans, '"op": "select"', '"op": "eval"', "no operation 'eval'"),
        (PLAN, cltrans.read_plans, '"needed"', '"neded"', r"limits\[0\]: .*did you mean 'needed'"),
        (PLAN, cltrans.read_plans, '"buffer"', '"bufer"', r"kind: .*did you mean 'buffer'"),
        (
            TUNING,
            read_tuning,
            "1.5",
            '"fast"',
            r'results\[0\].speedup must be a number, not "fast"',
        ),
        (
            PLAN,
            cltrans.read_plans,
            '"f0": {',
            '"x": {"op": "+", "of": ["x", 1]}, "f0": {',
            "'x' depends on itself",
        ),
        (PLAN, read_tuning, "", "", "this is no cltrans-tuning file"),
        (TUNING, read_tuning, "widen:width", "widen:wdth", r"results\[0\]: .*did you mean 'width'"),
        (CONFIG, read_config, "passes", "pases", "did you mean 'passes'"),
        (CONFIG, read_config, '"pool"', '"pol"', "did you mean 'pool'"),
        (CONFIG, read_config, "nvidia", "nvida", "did you mean 'nvidia'"),
        (CONFIG, read_config, "[]", '"widen"', "copy must be a list"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, path, read, old, new, message):
    (bad := tmp_path / path.name).write_text(path.read_text().replace(old, new))
    with pytest.raises(cltrans.UsageError, match=f"{bad.name}.*{message}"):
        read(bad)


def test_a_plan_resizes_only_arguments_that_it_has(tmp_path):
    (path := tmp_path / "plan.json").write_text(
        PLAN.read_text().replace('"position": 2', '"position": 99')
    )
    with pytest.raises(cltrans.UsageError, match="resizes an argument that it does not have"):
        cltrans.read_plans(path)
