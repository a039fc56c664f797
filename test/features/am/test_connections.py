"""A PE's connections grow with the hosts, and not with the PEs. The counters show how."""

import json
import re
import tempfile
import unittest

from job_support import MIXED, TestCase, launch, on_pe
from soak_support import IS_FULL
from strict_support import card
from support import SCRATCH, program

PES = 24
COUNTING = {**MIXED, "SHMEM_COUNTERS": "on"}


def budget(connections):
    return {"SHMEM_DIRECT_CONNECTIONS": str(connections)}


def job(scenario, *prefix, pes=PES, **details):
    return launch(*prefix, program("connections.c"), scenario, pes=pes, **details)


class Connections(TestCase):
    def counters(self, result, pes=PES):
        """For each counter, its value on every PE."""
        self.assertEqual(result.returncode, 0, result.stderr)
        values = {}
        for name, value in re.findall(r"(\w+)=(\d+)", result.stderr):
            values.setdefault(name, []).append(int(value))
        self.assertEqual(len(values["connections"]), pes, result.stderr)
        return values

    def test_128_pes_that_all_talk_hold_few_sockets(self):
        result = job("dense", pes=128, env=MIXED)
        self.assert_succeeds(result)
        self.assertLessEqual(max(map(int, result.stdout.split())), 35)

    def assert_only_relaying_fits(self, pes, **settings):
        def on_cards(**more):
            files = tempfile.mkdtemp(dir=SCRATCH)
            by_host = f'STRICT_HOST="$0/$((PMIX_RANK * 2 / {pes}))" exec "$@"'
            env = card("verbs", SHMEM_TRANSPORT="auto", **MIXED, **settings, **more)
            return job("dense", "sh", "-c", by_host, files, pes=pes, env=env)

        self.assert_succeeds(on_cards())
        self.assertIn("more connections than its card", on_cards(SHMEM_AGGREGATE_BY="pe").stderr)

    def test_a_dense_job_fits_a_card_that_has_room_for_few_connections(self):
        self.assert_only_relaying_fits(PES, STRICT_CONNECTIONS="110", **budget(2))

    @unittest.skipUnless(IS_FULL, "it takes a minute and gigabytes; make soak runs it")
    def test_two_hosts_of_96_pes_fit_a_real_cards_limit_by_default(self):
        self.assert_only_relaying_fits(192, STRICT_CONNECTIONS="8192")

    def test_by_default_a_nic_gets_more_connections_than_tcp(self):
        on_nic = {name: card(name, SHMEM_TRANSPORT="auto") for name in ("verbs", "cxi")}
        for name, env in {"tcp": {}, **on_nic}.items():
            with self.subTest(name):
                counters = self.counters(job("single_gets", pes=36, env={**COUNTING, **env}), 36)
                self.assertEqual(max(counters["relayed_peers"]) > 0, name == "tcp")

    def test_the_budget_adds_to_what_init_has_connected(self):
        none, two = (self.counters(job("dense", env={**COUNTING, **budget(count)}))
                     for count in (0, 2))
        self.assertLess(max(none["connections"]), PES // 2 - 2)
        self.assertLessEqual(max(two["connections"]), max(none["connections"]) + 2)
        self.assertGreater(min(none["forwarded_messages"]), 0)

    def test_a_stencils_halos_soon_go_directly(self):
        # Each PE puts 1,280 KiB. Only what is relayed travels in batches.
        none, two = (self.counters(job("stencil", env={**COUNTING, **budget(count)}))
                     for count in (0, 2))
        self.assertGreater(min(none["batch_bytes"]), 1280 * 1024)
        self.assertLess(max(two["batch_bytes"]), 640 * 1024)

    def test_nothing_is_relayed_if_any_pe_rules_that_out(self):
        for setting in {"SHMEM_AGGREGATE_BY": "pe"}, {"SHMEM_AGGREGATE": "off"}, budget(3):
            with self.subTest(setting):
                result = job("dense", *on_pe(5, **setting), pes=8, env={**COUNTING, **budget(0)})
                self.assertEqual(self.counters(result, 8)["connections"], [4] * 8)

    def test_no_relayed_message_outlasts_a_finalize(self):
        result = job("leftovers", env={**COUNTING, **budget(0)}, pes=4)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, "3000 messages were never received")
        self.assertRegex(result.stderr, r"PE 2\].* forwarded_messages=30\d\d ")

    def test_the_profile_has_the_counters(self):
        page = SCRATCH / "counted.html"
        printed = self.counters(job("stencil", "--profile", page, pes=4, env=COUNTING), 4)
        counters = json.loads(page.with_suffix(".json").read_text())["counters"]
        self.assertEqual(counters.keys(), printed.keys())
        self.assertIn(counters["batches"], range(1, sum(printed["batches"]) + 1))


if __name__ == "__main__":
    unittest.main()
