"""What every feature's tests share: the build, and running commands under a time limit."""

import functools
import os
import pathlib
import re
import subprocess
import tempfile

BUILD = pathlib.Path(os.environ["WEFT_BUILD"])
SOURCE = pathlib.Path(os.environ["WEFT_SOURCE"])

_scratch = tempfile.TemporaryDirectory(prefix="weft-test-")
SCRATCH = pathlib.Path(_scratch.name)


def environment(**settings):
    """The caller's environment without its own OpenSHMEM settings, plus these."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("SHMEM_", "SMA_"))}
    return {**kept, **settings}


def without_launchers_noise(text):
    """Open MPI's launchers warn if an ssh starts before they have given it a process group.
    Version 5 also complains if the job has ended before it passes on the end of standard input."""
    text = re.sub(r".* plm:[rs]sh: Warning: setpgid.*\n+", "", text)
    return re.sub(r".* PRTE ERROR: .* contact information is unknown .*/iof_hnp\.c .*\n", "", text)


def run(*command, env=None, timeout=60, input="", **options):
    """Runs a command to its end and captures its output. `env` adds to the environment."""
    result = subprocess.run(
        [str(word) for word in command], env=environment(**(env or {})), timeout=timeout,
        input=input, capture_output=True, text=True, errors="replace", **options)
    result.stderr = without_launchers_noise(result.stderr)
    return result


def source_of(name):
    """The one file of that name in any feature's folder. A full path stands for itself."""
    if os.path.isabs(name):
        return pathlib.Path(name)
    [found] = SOURCE.glob(f"test/features/*/{name}")
    return found


@functools.lru_cache(maxsize=None)
def program(name, *flags, compiler=""):
    """Compiles a feature's program with the wrapper for its language, once."""
    output = pathlib.Path(tempfile.mkdtemp(dir=SCRATCH)) / pathlib.Path(name).stem
    wrapper, variable = ("oshcc", "WEFT_CC") if name.endswith(".c") else ("oshc++", "WEFT_CXX")
    standard = ["-std=gnu++17"] if name.endswith(".cpp") else []  # gcc 10's default is older.
    result = run(wrapper, source_of(name), "-o", output, *standard, *flags,
                 env={variable: compiler} if compiler else None)
    assert result.returncode == 0, result.stderr
    return output


def pmix_version():
    """The major and minor version of the PMIx that oshrun serves."""
    text = run("oshrun", "-np", 1, "printenv", "PMIX_VERSION").stdout
    return tuple(int(number) for number in text.split(".")[:2])


def marked(name, pattern):
    """Replaces each @mark by a pattern for how reports name the line of a program that has it."""
    lines = source_of(name).read_text().splitlines()

    def place(mark):
        [number] = [n for n, line in enumerate(lines, 1) if re.search(rf"{mark[0]}\b", line)]
        return rf"{re.escape(name)}:{number} \(\w+\)"

    return re.sub(r"@\w+", place, pattern)
