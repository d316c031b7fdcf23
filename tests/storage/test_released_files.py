"""The files in `written-by-0.1` came from that release's commands. They are never written anew."""

import json
from pathlib import Path

import cltrans
from cltrans.frontend.unit import load
from cltrans.launches.file import launch_text, read_launch
from cltrans.pipeline import read
from cltrans.storage.tuning_file import Key, add_to_file, read_tuning
from cltrans.target.file import target_data
from cltrans.toolkit import Launch

FOLDER = Path(__file__).with_name("written-by-0.1")


def holds(new, old):
    """Whether all of `old` is in `new`, which may have gained keys."""
    if isinstance(old, dict):
        return all(holds(new[key], each) for key, each in old.items() if key != "version")
    return new == old


def test_a_target():
    path = FOLDER / "target.json"
    assert holds(target_data(cltrans.Target.of(path)), json.loads(path.read_text()))


def test_a_tuning_file_is_still_valid_for_its_source(tmp_path):
    tuning, copy = read_tuning(FOLDER / "tuning.json"), tmp_path / "tuning.json"
    ((device, target),) = tuning.targets.items()
    key = Key.of(read(load(FOLDER / "mix.cl"), None, target), "scale", device)
    (winner,) = tuning.winners("scale", key)
    add_to_file(copy, winner, target)
    released = json.loads((FOLDER / "tuning.json").read_text())
    assert holds(json.loads(copy.read_text()), released | {"version": 2})


def test_a_plan_chooses_as_it_did():
    plans = cltrans.read_plans(FOLDER / "plan.json")
    variant, real = plans["scale"].choose(Launch((1000,), None, arguments=(0, 0, 0, 1000)))
    assert (variant.entry, real.global_size, real.hidden) == ("scale_x4", (256,), (0, 1000))
    for n, entry, hidden in (
        (10, "turn_local_padded", (1280, 40)),
        (5000, "turn_global_padded", (12800000, 20000, 640)),
    ):
        launch = Launch((640,), (16,), arguments=(0, 2048, n), local_memory_left=40000)
        variant, real = plans["turn"].choose(launch)
        assert (variant.entry, real.hidden, real.arguments) == (entry, hidden, (0, 2108, n))


def test_a_draft_and_a_recording():
    for name in ("draft.toml", "scale-042b2e46.toml"):
        launch, text = read_launch(FOLDER / name), (FOLDER / name).read_text()
        plan = launch.plan_in(cltrans.transform(launch.source))
        assert launch_text(launch, FOLDER, plan, text.splitlines()[0][2:]) == text
        values = launch.values(plan)
    assert (values[0].tolist(), values[1] is values[0]) == (list(range(16)), True)
