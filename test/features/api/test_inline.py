"""-finline-shmem: the same results as the library gives, without calling it where it need not."""

import re
import shutil
import unittest

from job_support import FABRIC, MEMORY, MIXED, TestCase, each_pe, launch
from support import SCRATCH, program, run, source_of
from test_headers import PROTOTYPES

FLAG = "-finline-shmem"
INLINE, LIBRARY = "put 0 get 0 atomic 0", "put 1 get 1 atomic 1"

# What each operation leaves in a cell that held `old`.
AFTER = {
    **dict.fromkeys(["p", "put", "set", "swap", "compare_swap", "cswap"], "value"),
    **dict.fromkeys(["g", "get", "fetch"], "old"),
    **dict.fromkeys(["inc", "fetch_inc", "finc"], "old + 1"),
    **dict.fromkeys(["add", "fetch_add", "fadd"], "(wide)old + value"),
    **{f"{prefix}{name}": f"old {sign} value" for prefix in ("", "fetch_")
       for name, sign in (("and", "&"), ("or", "|"), ("xor", "^"))},
}
SIZED = {"mem": "uint8_t", "128": "wide", **{str(n): f"uint{n}_t" for n in (8, 16, 32, 64)}}
NAME = re.compile(rf"shmem_(?!ctx_|signal_)(?:(?P<typename>[a-z\d]+)_)??(?:atomic_)?"
                  rf"(?P<operation>{'|'.join(AFTER)})(?P<size>{'|'.join(SIZED)})?(?:_nbi)?")

# The match of its name, the return type and the parameters of each routine that is to be inlined.
ROUTINES = [(match, returns, parameters) for returns, name, parameters in PROTOTYPES
            if (match := NAME.fullmatch(name))]


def trials(match, returns, parameters, generic):
    """Uses of inline_values.h's TRY for one routine, by the name of each."""
    name, operation = match[0], match["operation"]
    element = SIZED.get(match["size"]) or re.match(r"(?:const )?(.+?) \*", parameters)[1]
    arguments = {"dest": "&got" if operation == "get" else "cell", "fetch": "&got", "nelems": "1",
                 "source": "&value" if operation == "put" else "cell", "cond": "OLD(next)",
                 "value": "value", "pe": "next"}
    callee = name.replace(f"_{match['typename']}_", "_") if generic else name
    names = re.findall(r"(\w+)(?:,|$)", parameters)
    call = f"{callee}({', '.join(map(arguments.get, names))})"
    call = call if returns == "void " else f"got = {call}"
    fetches = int("got" in call)
    yield name, f"TRY({name}, {element}, {call}, {AFTER[operation]}, {fetches})"
    if "cond" in parameters:
        call = call.replace("OLD(next)", "OLD(next) + 1")
        yield f"{name}_unequal", f"TRY({name}_unequal, {element}, {call}, old, {fetches})"


def write(name, lines):
    path = SCRATCH / name
    path.write_text("\n".join(lines) + "\n")
    return str(path)


def every_routine(file, generic, *flags):
    found = dict(trial for routine in ROUTINES for trial in trials(*routine, generic))
    source = write(file, ['#include "inline_values.h"', *found.values(),
                          "static void try_all(void *memory) {",
                          *(f"  try_{name}(memory);" for name in found), "}"])
    return program(source, FLAG, f"-I{source_of('inline_values.h').parent}", *flags)


def scenario(*words, flags=(FLAG,), env=MEMORY):
    return launch(program("inlined.c", "-O2", *flags, "-ldl"), *words, env=env)


class Values(TestCase):
    def test_every_routine_is_right_on_every_path(self):
        self.assertGreaterEqual(len(ROUTINES), 480)
        typed = every_routine("typed.c", False, "-O1")
        for env in MEMORY, MIXED:
            self.assert_succeeds(launch(typed, pes=3, env=env), each_pe("done", 3))

    def test_generic_names_are_right_and_never_call_the_library(self):
        # A PE's own memory is mapped from the start, so a job of one has no use for these.
        traps = write("traps.c", ["#include <stdlib.h>", *(
            f'void trap_{name}(void) __asm__("{name}"); void trap_{name}(void) {{ abort(); }}'
            for match, _, _ in ROUTINES for name in (match[0], f"p{match[0]}"))])
        self.assert_succeeds(run("oshcc", "-c", traps, "-o", f"{traps}.o"))
        for file in "generic.c", "overloaded.cpp":
            generic = every_routine(file, True, "-O1", f"{traps}.o")
            self.assert_succeeds(launch(generic, pes=1), each_pe("done", 1))


class Paths(TestCase):
    def test_a_neighbour_is_reached_without_the_library(self):
        for name in "to_other", "grown_heap", "second_init":
            with self.subTest(name):
                self.assert_succeeds(scenario(name), [INLINE] * 2)

    def test_other_ways_to_build(self):
        # Not every clang has the plug-in with which GNU ld optimises.
        has_lld = "clang" in run("oshcc", "--version").stdout and shutil.which("ld.lld")
        lto = ["-flto", *(["-fuse-ld=lld"] if has_lld else [])]
        for flags in ["-O0"], ["-no-pie", "-fno-pie"], lto, ["-fvisibility=hidden", "-fPIC"]:
            with self.subTest(flags):
                self.assert_succeeds(scenario("to_other", flags=(FLAG, *flags)), [INLINE] * 2)

    @unittest.skipUnless(shutil.which("clang"), "needs clang")
    def test_clang(self):
        built = SCRATCH / "by-clang"
        self.assert_succeeds(run("oshcc", "-O2", FLAG, source_of("inlined.c"), "-o", built, "-ldl",
                                 env={"WEFT_CC": "clang"}))
        self.assert_succeeds(launch(built, "to_other"), [INLINE] * 2)
        self.assert_succeeds(launch(built, "spin"))

    def test_another_host_is_left_to_the_library(self):
        self.assert_succeeds(scenario("to_other", env=FABRIC), [LIBRARY] * 2)

    def test_the_card_keeps_its_atomics(self):
        result = scenario("to_self", env={**FABRIC, "SHMEM_OFI_ATOMICS": "nic"})
        self.assert_succeeds(result, ["put 0 get 0 atomic 1"] * 2)

    def test_a_forked_child_is_refused_and_its_parent_is_not(self):
        result = scenario("after_fork")
        self.assert_fails(result, "shmem_long_p: called in a forked child", status=0)
        self.assertEqual(result.stdout.splitlines(), [INLINE] * 2)

    def test_a_library_with_another_layout_takes_every_call(self):
        result = scenario("to_other", flags=(FLAG, "-Dweft_layout_1=weft_layout_0"))
        self.assert_succeeds(result, [LIBRARY] * 2)

    def test_a_library_with_no_layout_takes_every_call(self):
        caller = write("caller.c", ["#include <shmem.h>", "int word;",
                                    "int main(void) { return shmem_int_g(&word, 0); }"])
        library = write("older.c", ["int pshmem_int_g(const int *source, int pe) { return 42; }"])
        versions = write("older.map", ["WEFT_0.1 { global: pshmem_*; };"])
        self.assert_succeeds(run("gcc", "-shared", "-fPIC", "-Wl,-soname,libweft.so.0", library,
                                 f"-Wl,--version-script={versions}", "-o", f"{library}.so"))
        result = run(program(caller, "-O2", FLAG), env={"LD_PRELOAD": f"{library}.so"})
        self.assertEqual((result.returncode, result.stderr), (42, ""))


class Behaviour(TestCase):
    def test_calls_act_as_calls(self):
        for words in ["spin"], ["own_loads_and_stores"], ["by_address"], ["other_counts", 1]:
            with self.subTest(words):
                self.assert_succeeds(scenario(*words))

    def test_errors_are_the_librarys(self):
        for fault, message in {
            "before_init": "shmem_long_p: called before shmem_init",
            "after_finalize": "shmem_long_atomic_inc: called after shmem_finalize",
            "pe": "shmem_long_p: pe is 2, but",
            "negative_pe": "shmem_long_atomic_inc: pe is -1, but",
            "stack": "shmem_long_g: source .* is on the stack",
            "end_of_heap": "shmem_long_get: .*source 0x[0-9a-f]*ff9 ",
            "null_source": "shmem_long_put: source is a null pointer",
            "null_dest": "shmem_long_get: dest is a null pointer",
            "null_fetch": "shmem_long_atomic_fetch_inc_nbi: fetch is a null pointer",
        }.items():
            with self.subTest(fault):
                self.assert_fails(scenario("fault", fault), message)

    def test_the_last_flag_counts(self):
        for flags, inlines in (([], False), ([FLAG], True), ([FLAG, "-fno-inline-shmem"], False)):
            shown = run("oshc++", "--showme:compile", *flags).stdout
            self.assertEqual("-DWEFT_INLINE_SHMEM" in shown, inlines, flags)


if __name__ == "__main__":
    unittest.main()
