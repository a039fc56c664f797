"""Bad input ends the job with status 1 and a message that names the routine and the fault."""

import unittest

from job_support import FABRIC, MEMORY, MIXED, TIME_LIMIT, TestCase, each_pe, launch
from support import SOURCE, program, run

HELLO = str(SOURCE / "examples" / "hello.c")

STRIDED = ["long_iput", "long_iget", "long_ibput", "long_ibget"]
TRANSFERS = ["long_put", "long_get", "put128_nbi", "getmem_nbi", "long_put_signal", *STRIDED]
WORD_WRITES = ["long_p", "putmem_signal_nbi", "signal_add", "long_atomic_add",
               "long_atomic_compare_swap", "long_atomic_fetch_add_nbi"]
ONE_SIDED = [*TRANSFERS, *WORD_WRITES, "long_g", "long_atomic_fetch"]
ON_CONTEXT = ["ctx_long_p", "ctx_long_atomic_inc"]
ARRAY_WAITS = ["long_wait_until_any", "long_test_some_vector"]
WAITS = ["long_wait_until", "long_test", "signal_wait_until", *ARRAY_WAITS]
ON_OWN_MEMORY = [*WAITS, "signal_fetch", "test_lock", "clear_lock"]
ON_TEAM = ["long_broadcast", "long_collect", "long_fcollect", "long_alltoall", "long_alltoalls",
           "long_sum_reduce", "long_sum_inscan"]
ON_ACTIVE_SET = ["barrier", "broadcast64", "long_sum_to_all"]
NEED_INIT = ["long_p", "long_get", "long_iput", "long_put_signal", "long_atomic_add", "long_test",
             "test_lock", "fence", "quiet", "pe_quiet", "ctx_create", "malloc", "free", "ptr",
             "barrier_all", "team_n_pes", "long_sum_reduce", "barrier"]


class BadArguments(TestCase):
    def refused(self, routines, fault, message, number=0, env=MEMORY):
        for routine in routines:
            with self.subTest(routine=routine, fault=fault, number=number, env=env):
                result = launch(program("bad_argument.c"), f"shmem_{routine}", fault, number,
                                env=env)
                self.assert_fails(result, f"shmem_{routine}: .*(?:{message})")

    def test_the_calls_are_valid_without_a_fault(self):
        for routine in ONE_SIDED + ON_CONTEXT + ON_OWN_MEMORY + ON_TEAM + ON_ACTIVE_SET:
            with self.subTest(routine):
                self.assert_succeeds(launch(program("bad_argument.c"), f"shmem_{routine}", "none"))

    def test_pe_out_of_range(self):
        self.refused([*ONE_SIDED, "pe_quiet"], "pe", "pe is 2, but .* PEs 0 to 1", 2)
        for pe in -1, -2**31, 2**31 - 1:
            self.refused(["long_p", "long_atomic_add"], "pe", f"pe is {pe}, but", pe)
        self.refused(["long_put"], "pe", "pe is 2, but", 2, FABRIC)

    def test_address_that_is_not_symmetric(self):
        self.refused(ONE_SIDED + ON_OWN_MEMORY, "stack", "0x[0-9a-f]+ is on the stack")
        some = ["long_put", "long_g", "long_atomic_add", "long_test"]
        self.refused(some, "malloc", "is not a symmetric address.*shmem_malloc")
        self.refused(some + ON_TEAM, "null", "is a null pointer")
        self.refused(["long_g"], "library", "is a variable of .*libc")
        self.refused(["long_get"], "stack", "is on the stack", env=FABRIC)

    def test_write_to_a_constant(self):
        self.refused(["long_put", "long_iput", *WORD_WRITES], "constant", "is a constant")

    def test_collective_into_a_constant(self):
        self.refused(ON_TEAM, "constant", "dest .* is a constant")

    def test_null_local_buffer(self):
        self.refused([*TRANSFERS, "long_atomic_fetch_add_nbi"], "null_local", "null")

    def test_transfer_past_the_end(self):
        sized = TRANSFERS + ARRAY_WAITS + ON_TEAM
        self.refused(sized, "count", "past the end of the global variables", 1 << 20)
        self.refused(sized, "heap_count", r"past the end of its block of \d+ bytes.*check the",
                     1 << 20)
        self.refused(["long_put"], "heap_count", "past the end", 1 << 20, FABRIC)

    def test_count_whose_size_overflows(self):
        # In bytes, this count wraps round to one element.
        self.refused(TRANSFERS + ARRAY_WAITS + ON_TEAM, "count", "was it negative|check the count",
                     (1 << 61) + 1)
        self.refused(["getmem_nbi", "long_iput"], "count", "was it negative", -1)
        self.refused(["long_sum_to_all"], "count", "nreduce is -1", -1)

    def test_stride_that_leaves_the_segment(self):
        for stride in 1 << 20, (1 << 61) + 1:
            self.refused([*STRIDED, "long_alltoalls"], "stride", "past the end|so large", stride)
        for stride in -1 << 40, -1 << 63:
            self.refused(STRIDED, "stride", "so large|before the start", stride)
        self.refused(["long_alltoalls"], "stride", "at least 1", 0)

    def test_call_before_init(self):
        self.refused([*NEED_INIT, "my_pe", "n_pes", "finalize"], "before_init", "before shmem_init")

    def test_call_after_finalize(self):
        self.refused(NEED_INIT, "after_finalize", "after shmem_finalize")
        self.refused(["long_put"], "after_finalize", "after shmem_finalize", env=FABRIC)

    def test_dead_context(self):
        every = [*ON_CONTEXT, "ctx_quiet", "ctx_fence", "ctx_destroy"]
        self.refused(every, "destroyed_ctx", "context has been destroyed")
        self.refused(every, "destroyed_team", "context has been destroyed")
        self.refused(ON_CONTEXT, "earlier_init", "after shmem_finalize")
        self.refused(ON_CONTEXT, "invalid_ctx", "SHMEM_CTX_INVALID")
        self.refused(["ctx_destroy"], "none", "default context cannot be destroyed")

    def test_dead_team(self):
        every = ["team_sync", "team_n_pes", "team_destroy", "long_broadcast"]
        self.refused(every, "destroyed_team", "team has been destroyed")
        self.refused(every, "earlier_init", "team has been destroyed")
        self.refused(["team_sync", "long_sum_reduce"], "invalid_team", "SHMEM_TEAM_INVALID")
        self.refused(["team_destroy"], "none", "predefined team")

    def test_bad_root(self):
        for root in -1, 2:
            self.refused(["long_broadcast", "broadcast64"], "root", f"PE_root is {root}", root)

    def test_bad_active_set(self):
        self.refused(ON_ACTIVE_SET, "set_size", "PE_size 3.* PEs 0 to 1", 3)
        for fault, number in [("start", -1), ("start", 1), ("set_size", 0), ("log_stride", -1),
                              ("log_stride", 1), ("log_stride", 64)]:
            self.refused(["barrier"], fault, "active set .* PEs 0 to 1", number)
        self.refused(["barrier"], "set_size", "does not include this PE", 1)

    def test_bad_comparison(self):
        self.refused(WAITS, "cmp", "cmp is 99.*SHMEM_CMP_", 99)

    def test_bad_signal_operation(self):
        self.refused(["long_put_signal", "putmem_signal_nbi"], "sig_op", "sig_op is 99", 99)


def sequence(*arguments, **options):
    return launch(program("bad_sequence.c"), *arguments, **options)


class BadSequences(TestCase):
    def test_releasing_what_is_not_a_block(self):
        for routine in "shmem_free", "shmem_realloc":
            for what, message in [("freed", "freed already"), ("interior", "24 bytes into"),
                                  ("global", "not in the symmetric heap")]:
                with self.subTest(routine=routine, what=what):
                    self.assert_fails(sequence("release", routine, what), f"{routine}: .*{message}")

    def test_a_size_that_no_heap_could_meet_does_not_blame_the_setting(self):
        for count, cause in (1 << 62, "the size overflows"), (1 << 50, "no heap can be so large"):
            warning = rf"\A.*shmem_calloc: returning NULL.*{cause}; is a count neg.*\n\Z"
            self.assert_fails(sequence("calloc_words", count), warning, 0)

    def test_an_index_far_past_a_block(self):
        self.assert_fails(sequence("far_index"), "is in no block, but 1047576 bytes past the end "
                                                 "of one of 1000 bytes; check the index")

    def test_allocation_sizes_that_differ(self):
        for call, env in ("malloc", MIXED), ("calloc", MEMORY), ("realloc", MEMORY):
            with self.subTest(call):
                result = sequence("differ", call, 100, call, 100, call, 101, pes=3, env=env)
                self.assert_fails(result, f"shmem_{call}: .*same on every PE.*100 to 101")

    def test_calls_that_differ(self):
        for calls in ["free 0 free 1", "align 64 align 128", "malloc 8 calloc 8", "malloc 8 free 0",
                      "malloc 8 barrier 0", "barrier 0 reduce 1", "broadcast 1 broadcast 2",
                      "broadcast 60000 broadcast 1", "reduce 3 reduce 2", "fcollect 1 fcollect 9",
                      "broadcast 60000 broadcast 50000", "reduce 60000 reduce 50000",
                      "fcollect 9000 fcollect 8000"]:
            with self.subTest(calls):
                self.assert_fails(sequence("differ", *calls.split()), "same .*calls in the same")

    def test_a_call_that_one_pe_skips(self):
        for calls in "barrier 0 nothing 0", "malloc 8 malloc 0", "reduce 60000 nothing 0":
            with self.subTest(calls):
                self.assert_fails(sequence("differ", *calls.split()), "PE 1 will never join")

    def test_taking_a_lock_twice(self):
        self.assert_fails(sequence("lock_twice", pes=1), "shmem_set_lock: .*holds .* already")

    def test_a_heap_holds_exactly_its_size_and_says_once_that_it_is_full(self):
        for setting, total, each, env in [("1M", 1 << 20, 1 << 20, MEMORY),
                                          ("1000", 1000, 1, MEMORY),
                                          ("1.5g", 3 << 29, 3 << 21, MEMORY),
                                          ("4100000", 4100000, 4100, MEMORY),
                                          (" 8 MiB", 8 << 20, 1 << 20, FABRIC)]:
            with self.subTest(setting):
                result = sequence("fill", total, each, env={"SHMEM_SYMMETRIC_SIZE": setting, **env})
                self.assert_fails(result, r"\A.*NULL.*raise SHMEM_SYMMETRIC_SIZE\n\Z", status=0)
                self.assertCountEqual(result.stdout.splitlines(), each_pe("filled the heap"))

    def test_sizes_that_overflow_give_null(self):
        self.assert_fails(sequence("ask_too_much"), r"\A.*returning NULL.*\n\Z", status=0)


class BadSettings(TestCase):
    def test_the_message_has_the_name_the_value_and_what_is_valid(self):
        for name, values, valid in [
                ("SHMEM_SYMMETRIC_SIZE", ["lots", "-1G", "1,5G", "0x1000", "G", "9e99"], "512M"),
                ("SMA_SYMMETRIC_SIZE", ["12Q"], "512M"),
                ("SHMEM_TRANSPORT", ["tcp", "ofi,auto"], "auto, ofi"),
                ("SHMEM_OFI_ATOMICS", ["1"], "auto, software"),
                ("SHMEM_VIRTUAL_HOSTS", ["0", "two", "1.5"], "whole number")]:
            for value in values:
                with self.subTest(name=name, value=value):
                    self.assert_fails(launch(program(HELLO), env={name: value}),
                                      f'{name} is "{value}", but must be .*{valid}')

    def test_a_heap_beyond_the_address_space(self):
        self.assert_fails(launch(program(HELLO), env={"SHMEM_SYMMETRIC_SIZE": "900000T"}),
                          "SHMEM_SYMMETRIC_SIZE .* a heap can have at most 10 TiB")

    def test_a_misspelt_name_gets_one_hint(self):
        result = launch(program(HELLO), env={"SHMEM_SYMETRIC_SIZE": "1G"})
        self.assert_fails(result, r"\A.*did you mean SHMEM_SYMMETRIC_SIZE\?\n\Z", status=0)

    def test_unknown_provider_or_domain(self):
        for name, usable in ("SHMEM_OFI_PROVIDER", "tcp"), ("SHMEM_OFI_DOMAIN", r"\blo\b"):
            with self.subTest(name):
                self.assert_fails(launch(program(HELLO), env={name: "pigeon", **FABRIC}),
                                  f'{name} is "pigeon", but .*{usable}')

    def test_an_unknown_provider_gives_way_to_the_next(self):
        env = {"SHMEM_OFI_PROVIDER": "pigeon, TCP", "SHMEM_DEBUG": "1", **FABRIC}
        self.assert_fails(launch(program(HELLO), env=env), "shmem_init: .*tcp", status=0)

    def test_missing_executable(self):
        result = run("oshrun", "-np", 2, "./no-such-program", timeout=TIME_LIMIT)
        self.assert_fails(result, "no-such-program", status=127)


if __name__ == "__main__":
    unittest.main()
