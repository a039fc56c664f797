"""When operations are batched, which batches are applied, and what a stopped target costs."""

import itertools
import unittest

from job_support import FABRIC, TestCase, launch
from strict_support import card, endpoints
from support import program

UPDATES, BLOCKS = 2000, 100  # As in traffic.c.


class Choice(TestCase):
    def started(self, setting, *scenario, model="verbs", **settings):
        """What the whole job asked of the provider."""
        result = launch(program("traffic.c"), *scenario,
                        env=card(model, SHMEM_AGGREGATE=setting, STRICT_COUNTS="1", **settings))
        self.assert_succeeds(result)
        return {kind: sum(counts[kind] for counts in endpoints(result))
                for kind in ("messages", "writes", "reads", "atomics")}

    def test_batches_when_set_or_asked(self):
        for setting, session in [("auto", "open"), ("on", "none"), ("on", "closed")]:
            with self.subTest(setting=setting, session=session):
                started = self.started(setting, "stream", session)
                self.assertEqual((started["writes"], started["atomics"]), (0, 0))
                self.assertLess(started["messages"], UPDATES)

    def test_none_when_set_off(self):
        started = self.started("off", "stream", "open")
        self.assertEqual((started["writes"], started["atomics"]), (UPDATES, UPDATES))
        self.assertEqual(self.started("off", "strided", 8)["writes"], BLOCKS)

    def test_a_sustained_stream_is_batched_after_its_first_few(self):
        for model, session in ("verbs", "none"), ("cxi", "closed"):
            with self.subTest(model):
                started = self.started("auto", "stream", session, model=model)
                self.assertIn(started["writes"], range(1, UPDATES // 4))
                self.assertEqual(started["atomics"], 0)
                self.assertLess(started["messages"], UPDATES // 2)

    def test_the_cards_own_atomics_are_never_batched(self):
        started = self.started("auto", "stream", "none", model="cxi", SHMEM_OFI_ATOMICS="nic")
        self.assertEqual(started["atomics"], UPDATES)

    def test_lone_puts_and_gets_stay_native(self):
        started = self.started("auto", "lone", model="cxi")
        self.assertEqual((started["writes"], started["reads"]), (BLOCKS, BLOCKS))

    def test_only_small_strided_blocks_are_batched(self):
        for size, expected in (8, 0), (512, 0), (513, BLOCKS):
            started = self.started("auto", "strided", size, model="cxi")
            self.assertEqual((started["writes"], started["reads"]), (expected, expected))

    def test_a_site_can_move_that_size(self):
        for limit, size, expected in ("2K", 2048, 0), ("2K", 2049, BLOCKS), ("0", 8, BLOCKS):
            started = self.started("auto", "strided", size, model="cxi", SHMEM_AGGREGATE_SIZE=limit)
            self.assertEqual(started["writes"], expected)

    def test_a_site_can_move_the_size_from_which_a_collective_reads(self):
        for limit, is_read in ("4K", True), ("16K", False):
            started = self.started("auto", "broadcast", 8192, model="cxi",
                                   SHMEM_RENDEZVOUS_SIZE=limit)
            self.assertEqual(started["reads"] > 0, is_read)

    def test_the_limit_is_8_kib(self):
        self.assertEqual(self.started("on", "put", 8191, 8192)["writes"], 0)
        self.assertEqual(self.started("on", "put", 8193)["writes"], 1)


class Forgeries(TestCase):
    def send(self, damage):
        return launch(program("traffic.c"), "text",
                      env=card("efa", SHMEM_AGGREGATE="on", STRICT_FORGERY=damage))

    def test_an_undamaged_copy_would_be_applied(self):
        self.assert_succeeds(self.send("none"), ["forgery"])

    def test_a_wrong_token_is_dropped(self):
        self.assert_succeeds(self.send("first-byte"), ["genuine"])

    def test_no_part_of_a_malformed_batch_is_applied(self):
        for damage in ("preamble", "truncated", "extended"):
            with self.subTest(damage):
                result = self.send(damage)
                self.assertEqual((result.returncode, result.stdout), (0, "genuine\n"))
                self.assertIn("ignored a malformed batch that claims to be from PE 0",
                              result.stderr)


class StoppedTarget(TestCase):
    """The program checks its own growth, and that a context finishes while others cannot."""

    def check(self, path, *floods):
        for ownership, setting in itertools.product(("private", "shared"), ("on", "off")):
            with self.subTest(ownership=ownership, setting=setting):
                self.assert_succeeds(launch(program("stopped_pe.c", "-pthread"), ownership, *floods,
                                            pes=3, env={**path, "SHMEM_AGGREGATE": setting}))

    def test_over_tcp(self):
        self.check({**FABRIC, "SHMEM_OFI_PROVIDER": "tcp;ofi_rxm"},
                   "words", "pages", "blocks", "big", "gets", "sums")

    def test_on_a_card(self):
        self.check(card("verbs"), "words", "pages", "blocks", "gets", "sums")


if __name__ == "__main__":
    unittest.main()
