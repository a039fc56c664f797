"""Random programs without races, and a model of what happens before what.

The model shares nothing with the detector's clocks. It is a graph of events, in which a put or a
non-blocking get has a beginning and an end of its own, apart from its call. Two accesses race
unless a path leads from the end of one to the beginning of the other.
"""

import collections
import itertools
import random

PES, CELLS = 3, 2
CONTEXTS = ["SHMEM_CTX_DEFAULT", "context"]

# `pe` is None for a call that all make. `own` and `cell` are cells of the caller and the target.
Call = collections.namedtuple("Call", "name pe target context cell own flag",
                              defaults=[None] * 6)
Access = collections.namedtuple("Access", "call place mode begin end")

SOURCE = {
    "load": "use(cells[{own}]);",
    "store": "cells[{own}] = 0;",
    "put": "shmem_ctx_long_put({context}, &cells[{cell}], &cells[{own}], 1, {target});",
    "put_nbi": "shmem_ctx_long_put_nbi({context}, &cells[{cell}], &cells[{own}], 1, {target});",
    "get": "shmem_ctx_long_get({context}, &cells[{own}], &cells[{cell}], 1, {target});",
    "get_nbi": "shmem_ctx_long_get_nbi({context}, &cells[{own}], &cells[{cell}], 1, {target});",
    "add": "shmem_ctx_long_atomic_add({context}, &cells[{cell}], 0, {target});",
    "put_signal": "shmem_ctx_long_put_signal({context}, &cells[{cell}], &cells[{own}], 1, "
                  "&raised[{flag}], 1, SHMEM_SIGNAL_SET, {target});",
    "raise": "shmem_ctx_uint64_p({context}, &raised[{flag}], 1, {target});",
    "wait": "shmem_uint64_wait_until(&raised[{flag}], SHMEM_CMP_EQ, 1);",
    "fence": "shmem_ctx_fence({context});",
    "quiet": "shmem_ctx_quiet({context});",
    "pe_quiet": "shmem_ctx_pe_quiet({context}, (int[]){{{target}}}, 1);",
    "sync": "shmem_sync_all();",
    "barrier": "shmem_barrier_all();",
}
ORDERING = ["wait", "fence", "quiet", "pe_quiet", "sync", "barrier"]


class Graph:
    """An event is the set of all events up to it, as bits, of which its own is the highest."""

    def __init__(self):
        self.count = 0
        self.now = [0] * PES
        self.unfinished = []  # Each is a call, its end, and whether it is a write.
        self.fenced = collections.defaultdict(int)  # By PE, context and target.
        self.flags = {}
        self.accesses = []

    def event(self, *earlier):
        self.count += 1
        bits = 1 << self.count
        for other in earlier:
            bits |= other
        return bits

    def complete(self, pe, context, target=None):
        self.now[pe] = self.event(self.now[pe], *(
            end for call, end, _ in self.unfinished
            if (call.pe, call.context) == (pe, context) and target in (None, call.target)))

    def add(self, index, call):
        name, pe = call.name, call.pe
        if name in ("sync", "barrier"):
            for each in range(PES if name == "barrier" else 0):
                self.complete(each, CONTEXTS[0])
            self.now = [self.event(*self.now)] * PES
        elif name in ("quiet", "pe_quiet"):
            self.complete(pe, call.context, call.target if name == "pe_quiet" else None)
        elif name == "fence":
            for other, end, is_write in self.unfinished:
                if is_write and (other.pe, other.context) == (pe, call.context):
                    self.fenced[pe, call.context, other.target] |= end
        elif name == "wait":
            self.now[pe] = self.event(self.now[pe], self.flags[call.flag])
        else:
            self.add_accesses(index, call)

    def add_accesses(self, index, call):
        name, pe = call.name, call.pe
        began = self.event(self.now[pe])
        returned = self.now[pe] = self.event(began)
        is_write = name in ("put", "put_nbi", "put_signal", "add", "raise")
        start = self.event(began, self.fenced[pe, call.context, call.target] if is_write else 0)
        end = self.event(start) if is_write or name == "get_nbi" else returned
        if end != returned:
            self.unfinished.append((call, end, is_write))
        if name in ("raise", "put_signal"):
            self.flags[call.flag] = self.event(end, returned)

        if name not in ("load", "store", "raise"):
            mode = "atomic" if name == "add" else "write" if is_write else "read"
            self.accesses.append(Access(index, (call.target, call.cell), mode, start, end))
        if name not in ("add", "raise"):
            mode = "write" if name in ("store", "get", "get_nbi") else "read"
            self.accesses.append(
                Access(index, (pe, call.own), mode, began, end if "nbi" in name else returned))


def races(calls):
    """The pairs of places in the list whose calls race. None stands for a call left out."""
    graph = Graph()
    for index, call in enumerate(calls):
        if call:
            graph.add(index, call)

    def precedes(one, other):
        return other.begin >> (one.end.bit_length() - 1) & 1

    return {(one.call, other.call) for one, other in itertools.combinations(graph.accesses, 2)
            if one.place == other.place and (one.mode != other.mode or one.mode == "write")
            and not precedes(one, other) and not precedes(other, one)}


def random_program(seed):
    """A list of calls without a race, and the place of an ordering call to leave out."""
    dice, calls = random.Random(seed), []
    while len(calls) < 36 or not any(call.name in ORDERING for call in calls):
        pe, target = dice.sample(range(PES), 2)
        is_access = dice.random() < 0.85  # Most of these will not fit.
        name = dice.choice(list(SOURCE)[:8] if is_access else ["raise", "raise", *ORDERING[1:]])
        more = [Call(name, None if name in ("sync", "barrier") else pe, target,
                     dice.choices(CONTEXTS, [4, 1])[0], dice.randrange(CELLS),
                     dice.randrange(CELLS), len(calls))]
        if name in ("raise", "put_signal"):
            more.append(Call("wait", target, flag=len(calls)))
        if not races(calls + more):
            calls += more
    return calls, dice.choice([place for place, call in enumerate(calls) if call.name in ORDERING])


def write_programs(seeds):
    """Returns a source for races.h, and each seed's pairs of lines that race if it is wrong."""
    lines, expected = ['#include "races.h"'], []
    for seed in seeds:
        calls, left_out = random_program(seed)
        lines += [f"RACE(program{seed}) {{", f"static long cells[{CELLS}];",
                  f"static uint64_t raised[{len(calls)}];",
                  "shmem_ctx_t context; shmem_ctx_create(0, &context);"]
        first = len(lines) + 1
        for place, call in enumerate(calls):
            conditions = ["right"] * (place == left_out) + [f"me == {call.pe}"] * (
                call.pe is not None)
            lines.append(f"if ({' && '.join(conditions) or 1}) "
                         f"{SOURCE[call.name].format(**call._asdict())} escape(cells);")
        lines.append("shmem_ctx_destroy(context); }")
        calls[left_out] = None
        expected.append({(first + one, first + other) for one, other in races(calls)})
    return "\n".join(lines) + "\n", expected
