"""What a job shows to the other users of its host, and to the network."""

import ipaddress
import os
import pathlib
import re
import sys
import unittest

from job_support import MIXED
from oshrun_support import TestCase, oshrun, script
from support import environment, program

LISTENING, UNCONNECTED = "0A", "07"


def open_addresses(pid):
    """The addresses at which a process takes TCP connections or datagrams."""
    files = set()
    for link in pathlib.Path(f"/proc/{pid}/fd").iterdir():
        try:
            files.add(os.readlink(link))
        except FileNotFoundError:
            pass
    for table in pathlib.Path(f"/proc/{pid}/net").glob("[tu][cd]p*"):
        for row in map(str.split, table.read_text().splitlines()[1:]):
            if row[3] in (LISTENING, UNCONNECTED) and f"socket:[{row[9]}]" in files:
                words = re.findall(".{8}", row[1].partition(":")[0])
                yield ipaddress.ip_address(
                    b"".join(int(word, 16).to_bytes(4, sys.byteorder) for word in words))


class Trust(TestCase):
    def test_the_name_that_admits_to_pmix_has_128_random_bits(self):
        names = [oshrun(*script("echo $PMIX_NAMESPACE")).stdout.strip() for _ in range(2)]
        for name in names:
            self.assertRegex(name, r"-[0-9a-f]{32}\Z")
        self.assertNotEqual(names[0][-16:], names[1][-16:])
        self.assertNotEqual(names[0][-32:-16], names[1][-32:-16])

    def test_a_job_on_one_host_listens_on_loopback_only(self):
        job = self.start("-np", "2", program("ending.c"), "wait_to_be_killed",
                         env=environment(SHMEM_OFI_PROVIDER="tcp*,net", **MIXED))
        for pid in job.pid, *self.read_numbers(job, 2):
            self.assertEqual({address.is_loopback for address in open_addresses(pid)}, {True})


if __name__ == "__main__":
    unittest.main()
