#!/usr/bin/env python3
"""Usage: udp_link.py FAULT,... REPORT

Joins two new tun devices, udp0 and udp1, and mistreats the packets between them. on-hosts routes
its first two hosts' UDP through these. It prints a line when they exist, and keeps in REPORT how
many packets each fault has befallen."""

import collections
import fcntl
import json
import os
import pathlib
import random
import select
import struct
import sys

CHANCE = 0.05
FAULTS = {"lose", "repeat", "reorder", "block-from-a", "block-from-b"}
LONGEST_HOLD = 0.003  # Seconds. It is longer than a sender waits.

TUNSETIFF = 0x400454CA
IFF_TUN_NO_PI = 0x1001


def open_tun(name):
    descriptor = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(descriptor, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TUN_NO_PI))
    return descriptor


def relay(faults, report):
    ends = [open_tun("udp0"), open_tun("udp1")]
    print("ready", flush=True)
    chance = random.Random(1)
    counts = collections.Counter()
    held = [[], []]  # For each end, until a later packet has overtaken them.

    def befalls(fault, share=CHANCE):
        if fault not in faults or chance.random() >= share:
            return False
        counts[fault] += 1
        return True

    def release(end):
        while held[end]:
            os.write(ends[end], held[end].pop())

    reported = None
    while True:
        ready = select.select(ends, [], [], LONGEST_HOLD)[0]
        if not ready:
            release(0)
            release(1)
            if counts != reported:
                reported = counts.copy()
                report.with_suffix(".new").write_text(json.dumps(counts))
                report.with_suffix(".new").replace(report)
        for source in map(ends.index, ready):
            packet = os.read(ends[source], 65536)
            is_udp_over_ipv4 = packet[0] >> 4 == 4 and packet[9] == 17
            if not is_udp_over_ipv4 or befalls(f"block-from-{'ab'[source]}", 1) or befalls("lose"):
                continue
            held[1 - source] += [packet] * (2 if befalls("repeat") else 1)
            if not befalls("reorder"):
                release(1 - source)


if __name__ == "__main__":
    chosen = set(sys.argv[1].split(","))
    if not chosen <= FAULTS:
        sys.exit(f"udp_link.py: the faults are {', '.join(sorted(FAULTS))}")
    relay(chosen, pathlib.Path(sys.argv[2]))
