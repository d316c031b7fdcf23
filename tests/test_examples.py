"""Every example and every code block of the README and the tutorial runs, from an installed wheel."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import reorder_cases
from command_line import run
from harness import Pair

from cltrans import toolkit as tk
from cltrans.passes.registry import registered

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
PROGRAMS = sorted(
    path.name for path in EXAMPLES.glob("*.py") if path.stem != "demo"
)  # see Makefile


class User:
    """Has a copy of the checkout. pip installs into a folder of theirs, ahead of the test's."""

    def __init__(self, home):
        self.checkout, prefix = home / "checkout", home / "installed"
        litter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "site")
        shutil.copytree(ROOT, self.checkout, ignore=litter)
        site = sysconfig.get_path("purelib", "posix_prefix", {"base": prefix})
        programs = [prefix / "bin", Path(sys.executable).parent, os.environ["PATH"]]
        self._settings = os.environ | {
            "PATH": os.pathsep.join(map(str, programs)),
            "PYTHONPATH": site,
            "PYTHONSAFEPATH": "1",
            "PIP_PREFIX": str(prefix),
            "PIP_NO_DEPS": "1",
            "PIP_IGNORE_INSTALLED": "1",
        }

    def run(self, folder, *words):
        done = subprocess.run(words, cwd=folder, env=self._settings, capture_output=True, text=True)
        assert done.returncode == 0, f"{words}\n{done.stdout}{done.stderr}"
        assert "Warning" not in done.stderr, done.stderr
        return done.stdout

    def follow(self, page):
        """Run a page's commands and programs. Gives what they print, and its other blocks."""
        printed, quotes, folder = "", [], self.checkout
        for language, text in _blocks(page):
            if text.startswith("make "):  # which is what runs this test
                targets = re.findall(r"(?m)^make \w+", text)
                assert set(targets) <= set((ROOT / ".ci" / "run").read_text().splitlines())
            elif language in ("sh", "python"):
                words = ("bash", "-ec") if language == "sh" else ("python", "-c")
                printed += self.run(folder, *words, text)
                folder /= "".join(re.findall(r"(?m)^cd (.*)", text))
            else:
                quotes.append(text)
        return _words(printed), [_words(each) for each in quotes]


def _blocks(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", (ROOT / page).read_text())


def _words(text):
    return " ".join(re.sub(r"(?m)^\+", "", text).split())


def _files(folder):
    paths = (path for path in (ROOT / folder).iterdir() if path.suffix in (".cl", ".txt"))
    return _words(" ".join(path.read_text() for path in paths))


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return User(tmp_path_factory.mktemp("user"))


def test_the_readme_the_tutorial_and_the_example_pass(user, tool, opencl_headers, tmp_path):
    """One test, since each step needs what the one before it installed."""
    tool("cmake")
    printed, quotes = user.follow("README.md")
    assert "results match" in printed
    assert "dense_layer_" in printed
    assert quotes[0] in _files("benchmarks/drafts/kernels")

    printed, quotes = user.follow("docs/tutorial.md")
    sums = re.findall(r"checksum (\S+)", printed)
    assert (len(set(sums)), len(sums) >= 8, "dense ran as dense_" in printed) == (1, True, True)
    assert [each for each in quotes if each not in _files("examples/slow_program")] == []

    package = user.checkout / "examples" / "specialize"
    user.run(package, "pip", "install", ".")
    assert "specialize:argument=" in user.run(tmp_path, "cltrans", "--help")
    kernel, spec = EXAMPLES / "kernels" / "smooth.cl", "specialize:argument=window,value=31"
    assert "smooth_fixed_window" in user.run(tmp_path, "cltrans", "apply", kernel, "-p", spec)
    user.run(package, "python", "-m", "pytest", "-c", os.devnull, "-p", "no:cacheprovider", ".")


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_example_program(user, name, tmp_path):
    """Each fails if its results are wrong."""
    assert user.run(tmp_path, "python", EXAMPLES / name)


@pytest.mark.parametrize("name", sorted(registered()))
def test_a_pass_does_what_its_page_shows(name, tmp_path):
    (_, source), (_, command), (_, after), *_ = _blocks(f"docs/{name}.md")
    (tmp_path / source.split()[1]).write_text(source)
    assert _words(after) in _words(run(*command.split()[1:], cwd=tmp_path).stdout)
    assert _words(after) not in _words(source)


def test_the_toolkit_has_a_docstring_for_each_name():
    assert [name for name in tk.__all__ if not getattr(tk, name).__doc__] == []


def _passes_in_the_manual():
    return re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/writing-a-pass.md").read_text())


def test_the_first_pass_in_the_manual(user, tmp_path):
    assert "a[0] = x * x;" in user.run(tmp_path, "python", "-c", _passes_in_the_manual()[0])


def test_the_swap_in_the_manual_is_short_and_right(queue):
    text, made = _passes_in_the_manual()[1], {"__name__": __name__}
    assert len(text.splitlines()) < 40
    exec(text, made)
    pair = Pair(queue, reorder_cases.SOURCE, [made["Swap"]()])
    for grid, local, offset in reorder_cases.GRIDS:
        for name in ["asks_about_the_grid", "guarded"] + ["as_in_cuda"] * bool(
            local and not grid[2:]
        ):
            pair.check(name, grid, reorder_cases.arguments(), local=local, offset=offset)


def test_the_example_pass_is_short_and_needs_only_the_toolkit():
    text = (EXAMPLES / "specialize" / "cltrans_specialize.py").read_text()
    imports = set(re.findall(r"(?m)^(?:from|import) (cltrans.*)", text))
    assert imports == {"cltrans import toolkit as tk", "cltrans.toolkit import tree, types"}
    assert len(text.splitlines()) < 80
