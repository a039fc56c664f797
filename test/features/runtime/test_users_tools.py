"""The debuggers, checkers, allocators and profilers that users bring to their programs."""

import os
import pathlib
import re
import resource
import shutil
import tempfile
import unittest

from job_support import FABRIC, MEMORY, MIXED, TestCase, launch
from support import SCRATCH, program, run, source_of

OK = ["ok"] * 2
PATHS = MEMORY, FABRIC


def libfabrics_own_faults():
    """Suppressions for valgrind. In 1.20 to 2.1, tcp tests a byte that it never wrote when it
    accepts a connection. The byte affects only libfabric's tagged messages, and Weft sends none.
    """
    version = run("pkg-config", "--modversion", "libfabric").stdout
    is_faulty = [1, 20] <= [int(part) for part in version.split(".")[:2] if part] <= [2, 1]
    lines = ["{", "xnet_set_protocol", "Memcheck:Cond", *["obj:*/libfabric.so*"] * 3,
             "fun:fi_*", "}"]
    return "".join(f"{line}\n" for line in lines) if is_faulty else ""


def subject(*flags):
    return program("with_tools.c", "-g", *flags)


def needs(command):
    return unittest.skipUnless(shutil.which(command), f"needs {command}")


class Checkers(TestCase):
    def test_sanitizers_find_nothing_in_a_correct_program(self):
        for env in PATHS:
            with self.subTest(env):
                result = launch(subject("-fsanitize=address,undefined"), "forks", env=env)
                self.assert_succeeds(result, OK)

    def test_sanitizers_find_the_programs_faults(self):
        for scenario, report in (("overrun_global", "global-buffer-overflow"),
                                 ("overrun_malloc", "heap-buffer-overflow"),
                                 ("leak", "detected memory leaks"),
                                 ("overflow", "signed integer overflow")):
            sanitizer = "undefined" if scenario == "overflow" else "address"
            result = launch(subject(f"-fsanitize={sanitizer}"), scenario, 4,
                            env={"UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1"})
            self.assert_fails(result, f"(?s){report}.* in {scenario} ")

    @needs("valgrind")
    def test_valgrind_reports_only_the_programs_faults(self):
        known = SCRATCH / "libfabric.supp"
        known.write_text(libfabrics_own_faults())
        valgrind = ["valgrind", "-q", "--error-exitcode=9", f"--suppressions={known}", subject()]
        for env in PATHS:
            result = launch(*valgrind, "correct", env=env, time_limit=100)
            # Valgrind 3.16 says that it does not know sched_getattr, and Weft then does without.
            result.stderr = re.sub(r"(?m)^--\d+-- (WARNING: unhandled amd64-linux syscall: 315|"
                                   r"You may be able|Read the file|Nevertheless|it at http).*\n",
                                   "", result.stderr)
            self.assert_succeeds(result, OK)
        self.assert_fails(launch(*valgrind, "overrun_malloc", 4, time_limit=100),
                          "Invalid write.*\n.*overrun", 9)


class Debuggers(TestCase):
    @needs("gdb")
    def test_gdb_stops_a_pe_and_reads_its_globals(self):
        commands = ["break correct", "run", "print global[3]", "continue"]
        result = launch("gdb", "-batch", "-nx", *(f"-ex={line}" for line in commands), "--args",
                        subject(), "correct")
        self.assertIn("$1 = 10\n", result.stdout)
        self.assertEqual(result.stdout.count("ok\n"), 2, result.stderr)

    @needs("gdb")
    @unittest.skipUnless(pathlib.Path("/proc/sys/kernel/core_pattern").read_text()[:4] == "core"
                         and resource.getrlimit(resource.RLIMIT_CORE)[1] == resource.RLIM_INFINITY,
                         "this machine does not write core files into the current folder")
    def test_a_core_file_is_small_and_holds_the_globals(self):
        folder = pathlib.Path(tempfile.mkdtemp(dir=SCRATCH))
        result = launch("bash", "-c", 'ulimit -c 1000000 && exec "$0" crash', subject(), cwd=folder)
        self.assert_fails(result, "PE 1 .*SIGABRT", 134)
        [core] = folder.iterdir()
        self.assertLess(core.stat().st_size, 300e6)
        self.assertIn("$1 = 10\n", run("gdb", "-batch", "-ex=p global[3]", subject(), core).stdout)


class OwnParts(TestCase):
    def test_signal_handlers(self):
        for env in PATHS:
            self.assert_succeeds(launch(subject(), "raise_signals", env=env), OK)

    def test_an_allocator_that_hands_out_globals(self):
        for env in PATHS:
            for scenario in "forks", "forks_with_much_memory":
                result = launch(subject(source_of("bump_allocator.c")), scenario, env=env)
                self.assert_succeeds(result, OK)

    def test_jemalloc(self):
        if "/" not in run("oshcc", "-print-file-name=libjemalloc.so").stdout:
            self.skipTest("needs a shared jemalloc")
        for env in PATHS:
            self.assert_succeeds(launch(subject("-ljemalloc"), "forks", env=env), OK)

    def test_a_profiler_linked_or_preloaded(self):
        library = program("counting_profiler.c", "-shared", "-fPIC")
        for command in ([subject(source_of("counting_profiler.c"))], [subject(library)],
                        ["-x", f"LD_PRELOAD={library}", subject()]):
            self.assert_succeeds(launch(*command, "correct"), OK + ["1 barrier, 1 put"] * 2)

    def test_openmp_threads_with_a_context_each(self):
        for env in MEMORY, MIXED:
            result = launch(program("openmp.c", "-fopenmp"), pes=3, env=env)
            self.assert_succeeds(result, ["ok"] * 3)


class Containers(TestCase):
    @unittest.skipIf(os.geteuid() or run("unshare", "--mount", "true").returncode, "needs root")
    def test_a_tiny_dev_shm(self):
        mount = 'mount -t tmpfs -o size=4k shm /dev/shm && exec "$@"'
        result = run("unshare", "--mount", "sh", "-c", mount, "sh", "oshrun", "--timeout", 20,
                     "-np", 2, subject(), "correct")
        self.assert_succeeds(result, OK)


if __name__ == "__main__":
    unittest.main()
