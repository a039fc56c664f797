"""Which provider a job takes, and what it says when that is not the best."""

import unittest

from job_support import FABRIC, TestCase, launch, on_pe
from strict_support import card
from support import program

ANY_DOMAIN = {"SHMEM_OFI_DOMAIN": "strict,lo"}
TCP = "(tcp|net)(;ofi_rxm)?"


class Case(TestCase):
    def run_job(self, env, *differences, pes=3):
        return launch(*differences, program("card.c"), "large", pes=pes,
                      env={**env, "SHMEM_DEBUG": "1"})

    def assert_uses(self, result, provider, notice=None, pes=3):
        """`notice` is the reason that PE 0 gives, once. With none it says nothing."""
        self.assertEqual(result.returncode, 0, result.stderr)
        lines = result.stderr.splitlines()
        choices = [line for line in lines if "shmem_init: heap of" in line]
        self.assertEqual(len(choices), pes)
        for line in choices:
            self.assertRegex(line, f"; {provider} on ")
        others = [line for line in lines if line not in choices]
        self.assertEqual(len(others), 1 if notice else 0, others)
        if notice:
            self.assertRegex(others[0],
                             rf"^\[PE 0\] libfabric: falling back to {provider}: {notice}")


class Names(Case):
    def test_wildcards(self):
        for providers, domains in ("C?i", "str*"), ("none*, [a-c]x*", "*"), ("*", "mlx5_*,*ict"):
            with self.subTest(providers=providers, domains=domains):
                env = card("cxi", SHMEM_OFI_PROVIDER=providers, SHMEM_OFI_DOMAIN=domains)
                self.assert_uses(self.run_job(env), "cxi")

    def test_a_wildcard_may_cover_either_part_of_a_name(self):
        for providers in "ver*", "*rxm", "verbs ; *":
            with self.subTest(providers):
                self.assert_uses(self.run_job(card("verbs", SHMEM_OFI_PROVIDER=providers)),
                                 "verbs;ofi_rxm")

    def test_one_that_matches_nothing_names_what_there_is(self):
        self.assert_fails(self.run_job(card("cxi", SHMEM_OFI_DOMAIN="mlx5_*")),
                          r'SHMEM_OFI_DOMAIN is "mlx5_\*", but what Weft can use here is: strict')

    def test_psm3_outranks_tcp_only_on_a_card(self):
        for model, provider in ("psm3", "psm3"), ("psm3-sockets", TCP):
            env = card(model, SHMEM_OFI_PROVIDER="", SHMEM_OFI_DOMAIN="")
            self.assert_uses(self.run_job(env), provider)
        self.assert_uses(self.run_job(card("psm3-sockets", SHMEM_OFI_PROVIDER="psm3")), "psm3")

    def test_the_sites_ports_for_tcp_are_not_bypassed(self):
        env = {**FABRIC, "FI_TCP_PORT_LOW_RANGE": "20000", "FI_TCP_PORT_HIGH_RANGE": "30000"}
        self.assert_uses(self.run_job(env), "tcp(;ofi_rxm)?")

    def test_a_job_does_without_datagrams_if_their_provider_is_hidden(self):
        for env, choice in ({}, "; datagrams;"), ({"FI_PROVIDER": "^udp"}, "; no datagrams;"):
            result = self.run_job({**FABRIC, **env})
            self.assert_uses(result, TCP)
            self.assertEqual(result.stderr.count(choice), 3)


class Agreement(Case):
    BOTH = card("efa", SHMEM_OFI_PROVIDER="efa,tcp", **ANY_DOMAIN)

    def test_a_card_that_fails_everywhere(self):
        self.assert_uses(self.run_job({**self.BOTH, "STRICT_PIN_LIMIT": "1000"}), TCP,
                         "on PE 0, efa on strict: cannot register")

    def test_a_card_that_fails_on_one_pe(self):
        for pe in 0, 2:
            self.assert_uses(self.run_job(self.BOTH, *on_pe(pe, STRICT_PIN_LIMIT=1000)), TCP,
                             f"on PE {pe}, efa on strict: cannot register")

    def test_a_pe_without_the_card(self):
        for pe in 0, 1:
            self.assert_uses(self.run_job(self.BOTH, *on_pe(pe, FI_PROVIDER="^efa")), TCP,
                             f"PE {pe} has no efa")

    def test_pes_that_rank_providers_differently_follow_the_first(self):
        result = self.run_job(self.BOTH, *on_pe(1, SHMEM_OFI_PROVIDER="tcp,efa"))
        self.assert_uses(result, "efa")

    def test_the_second_choice_may_fail_too(self):
        env = {**self.BOTH, "SHMEM_OFI_PROVIDER": "sockets,efa,tcp"}
        result = self.run_job(env, *on_pe(1, SHMEM_OFI_PROVIDER="efa,tcp"),
                              *on_pe(2, STRICT_PIN_LIMIT=1000))
        self.assert_uses(result, TCP, "on PE 2, efa on strict: cannot register")

    def test_nothing_in_common(self):
        result = self.run_job(card("efa", **ANY_DOMAIN), *on_pe(2, SHMEM_OFI_PROVIDER="sockets"))
        self.assert_fails(result,
                          "no provider in common: PE 0 can use efa, but PE 2 can use sockets")

    def test_modes_that_would_hang_or_lose_updates(self):
        self.assert_fails(self.run_job(card("cxi"), *on_pe(1, SHMEM_OFI_ATOMICS="nic")),
                          "SHMEM_OFI_ATOMICS must be nic on every PE or on none")
        env = {**FABRIC, "SHMEM_OFI_PROVIDER": "tcp;ofi_rxm"}
        self.assert_fails(self.run_job(env, *on_pe(2, FI_OFI_RXM_BUFFER_SIZE=32768)),
                          "must be the same on every PE, .* 16384 bytes on PE 0 and 32768 on PE 2")

    def test_pes_that_size_rxm_for_a_card_and_for_tcp_still_meet(self):
        env = {**FABRIC, "SHMEM_OFI_PROVIDER": "tcp;ofi_rxm", "SHMEM_AGGREGATE": "on"}
        result = self.run_job(env, *on_pe(1, SHMEM_OFI_PROVIDER="tcp;ofi_rxm,verbs"))
        self.assert_uses(result, "tcp;ofi_rxm")


if __name__ == "__main__":
    unittest.main()
