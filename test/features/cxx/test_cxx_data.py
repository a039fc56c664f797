"""shmem.hpp with real data: values, replies, containers, lines and checkpoints."""

import json
import os
import pathlib
import random
import re
import tempfile
import unittest

from api.test_headers import COMPILERS, STRICT, compile_text
from cxx.checkpoint_format import HEADER, checksum
from job_support import MEMORY, MIXED, TestCase, await_names, launch, on_pe, without_seed
from support import SCRATCH, SOURCE, marked, program, source_of

FOREIGN, TRUNCATED, CORRUPT, NEWER_VERSION, OTHER_TYPE = range(5)
PLACES = [(1, MEMORY), (3, MEMORY), (8, MIXED), (3, {"SHMEM_CHECK": "1", **MIXED})]


def values():
    """Between them, the two programs cover both compilers and both standards."""
    return program("values.cpp", "-std=c++20", "-g", *STRICT,
                   compiler={"gcc": "g++", "clang": "clang++"}[COMPILERS[-1]])


def containers():
    return program("containers.cpp", "-std=c++17", "-g", *STRICT)


class InFolder(TestCase):
    def setUp(self):
        self.folder = pathlib.Path(tempfile.mkdtemp(dir=SCRATCH))

    def job(self, *command, **options):
        return without_seed(launch(*command, cwd=self.folder, time_limit=50, **options))


class Values(InFolder):
    def test_every_kind_of_transfer(self):
        for pes, env in PLACES:
            with self.subTest(pes=pes, env=env):
                self.assert_succeeds(self.job(values(), "all", pes=pes, env=env))

    def test_output_comes_in_the_order_of_the_pes(self):
        result = self.job(values(), "-print", pes=4)
        self.assertEqual(result.stdout.split(), ["a", "b" * 9001, "c", "d" * 9001])

    def test_a_long_chain_of_continuations_fits_the_stack(self):
        self.assert_succeeds(self.job(values(), "-long_chain", pes=1))

    def test_an_exception_that_arrived_and_was_never_read_draws_a_warning(self):
        self.assert_fails(self.job(values(), "-dropped"), "never seen: nobody looks", status=0)

    def test_misused_futures_end_the_job_with_the_cause(self):
        for options, scenario, pattern in (
                (["--check"], "-unseen_exception", "registered at @register.* nobody looks"),
                ([], "-wait_in_handler", r"a handler cannot wait .* use then\(\)"),
                ([], "-unanswered", "(?s)deadlock.*future::wait at @get.* for PE 1 to run its")):
            with self.subTest(scenario):
                self.assert_fails(self.job(*options, values(), scenario),
                                  marked("values.cpp", pattern))


class Containers(InFolder):
    def test_every_container(self):
        for pes, env in PLACES:
            with self.subTest(pes=pes, env=env):
                self.assert_succeeds(self.job(containers(), "all", pes=pes, env=env))
        self.assert_succeeds(self.job(containers(), "-many_updates"))

    def test_a_hot_key_takes_few_calls_and_the_profile_has_the_programs_lines(self):
        result = self.job("--profile", "hot.html", containers(), "-hot_key")
        self.assertEqual(result.returncode, 0, result.stderr)
        sites = json.loads((self.folder / "hot.json").read_text())["sites"]
        in_headers = {site["routine"] for site in sites
                      if not re.match(r"containers\.cpp|scenarios\.hpp", site["site"])}
        self.assertLessEqual(in_headers, {"shmemx_call"})  # The container's own handlers call it.

        def calls(routine, mark):
            return sum(site["calls"] for site in sites if site["routine"] == routine
                       and re.match(marked("containers.cpp", mark), site["site"]))

        self.assertIn(calls("the handler registered", "@counter"), range(2, 1000))
        self.assertGreater(calls("shmemx_call", "@add"), 0)
        self.assertEqual(calls("shmemx_call_barrier", "@top"), 2)

    def test_a_deadlock_is_reported_at_the_programs_line(self):
        self.assert_fails(self.job(containers(), "-skipped_collective"),
                          marked("containers.cpp", "(?s)deadlock.*shmemx_call_barrier at @save"))


class Lines(InFolder):
    def test_each_line_comes_once_and_in_order(self):
        dice = random.Random(1)
        texts = [b"", b"\n", b"\r\n\r\n", b"a", b"\xef\xbb\xbf", b"\xef\xbb\xbfa\nb", b"a\rb\r\n",
                 b"x" * 700000, b"a\n" + b"x" * 700000 + b"\r\nb\n",
                 b"".join(b"%d\n" % number for number in range(60000)),
                 *(bytes(dice.choices(b"ab\n", k=size)).replace(b"b\n", b"\r\n")
                   for size in range(2, 24))]
        (self.folder / "all" / "more").mkdir(parents=True)
        (self.folder / "all" / ".hidden").write_text("not read")
        paths = [f"all/{'more/' * (number > 9)}{number:02}" for number in range(len(texts))]
        expected = []
        for path, text in zip(paths, texts):
            (self.folder / path).write_bytes(text)
            lines = re.findall(r"([^\n]*?)\r?\n|([^\n]+)\Z", text.decode("utf-8-sig"))
            expected.append("".join(f"[{ended}{last}]" for ended, last in lines))
        expected.append("".join(expected))
        for pes in 1, 3, 8:
            result = self.job(containers(), "-copy_lines", *paths, "all", pes=pes)
            self.assert_succeeds(result)
            self.assertTrue(result.stdout == "\n".join([*expected, ""]).replace("\r", "\n"), pes)

    def test_a_pe_that_sees_another_file_or_none_reads_nothing(self):
        (self.folder / "text").write_text("a\nb\nc\nd\n")
        (self.folder / "elsewhere").mkdir()
        for _ in range(2):
            self.assert_succeeds(self.job(*on_pe(1, "sh", "-c", 'cd elsewhere && exec "$@"', "sh"),
                                          containers(), "-copy_lines", "text", pes=3),
                                 ["[a][b][c][d]"])
            (self.folder / "elsewhere" / "text").write_text("w\nx\ny\nz\nmore")

    def test_a_pipe_is_refused(self):
        os.mkfifo(self.folder / "pipe")
        self.assert_fails(self.job(containers(), "-copy_lines", "pipe"), "neither a file nor a")


class Checkpoints(InFolder):
    def test_any_number_of_pes_loads_what_any_number_saved(self):
        for records, size in (0, 1), (2, 1500000), (3000, 2000):
            self.assert_succeeds(self.job(containers(), "-save", "saved", records, size, pes=3))
            for pes, env in (1, MEMORY), (8, MIXED):
                self.assert_succeeds(
                    self.job(containers(), "-load", "saved", records, size, pes=pes, env=env), [])

    def test_a_file_of_the_first_version_still_loads(self):
        self.assert_succeeds(self.job(containers(), "-load", source_of("version-1.weft"), 7, 130),
                             [])

    def test_each_kind_of_damage_is_named(self):
        good = source_of("version-1.weft").read_bytes()
        newer = good[:8] + (2).to_bytes(8, "little") + good[16:40]
        cases = [(b"a text file\n" * 9, FOREIGN), (b"PK", FOREIGN), (good + b"\0", CORRUPT),
                 (newer + checksum(newer[8:]).to_bytes(8, "little") + good[48:], NEWER_VERSION)]
        cases += [(good[:size], TRUNCATED) for size in (0, 5, 47, 48, 500, len(good) - 1)]
        cases += [(good[:at] + bytes([good[at] ^ 1 << at % 8]) + good[at + 1:], CORRUPT)
                  for at in (*range(0, HEADER.size, 5), *range(HEADER.size, len(good), 41))]
        for number, (content, _) in enumerate(cases):
            (self.folder / str(number)).write_bytes(content)
        result = self.job(containers(), "-diagnose", *range(len(cases)), pes=3)
        self.assert_succeeds(result)
        self.assertEqual(len(result.stdout.splitlines()), len(cases))
        words = ["is not a checkpoint", "is truncated", "is corrupt", "has version 2"]
        for number, (line, (_, cause)) in enumerate(zip(result.stdout.splitlines(), cases)):
            self.assertRegex(line, f"^{cause} {number} {words[cause]}")

    def test_a_failed_load_leaves_the_container_as_it_was(self):
        self.assert_succeeds(self.job(containers(), "sets_and_bags"))
        why = f"{OTHER_TYPE} names holds elements of type string, and not of pair<string, Record>"
        self.assert_succeeds(self.job(containers(), "-load", "names"), [why] * 2)
        self.assert_fails(self.job(containers(), "-load", "missing"), "missing: No such file")

    def test_a_save_that_fails_or_is_killed_leaves_the_old_file(self):
        (self.folder / "saved").write_text("old")
        for how, succeeds in ("throw", True), ("kill", False):
            result = self.job(containers(), "-fail_while_saving", "saved", how)
            self.assertEqual(result.returncode == 0, succeeds, result.stderr)
            await_names(self.folder, ["saved"])
            self.assertEqual((self.folder / "saved").read_text(), "old")


class Manual(InFolder):
    def test_the_page_on_cxx_does_what_it_says(self):
        first, *snippets = re.findall("```cpp\n(.*?)```", (SOURCE / "docs/cxx.md").read_text(),
                                      re.DOTALL)
        types = [snippet for snippet in snippets if snippet.startswith("struct")]
        blocks = "".join(f"{{\n{snippet}}}\n" for snippet in snippets if snippet not in types)
        source = self.folder / "page.cpp"
        source.write_text("#include <map>\n" + first.replace("int main() {", "".join(types) + """
            int main() {""").rstrip().removesuffix("}") + """
            const auto world = shmem::team::world();
            const int me = shmem::my_pe();""" + blocks + "}")
        (self.folder / "names.txt").write_text("Ada\nGrace\nAda\n")
        result = self.job(program(str(source)), pes=3)
        self.assert_succeeds(result)
        self.assertCountEqual(set(result.stdout.splitlines()), {
            "PE 0 says hello", "PE 1 says hello", "PE 2 says hello", "5", "12", "no such word",
            "PE 2 has the best score", "Ada 2", "Grace 1", "0 1 2 ", "Ada has been seen 2 times",
            "vertex 99 is at 50"})


class Compiling(unittest.TestCase):
    def errors(self, text, *flags):
        result = compile_text(COMPILERS[0], "c++17", "#include <shmem.hpp>\n" + text,
                              "-fsyntax-only", *flags)
        return re.findall("error: (.*)", result.stderr)

    def test_each_misuse_gives_one_error_that_names_it(self):
        misuses = [
            ("shmem::remote call([](std::vector<Opaque<1>>) {});", "give it a default constructor"),
            ("shmem::remote call([] { return Opaque<2>(); });", "give it a default constructor"),
            ("shmem::send_value(std::map<int, Opaque<3>>(), 0);", "give it a default constructor"),
            ("shmem::send_value(std::vector<std::string_view>(), 0);", "holds only an address"),
            ("shmem::remote call([](std::string, int *) {});", "pass the value itself"),
            ('shmem::send_value("text", 0);', "pass a std::string, a std::array"),
            ("shmem::remote call([](auto) {});", "cannot be auto"),
            ("shmem::remote call([](int &) {});", "to give a result back, return it"),
            ("shmem::dist_set<Plain> set;", "needs a specialisation of std::hash"),
            ("shmem::dist_map<int, Plain> map; map.update(1, {});", r"update\(\) needs operator\+"),
            ("shmem::dist_map<int, int> map; map.for_each([](int) {});", "for_each needs a"),
            ("shmem::dist_map<int, int> map; shmem::visitor add(map, [](int, int &, int) {});"
             "map.visit(1, add);", "must be given the arguments"),
            ("std::vector<Plain> v; shmem::sort(team, v);", "the key needs operator<"),
            ("std::vector<int> v; shmem::sort(team, v, std::less());", "not one that compares"),
            ("shmem::reduce(team, 1, [](int) { return 1; });", "must take two values"),
            ("shmem::for_each_line({}, [](int) {});", "a function of a std::string_view")]
        errors = self.errors(
            "#include <map>\ntemplate <int> struct Opaque { std::string text; };\n"
            "struct Plain { bool operator==(const Plain &) const; };\n" +
            "".join(f"void f{number}(shmem::team &team) {{ {use} }}\n"
                    for number, (use, _) in enumerate(misuses)))
        # After one of them, gcc 10 and 11 also miss the function that they have given up on.
        errors = [error for error in errors if "declared using local type" not in error]
        self.assertEqual(len(errors), len(misuses), "\n".join(errors))
        for use, pattern in misuses:
            self.assertEqual(sum(bool(re.search(pattern, error)) for error in errors),
                             sum(other == pattern for _, other in misuses), use)

    def test_only_maps_and_classes_need_cereal(self):
        """Without run-time types, the layer does as it does when cereal is not installed."""
        self.assertEqual(self.errors("""
            #ifdef CEREAL_CEREAL_HPP_
            #error
            #endif
            void f(shmem::dist_map<std::string, std::vector<std::pair<int, int>>> &map) {
              map.save("a");
              map.find("b").get();
            }""", "-fno-rtti", *STRICT), [])
        [error] = self.errors("void f() { shmem::send_value(std::map<int, int>(), 0); }",
                              "-fno-rtti")
        self.assertIn("needs the cereal library", error)


if __name__ == "__main__":
    unittest.main()
