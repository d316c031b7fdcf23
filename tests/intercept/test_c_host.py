"""A C program under the layer does and sees what it does alone."""

import json
import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from command_line import run

SCENES = ["plain", "threads", "contexts", "clones", "parts", "events", "cached", "questions"]
RUN = ["run", "-p", "widen:width=4", "--"]
ALL = "cltrans: transformed 1 of the 1 kernels that the program launched\n"


def alone(*command):
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    Path("binary").unlink(missing_ok=True)
    return printed


@pytest.mark.parametrize("scene", SCENES)
def test_new_code_runs_unseen(host, scene):
    expected, done = alone(host, scene), run(*RUN, host, scene)
    assert (done.returncode, done.stdout, done.stderr) == (0, expected, ALL)


def test_a_binary_from_an_earlier_run_is_known(host, monkeypatch):
    first, second = run(*RUN, host, "cached"), run(*RUN, host, "cached")
    assert (second.stdout, second.stderr) == (first.stdout, ALL)
    monkeypatch.setenv("CLTRANS_CACHE_DIR", "")
    unknown = run(*RUN, host, "cached")
    assert (unknown.stdout, "has never seen" in unknown.stderr) == (first.stdout, True)


def test_the_options_of_a_refused_build_are_not_used(host):
    done = run(*RUN, host, "refused")
    assert (done.stdout, "left add alone" in done.stderr) == (alone(host, "refused"), True)


def test_a_queued_kernel_still_stops_a_build(host):
    expected, done = alone(host, "rebuilt"), run(*RUN, host, "rebuilt")
    assert expected.startswith("-59 -59 0 ")
    assert (done.stdout, "transformed 1 of" in done.stderr) == (expected, True)


def test_children_and_their_status(host):
    program = shlex.join([str(host), "plain"])
    done = run(*RUN, "sh", "-c", f"{program} & {program}; wait; exit 7")
    assert (done.returncode, done.stdout, done.stderr) == (7, alone(host, "plain") * 2, ALL)
    assert run(*RUN, "sh", "-c", "kill -TERM $$").returncode == -15


def test_the_program_outlives_the_server(host):
    children = "$(cat /proc/$PPID/task/$PPID/children)"
    kill = f'for each in {children}; do [ "$each" = $$ ] || kill -9 "$each"; done'
    done = run(*RUN, "sh", "-c", f"{host} plain; {kill}; {host} clones")
    assert (done.returncode, done.stdout) == (0, alone(host, "plain", "clones"))
    assert "its transforming process ended early" in done.stderr


def test_a_recording_that_cannot_be_written_costs_nothing(host):
    done = run("record", "-o", "out", "--", "sh", "-c", f"rmdir out; touch out; {host} plain")
    assert (done.returncode, done.stdout) == (0, alone(host, "plain"))
    assert ("left add alone" in done.stderr, "wrote 0 launch" in done.stderr) == (True, True)


def test_a_full_disk_costs_nothing(host):
    program = f"ulimit -S -f unlimited; {host} plain"
    script = 'trap "" XFSZ; ulimit -S -f 0; exec "$0" -m cltrans run --auto -- sh -c "$1"'
    command = ["bash", "-c", script, sys.executable, program]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, alone(host, "plain"))
    assert "ran without the layer" in done.stderr


def test_profile_counts_every_launch(host):
    expected = alone(host, "plain", "threads", "questions")
    outputs = ["--json", "p.json", "--trace", "t.json", "--html", "p.html"]
    done = run("profile", *outputs, host, "plain", "threads", "questions")
    assert (done.returncode, done.stdout) == (0, expected)
    work = {each["name"]: each for each in json.loads(Path("p.json").read_text())["work"]}
    assert (work["add"]["count"], work["read"]["count"]) == (301, 7)
    assert work["add"]["bound"].startswith("bound by ")
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    assert sum(each["name"] == "add" and each["ph"] == "X" for each in events) == 301
    assert "<h3>add</h3>" in Path("p.html").read_text()


def test_record_reads_what_the_host_may_not(host):
    assert run("record", "-o", "out", host, "plain").stdout == alone(host, "plain")
    launches = [tomllib.loads(path.read_text()) for path in Path("out").glob("*.toml")]
    assert ([4096], 25) in [(each["global_size"], each["launches"]) for each in launches]


def test_a_loader_without_layers_is_replaced(host, tool, monkeypatch):
    expected = alone(host, "plain")
    command = [tool("gcc"), "-shared", "-xc", "-", "-o", "libOpenCL.so.1"]
    subprocess.run(command, input=b"int unused;", check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path.cwd()))
    done = run(*RUN, host, "plain")
    assert (done.stdout, done.stderr) == (expected, ALL)


@pytest.mark.parametrize("sanitizer", ["address,undefined", "thread"])
def test_the_layer_is_clean_under_a_sanitizer(host, build_host, sanitizer, monkeypatch):
    scenes = [*SCENES, "rebuilt"]
    expected, flag = alone(host, *scenes), f"-fsanitize={sanitizer}"
    Path("leaks").write_text("leak:libpocl\nleak:libLLVM\nleak:libclang\n")
    monkeypatch.setenv("LSAN_OPTIONS", "suppressions=leaks:print_suppressions=0")
    monkeypatch.setenv("TSAN_OPTIONS", "ignore_noninstrumented_modules=1")
    monkeypatch.setenv("CFLAGS", f"-g {flag}")
    # The sanitizers cannot cope with the widest random layouts of memory.
    command = ["setarch", os.uname().machine, "-R", build_host(flag), *scenes]
    for words in (RUN, ["record", "-o", "out", "--"]):
        Path("binary").unlink(missing_ok=True)
        done = run(*words, *command)
        assert (done.returncode, done.stdout) == (0, expected), done.stderr
        others = [x for x in done.stderr.splitlines() if "failed to build again" not in x]
        assert len(others) == 1, done.stderr
