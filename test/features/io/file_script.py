"""Random steps for random_files.c, in which no PE touches bytes that another is writing.

A script is some sessions, each from an open to a close. Collective calls divide a session into
rounds. Each round cuts the file into regions, and gives each region to one PE, interleaves the PEs'
blocks in it, or lets all PEs read it.
"""

import typing

MIB = 1 << 20
EXTENT = 3 * MIB + 5000  # It has several stripes.
NOISE_SIZE = 4 * MIB
ALL = -1


class Step(typing.NamedTuple):
    action: str
    pe: int = ALL
    offset: int = 0
    block: int = 0
    count: int = 1
    stride: int = 0
    noise_at: int = 0

    def starts(self):
        return [self.offset + index * self.stride for index in range(self.count)]

    def bytes_before(self, end):
        return sum(max(0, min(self.block, end - start)) for start in self.starts())


def size_up_to(dice, most):
    """Small ones are merged, and large ones are not."""
    return dice.randint(1, min(most, dice.choice([16, 3000, 100_000, 2 * MIB, 2 * MIB])))


def transfer(dice, verbs, pe, offset, block, count=1, stride=0):
    action = dice.choice(["", "", "start-"]) + dice.choice(verbs)
    return Step(action, pe, offset, block, count, stride or block,
                dice.randrange(NOISE_SIZE - block * count))


def anywhere_in(dice, verbs, pe, begin, end):
    block = size_up_to(dice, end - begin)
    offset = dice.choice([begin, end - block, dice.randint(begin, end - block)])
    stride = block + dice.choice([0, 1, 200, 70_000])
    count = dice.choice([1, 1, min(200, (end - offset - block) // stride + 1)])
    return transfer(dice, verbs, pe, offset, block, count, stride)


def one_round(dice, pes, can_write):
    verbs = ["write", "write", "read"] if can_write else ["read"]
    cuts = sorted({0, EXTENT, *dice.sample(range(EXTENT), 3)})
    steps = []
    for begin, end in zip(cuts, cuts[1:]):
        use, block = dice.choice(["own", "own", "interleave", "share"]), dice.choice([1, 24, 5000])
        if use == "own":
            pe = dice.randrange(pes)
            steps += [anywhere_in(dice, verbs, pe, begin, end) for _ in range(5)]
            steps.append(transfer(dice, ["read"], pe, begin, end - begin))
        elif use == "interleave" and (count := min(200, (end - begin) // (block * pes))):
            steps += [transfer(dice, verbs, pe, begin + pe * block, block, count, block * pes)
                      for pe in list(range(pes)) * 2]
        else:
            steps += [anywhere_in(dice, ["read"], pe, begin, end) for pe in range(pes)]
    return steps


def session(dice, pes, mode, ending):
    steps = [Step(f"open-{mode}")]
    for _ in range(dice.randint(0, 2)):
        steps += one_round(dice, pes, mode != "read")
        if mode != "read" and dice.random() < 0.5:
            block = size_up_to(dice, MIB // pes)
            steps.append(Step("append", block=block, noise_at=dice.randrange(MIB)))
        else:
            steps.append(Step("sync"))
    return steps + one_round(dice, pes, mode != "read") + [Step(ending)]


def random_script(dice, pes):
    """It has at least one replacement that is closed. The last file may be left open."""
    plans = [("replace", "close"), ("update", "close"),
             dice.choice([("read", "close"), ("replace", "close"), ("replace", "discard")])]
    dice.shuffle(plans)
    steps = []
    for mode, ending in plans:
        steps += session(dice, pes, mode, ending) + [Step("inspect")]
    if dice.random() < 0.5:
        steps += session(dice, pes, dice.choice(["update", "update", "replace"]),
                         dice.choice(["finalize", "global-exit"]))
    return steps
