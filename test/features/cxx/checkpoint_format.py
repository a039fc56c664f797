"""A second reader of checkpoints, which follows only the format's description in the manual."""

import struct

HEADER = struct.Struct("<8s5Q")


class Bytes:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        self.at += size
        assert self.at <= len(self.data)
        return self.data[self.at - size:self.at]

    def word(self):
        return int.from_bytes(self.take(8), "little")

    def length(self):
        [byte] = self.take(1)
        return byte if byte < 128 else byte - 128 + 128 * self.length()

    def string(self):
        return self.take(self.length()).decode()


def checksum(data):
    total = len(data) + 1
    for at in range(0, len(data), 8):
        total = (total ^ int.from_bytes(data[at:at + 8], "little")) * 0x9e3779b97f4a7c15 % 2**64
        total ^= total >> 32
    return total


def elements_of(path, take_element):
    data = path.read_bytes()
    magic, version, size, index_offset, _, header_checksum = HEADER.unpack_from(data)
    assert (magic, version, size) == (b"WEFTDATA", 1, len(data))
    assert header_checksum == checksum(data[8:40])
    index = Bytes(data[index_offset:])
    index.string()
    elements = []
    for _ in range(index.length()):
        first, count, offset, size, _ = struct.unpack("<5Q", index.take(40))
        assert first == len(elements)
        block = Bytes(data[offset:offset + size])
        elements += [take_element(block) for _ in range(count)]
        assert block.at == size
    return elements
