"""A C++ program loses and invents no data: files, arguments and exceptions."""

import pathlib
import re
import tempfile
import unittest

from job_support import MEMORY, MIXED, TestCase, launch
from support import SCRATCH, program, run, source_of
from api.test_headers import COMPILERS, STRICT, compile_text

LEFT = r"shmem::file: state is left as it was, since the object was destroyed without close\(\)"


def safety():
    return program("cxx_safety.cpp", "-std=c++17", *STRICT)


class Files(TestCase):
    def check(self, *scenario, leaves, **options):
        folder = pathlib.Path(tempfile.mkdtemp(dir=SCRATCH))
        (folder / "state").write_bytes(b"old")
        result = launch(safety(), *scenario, cwd=folder, **options)
        self.assertEqual({path.name: path.read_bytes() for path in folder.iterdir()},
                         {"state": leaves}, result.stderr)
        return result

    def test_a_named_replacement_that_is_not_closed_keeps_the_old_file_and_fails_the_job(self):
        for env in MEMORY, MIXED:
            for scenario in ("all_return_early", "replace forget", "one_returns_early close",
                             "one_returns_early append", "one_returns_early wait"):
                with self.subTest(scenario, env=env):
                    self.assert_fails(self.check(*scenario.split(), leaves=b"old", env=env), LEFT)

    def test_a_collective_destructor_that_only_one_pe_runs_ends_the_job(self):
        for routine, env in ("free", MEMORY), ("close", MIXED):
            result = self.check("one_is_held_by_a_destructor", routine, leaves=b"old", env=env)
            self.assert_fails(result, rf"(?s)deadlock: .*PE 1: shmem\w*_{routine} ")

    def test_the_caller_of_a_function_that_gave_up_can_still_say_why_but_cannot_succeed(self):
        for returned, status in (7, 7), (0, 1):
            result = self.check("caller_gives_the_status", returned, leaves=b"old", pes=1)
            self.assert_fails(result, LEFT, status)
            self.assertEqual(result.stdout, "the caller has its say\n")

    def test_temporaries_and_close_commit(self):
        for how, leaves in (("append", b"ab"), ("write", b"ab"), ("strided", b"ab"),
                            ("request", b"ab"), ("close", b"ab"), ("discard", b"old"),
                            ("update", b"abd")):
            with self.subTest(how):
                self.assert_succeeds(self.check("replace", how, leaves=leaves))

    def test_a_literal_is_written_without_its_terminator_and_data_is_written_whole(self):
        self.assert_succeeds(self.check(
            "write_text", pes=1, leaves=b"hi\n" b"a\0b" b"w\0" b"uv" b"bc\0bc\0" b"s\0" b"1.2.3."))


class Views(TestCase):
    def test_each_way_to_send_refuses_a_view_and_says_what_to_pass(self):
        # The compiler complains once for each type, so each use has a type of its own.
        uses = ["shmem::remote call([](T) {});", "shmem::symmetric_array<T> array(1);",
                "shmem::put(a, a, 0);", "shmem::get(a, a, 0);", "shmem::p(a, a[0], 0);",
                "shmem::g(a, 0);", "shmem::send(a, 0);", "shmem::recv(a, 0);",
                "shmem::broadcast(team, a, 0);", "shmem::exchange(team, std::array<T[1], 1>());",
                "file.append(a);", "file.write(0, a, 64);", "file.read(0, a);"]
        text = "#include <shmem.hpp>\n#include <string_view>\n" + "".join(
            f"namespace n{size} {{ using T = std::array<std::string_view, {size}>;\n"
            f"void f(T (&a)[1], shmem::team &team, shmem::file &file) {{ {use} }} }}\n"
            for size, use in enumerate(uses, 1))
        text += "shmem::remote pointers([](std::optional<std::array<int *, 2>>) {});"
        errors = compile_text(COMPILERS[0], "c++17", text, "-fsyntax-only").stderr
        self.assertEqual(len(re.findall("error: .*string_view, span.*pass the values", errors)),
                         len(uses), errors)
        self.assertRegex(errors, "error: .*pass the value itself")

    def test_views_are_told_from_values(self):
        for compiler, standard in (COMPILERS[0], "c++20"), (COMPILERS[-1], "c++17"):
            result = compile_text(compiler, standard, source_of("sendable.cpp").read_text(),
                                  "-fsyntax-only", *STRICT)
            self.assertEqual(result.returncode, 0, result.stderr)


class Exceptions(TestCase):
    THROWN = {"standard": "std::out_of_range: no such key", "literal": "a string: no such key",
              "string": "a string: no such key", "custom": "an exception of type .*::Custom"}

    def test_one_that_leaves_a_handler_ends_the_job_with_its_text(self):
        for scenario, env in ("throw_in_lambda", MEMORY), ("throw_in_c_handler", MIXED):
            for kind, text in self.THROWN.items():
                with self.subTest(scenario, kind=kind):
                    self.assert_fails(
                        launch(safety(), scenario, kind, env=env),
                        rf"\[PE 1\] shmemx_call_\w+: handler 0, called by PE 0, threw {text}\n")

    def test_one_that_leaves_the_programs_allgather_fails_the_init(self):
        for kind, text in self.THROWN.items():
            self.assert_fails(run(safety(), "throw_in_allgather", kind),
                              f"the program's allgather threw {text}\n")


class Checking(TestCase):
    def test_the_layers_collectives_take_private_memory_without_a_warning(self):
        result = launch("--check", safety(), "private_collectives")
        self.assertEqual((result.returncode, result.stdout), (0, "3\n3\n"), result.stderr)
        self.assertNotIn("warning", result.stderr)

    def test_a_c_call_beside_them_still_draws_one(self):
        result = launch("--check", safety(), "private_collectives", "then_in_c")
        self.assertEqual(re.findall(r"\] (\w+) .*portability warning: (\w+)", result.stderr),
                         [("shmem_long_max_reduce", "source")])


if __name__ == "__main__":
    unittest.main()
