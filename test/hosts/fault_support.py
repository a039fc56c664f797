"""Jobs on test hosts that a test can interfere with while they run."""

import pathlib
import subprocess
import tempfile
import time

from support import environment, program, run, without_launchers_noise

HERE = pathlib.Path(__file__).resolve().parent
TIME_LIMIT = 20


def on(host, command):
    """Runs a shell command on a test host, whatever the state of its links."""
    assert pathlib.Path("/run/lock/hosta").exists(), "these tests run only on test hosts"
    result = run("ssh", host, command)
    assert result.returncode == 0, result.stderr
    return result.stdout


def wait_for(condition, what):
    deadline = time.monotonic() + TIME_LIMIT
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {what()}"
        time.sleep(0.02)


def is_running(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Job:
    """A scenario of lasting.c under mpirun, with two PEs on each host."""

    def __init__(self, test, scenario, hosts=("hosta", "hostb"), options=(), wrapper=(),
                 launcher=("mpirun",), **env):
        self.size = 2 * len(hosts)
        self.log = tempfile.NamedTemporaryFile("r")
        test.addCleanup(self.log.close)
        with open(self.log.name, "a") as output:
            self.launcher = subprocess.Popen(
                [*launcher, "-H", ",".join(f"{host}:2" for host in hosts), "-np", str(self.size),
                 "--bind-to", "none", *options, *(word for name in env for word in ("-x", name)),
                 *wrapper, program("lasting.c"), scenario],
                env=environment(**env), stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        test.addCleanup(self.stop)

    def output(self):
        return without_launchers_noise(pathlib.Path(self.log.name).read_text())

    def pids(self):
        """Waits until every PE is ready, and returns their process ids in order."""
        def ready():
            lines = [line.split() for line in self.output().splitlines()]
            return {int(words[1]): int(words[2]) for words in lines if words[:1] == ["ready"]}

        wait_for(lambda: len(ready()) == self.size, self.output)
        return [pid for _, pid in sorted(ready().items())]

    def status(self):
        wait_for(lambda: self.launcher.poll() is not None, self.output)
        return self.launcher.returncode

    def stop(self):
        self.launcher.terminate()
        try:
            self.launcher.wait(3)
        except subprocess.TimeoutExpired:
            self.launcher.kill()
            self.launcher.wait()
