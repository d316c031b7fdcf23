import subprocess
import sys
from pathlib import Path

SAXPY = Path(__file__).parents[2] / "examples" / "kernels" / "saxpy.cl"


def run(*words, expects_traceback=False, **keywords):
    command = [sys.executable, "-m", "cltrans", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, **keywords)
    assert ("Traceback" in done.stderr) == expects_traceback, done.stderr
    return done
