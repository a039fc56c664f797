"""How a job uses each model of a card, and what it says when the card runs short."""

import resource
import unittest

from job_support import FABRIC, TestCase, launch
from strict_support import card, endpoints
from support import program

MIB = 1 << 20


class Endpoints(TestCase):
    def opened(self, model, ownership, count, setting="off"):
        """The endpoints beyond each PE's first."""
        result = launch(program("traffic.c"), "contexts", ownership, count,
                        env=card(model, STRICT_COUNTS="1", SHMEM_AGGREGATE=setting))
        self.assert_succeeds(result)
        self.counts = endpoints(result)
        return len(self.counts) - 2

    def test_each_private_context_sends_from_its_own(self):
        self.assertEqual(self.opened("verbs", "private", 5), 5)
        self.assertCountEqual([counts["writes"] for counts in self.counts], [0, 0, 2, 2, 2, 2, 2])

    def test_shared_contexts_open_none(self):
        self.assertEqual(self.opened("verbs", "shared", 5), 0)

    def test_none_is_opened_where_it_would_cost_much_and_gain_nothing(self):
        for model in "efa", "opx":
            self.assertEqual(self.opened(model, "private", 5), 0)

    def test_private_contexts_beyond_sixteen_share(self):
        for setting in ("on", "off"):
            self.assertEqual(self.opened("cxi", "private", 20, setting), 16)

    def test_private_contexts_share_when_the_card_has_no_more(self):
        self.assertEqual(self.opened("frugal", "private", 5), 2)

    def test_transmit_contexts_are_used_where_offered(self):
        self.opened("psm3", "private", 5)
        self.assertEqual(sum(counts["transmit_contexts"] for counts in self.counts), 5)

    def test_twenty_private_contexts_share_one_scalable_endpoint_where_there_is_one(self):
        for provider, addresses in ("tcp;ofi_rxm", "0"), ("sockets", "1"):
            with self.subTest(provider):
                result = launch(program("traffic.c"), "addresses", "private", 20,
                                env={**FABRIC, "SHMEM_OFI_PROVIDER": provider})
                self.assert_succeeds(result, [addresses])


class Behaviours(TestCase):
    """What the providers' source does, and their manuals do not say."""

    def counts(self, model, name, *scenario, pes=2, **settings):
        result = launch(program(name), *scenario, pes=pes,
                        env=card(model, STRICT_COUNTS="1", **settings))
        self.assert_succeeds(result)
        found = endpoints(result)
        return {kind: [counts[kind] for counts in found] for kind in found[0]}

    def test_no_memory_is_registered_twice_or_for_one_transfer(self):
        for model in "verbs", "efa", "cxi", "frugal":
            with self.subTest(model):
                counts = self.counts(model, "card.c", "large", SHMEM_AGGREGATE="off")
                self.assertEqual(counts["repeated"] + counts["pinned_in_passing"], [0] * 4)

    def test_local_registration_is_asked_for_only_where_needed(self):
        for model, settings, expected in (("verbs", {}, 0), ("efa", {}, 0), ("frugal", {}, 1),
                                          ("verbs", {"FI_MR_CACHE_MAX_COUNT": "0"}, 1),
                                          ("efa", {"FI_MR_CACHE_MONITOR": "disabled"}, 1)):
            with self.subTest(model, **settings):
                counts = self.counts(model, "card.c", "large", **settings)
                self.assertEqual(counts["local_mode"], [expected] * 2)

    def test_fork_and_system(self):
        for model in "verbs", "efa", "cxi":
            with self.subTest(model):
                self.assert_succeeds(launch(program("card.c"), "forks", env=card(model)))

    def test_a_quiet_waits_for_more_than_the_acknowledgement(self):
        self.assert_succeeds(launch(program("card.c"), "relay", pes=3, env=card("verbs")))

    def test_an_unbounded_queue_takes_many_operations(self):
        for model in "psm3", "opx":
            counts = self.counts(model, "traffic.c", "stream", "none", SHMEM_AGGREGATE="off")
            self.assertGreater(max(counts["most_in_flight"]), 8)

    def test_a_queue_is_armed_again_after_each_poll(self):
        self.assertGreater(min(self.counts("cxi", "card.c", "doze", 40)["armings"]), 20)

    def test_the_program_keeps_its_signal_handlers(self):
        self.assert_succeeds(launch(program("card.c"), "terminate", env=card("opx")))

    def test_a_batch_is_one_of_rxms_messages(self):
        counts = self.counts("verbs", "traffic.c", "put", 8192, SHMEM_AGGREGATE="on")
        self.assertEqual((counts["segmented"], counts["writes"]), ([0, 0], [0, 0]))

    def test_queues_are_sized_for_a_large_job(self):
        self.assert_succeeds(launch(program("traffic.c"), "text", pes=61, env=card("verbs")),
                             ["genuine"])


class Shortages(TestCase):
    def run_within(self, limit, *scenario, model="verbs"):
        return launch(program("traffic.c"), *scenario, env=card(model, STRICT_PIN_LIMIT=str(limit)))

    def test_an_allocation_that_cannot_be_registered_is_null(self):
        result = self.run_within(90 * MIB, "outgrow")
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_a_put_needs_no_room_to_register_its_source(self):
        self.assert_succeeds(self.run_within(90 * MIB, "put", 32 * MIB))

    def test_a_limit_with_no_room_for_the_providers_pools_is_named(self):
        limit = min(8 * MIB, resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] % 2**64)
        result = launch("prlimit", f"--memlock={limit}", program("traffic.c"), "text",
                        env=card("verbs", STRICT_PIN_LIMIT=str(limit)))
        self.assert_fails(result, r"would need about \S+ MiB of locked memory, and ulimit -l is \d")

    def test_init_says_when_buffers_cannot_be_registered(self):
        for model in ("cxi", "frugal"):
            self.assert_fails(self.run_within(10000, "text", model=model),
                              r"shmem_init: no libfabric provider works here:\s+.*cannot register")

    def test_nic_atomics_need_a_card_that_has_them(self):
        result = launch(program("traffic.c"), "text", env=card("efa", SHMEM_OFI_ATOMICS="nic"))
        self.assert_fails(result, "SHMEM_OFI_ATOMICS is nic, but it has no")


if __name__ == "__main__":
    unittest.main()
