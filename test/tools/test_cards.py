"""How a job shares out a card's endpoints, and what it says when the card runs short."""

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

    def test_private_contexts_beyond_sixteen_share(self):
        for setting in ("on", "off"):
            self.assertEqual(self.opened("cxi", "private", 20, setting), 16)

    def test_private_contexts_share_when_the_card_has_no_more(self):
        self.assertEqual(self.opened("frugal", "private", 5), 2)

    def test_transmit_contexts_are_used_where_offered(self):
        self.opened("psm3", "private", 5)
        self.assertEqual(sum(counts["transmit_contexts"] for counts in self.counts), 5)

    def test_twenty_private_contexts_work_on_real_providers(self):
        for provider in ("tcp;ofi_rxm", "sockets"):
            with self.subTest(provider):
                self.assert_succeeds(launch(program("traffic.c"), "contexts", "private", 20,
                                            env={**FABRIC, "SHMEM_OFI_PROVIDER": provider}))


class Shortages(TestCase):
    def run_within(self, limit, *scenario, model="verbs"):
        return launch(program("traffic.c"), *scenario, env=card(model, STRICT_PIN_LIMIT=str(limit)))

    def test_an_allocation_that_cannot_be_registered_is_null(self):
        result = self.run_within(80 * MIB, "outgrow")
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_a_put_whose_source_cannot_be_registered_says_so(self):
        self.assert_fails(self.run_within(80 * MIB, "put", 32 * MIB),
                          r"\[PE 0\] libfabric: cannot register 32 MiB .*ulimit -l")

    def test_init_says_when_buffers_cannot_be_registered(self):
        for model in ("verbs", "frugal"):
            self.assert_fails(self.run_within(100000, "text", model=model),
                              r"shmem_init: no libfabric provider works here:\s+.*cannot register")

    def test_nic_atomics_need_a_card_that_has_them(self):
        result = launch(program("traffic.c"), "text", env=card("efa", SHMEM_OFI_ATOMICS="nic"))
        self.assert_fails(result, "SHMEM_OFI_ATOMICS is nic, but it has no")


if __name__ == "__main__":
    unittest.main()
