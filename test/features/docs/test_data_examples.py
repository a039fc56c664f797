"""The examples that use containers match serial programs, and restart on other numbers of PEs."""

import collections
import gzip
import pathlib
import random
import re
import struct
import tempfile
import unittest

from cxx.checkpoint_format import Bytes, elements_of
from job_support import TestCase, launch, without_seed
from support import SCRATCH, SOURCE, program

STRICT = ("-Wall", "-Wextra", "-pedantic", "-Werror")

# Each run goes on from the checkpoint of the one before.
RUNS = [(3, []), (1, []), (8, ["--virtual-hosts", 3]), (3, ["--check", "--virtual-hosts", 2]),
        (8, [])]


def example(name):
    return program(str(SOURCE / "examples" / name), "-std=c++17", *STRICT)


def skewed(dice, count, most):
    """Half of the numbers are 1, and a third of the rest 2."""
    return [min(int(1 / (1 - dice.random())), most) for _ in range(count)]


def random_edges(seed):
    """A hub, a long path, and many small components."""
    dice = random.Random(seed)
    edges = [(dice.randrange(9000), hub) for hub in skewed(dice, 1500, 9000)]
    edges += [(10**12 + at, 10**12 + at + 1) for at in range(300 * seed, 300 * seed + 300)]
    edges += [(dice.randrange(9000), dice.randrange(9000)) for _ in range(700)]
    dice.shuffle(edges)
    return [*edges, (20000 + seed, 20000 + seed)]


def edge_list(edges):
    return "# A comment\r\n\r\n" + "\r\n".join(f" {a}\t{b} 1.5" for a, b in edges)


def serial_components(edges):
    neighbours = collections.defaultdict(list)
    for a, b in edges:
        neighbours[a].append(b)
        neighbours[b].append(a)
    roots = {}
    for root in sorted(neighbours):
        waiting = [root]
        while waiting:
            if (vertex := waiting.pop()) not in roots:
                roots[vertex] = root
                waiting += neighbours[vertex]
    return roots


def serial_pagerank_step(edges, ranks):
    links = collections.Counter(a for a, _ in edges)
    unlinked = sum(rank for page, rank in ranks.items() if page not in links)
    incoming = dict.fromkeys(ranks, unlinked / len(ranks))
    for a, b in edges:
        incoming[b] += ranks[a] / links[a]
    return {page: 0.15 + 0.85 * share for page, share in incoming.items()}


def random_fasta(seed, line_end):
    """Records of many lengths, with comments, blank lines, gaps and both cases."""
    dice = random.Random(seed)
    lines = []
    for length in 0, 5, 11, 9000, 12, 900:
        bases = "".join(dice.choices("ACGTacgtN", [20] * 8 + [1], k=length))
        width = dice.choice([7, 60, 10**6])
        lines += [">ACGT" * 9, ";ACGTACGTACGTACGT", ""]
        lines += [bases[at:at + width] for at in range(0, length, width)]
    lines += [">skewed", "A" * 5000, *"AC" * 20]
    return line_end.join(lines)


def serial_kmers(text, k):
    counts = collections.Counter()
    for record in re.split("^>.*", text, flags=re.MULTILINE):
        bases = "".join(re.sub("^;.*", "", record, flags=re.MULTILINE).upper().split())
        counts.update(bases[at:at + k] for at in range(len(bases) - k + 1)
                      if "N" not in bases[at:at + k])
    return counts


def greatest(counts, number):
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:number]


def counted_string(data: Bytes):
    return data.string(), data.word()


class DataExamples(TestCase):
    def setUp(self):
        folder = pathlib.Path(tempfile.mkdtemp(dir=SCRATCH))
        self.input, self.checkpoint = folder / "input", folder / "checkpoint"

    def start(self, name, content, *arguments, pes=3, options=()):
        self.input.write_bytes(content if isinstance(content, bytes) else content.encode())
        return without_seed(launch(*options, example(name), *arguments, self.checkpoint, pes=pes,
                                   time_limit=50))

    def output(self, *arguments, **options):
        result = self.start(*arguments, **options)
        self.assert_succeeds(result)
        return result.stdout.splitlines()

    def test_word_count(self):
        expected = collections.Counter()
        for seed, (pes, options) in enumerate(RUNS):
            dice = random.Random(seed)
            text = "".join(f"{'word' * (number % 9)}{number}" + dice.choice(["\n", "\r\n", *"  \t"])
                           for number in skewed(dice, 30000, 10**6)).rstrip()
            expected.update(text.split())
            self.assertEqual(
                self.output("word_count.cpp", text, self.input, pes=pes, options=options),
                [f"{sum(expected.values())} words, of which {len(expected)} are distinct",
                 *(f"{count} {word}" for word, count in greatest(expected, 5))])
            self.assertEqual(dict(elements_of(self.checkpoint, counted_string)), expected)

    def test_components(self):
        edges = []
        for seed, (pes, options) in enumerate(RUNS):
            edges += (new := random_edges(seed))
            roots = serial_components(edges)
            sizes = collections.Counter(roots.values())
            self.assertEqual(
                self.output("components.cpp", edge_list(new), self.input, pes=pes, options=options),
                [f"{len(roots)} vertices in {len(sizes)} components",
                 *(f"{size} vertices are joined to vertex {root}"
                   for root, size in greatest(sizes, 3))])
            saved = elements_of(self.checkpoint, lambda data: struct.unpack("<QxQ", data.take(17)))
            self.assertEqual(dict(saved), roots)

    def test_pagerank(self):
        def rank(data):
            page, rank, links = struct.unpack("<QdQ", data.take(24))
            data.take(8 * links)
            return page, rank

        edges = random_edges(0)
        ranks = {page: 1.0 for edge in edges for page in edge}
        for pes, options in RUNS:
            ranks = serial_pagerank_step(edges, serial_pagerank_step(edges, ranks))
            self.assertEqual(
                self.output("pagerank.cpp", edge_list(edges), self.input, 2, pes=pes,
                            options=options),
                [f"{len(ranks)} pages",
                 *(f"page {page} has rank {rank:.6f}" for page, rank in greatest(ranks, 5))])
            saved = dict(elements_of(self.checkpoint, rank))
            self.assertEqual(saved.keys(), ranks.keys())
            self.assertLess(max(abs(saved[page] - ranks[page]) for page in ranks), 1e-9)

    def test_kmers(self):
        expected = collections.Counter()
        for seed, (pes, options) in enumerate(RUNS):
            text = random_fasta(seed, "\r\n" if seed % 2 else "\n")
            expected += serial_kmers(text, 21)
            self.assertEqual(
                self.output("kmers.cpp", text, 21, self.input, pes=pes, options=options),
                [f"{sum(expected.values())} k-mers, of which {len(expected)} are distinct"])
            self.assertEqual(dict(elements_of(self.checkpoint, counted_string)), expected)
        self.assert_fails(self.start("kmers.cpp", "", 6, self.input), "a checkpoint of another K")
        self.assert_fails(self.start("kmers.cpp", "", 21, "missing.fa"), "missing.fa: No such file")
        self.assertEqual(dict(elements_of(self.checkpoint, counted_string)), expected)

    def test_a_kmer_may_span_the_lines_of_many_pes(self):
        self.assertEqual(self.output("kmers.cpp", b"\xef\xbb\xbf>\r\nAC\r\nGU\r\na\r\nc\r\ngt\r\n",
                                     7, self.input, pes=8),
                         ["2 k-mers, of which 2 are distinct"])

    def test_empty_input(self):
        for name, arguments, output in (
                ("word_count.cpp", [self.input], "0 words, of which 0 are distinct"),
                ("components.cpp", [self.input], "0 vertices in 0 components"),
                ("pagerank.cpp", [self.input, 1], "0 pages"),
                ("kmers.cpp", [4, self.input], "0 k-mers, of which 0 are distinct")):
            for pes in 3, 1:
                self.assertEqual(self.output(name, "", *arguments, pes=pes), [output])
            self.checkpoint.unlink()

    def test_bad_input_is_refused_by_name_and_line(self):
        fasta, fastq = b">read\nACGTACGT\n", b"@read\nACGTACGT\n+\nACACACAC\n"
        for content, complaint in (
                (gzip.compress(fasta), "gzip"), (b"BZh91AY&SY", "bzip2"), (b"\xfd7zXZ\0", " xz"),
                (fasta.decode().encode("utf-16"), "UTF-16"), (b"LOCUS ACGT\n", "not FASTA"),
                (fasta * 9 + fastq, "input:19: this is FASTQ"),
                (b">protein\nMACGTEL\n", "input:2: .* a sequence has 'E'")):
            with self.subTest(complaint):
                self.assert_fails(self.start("kmers.cpp", content, 4, self.input), complaint)
        self.assert_fails(self.start("components.cpp", "1 2\n" * 999 + "3 4x\n5 6", self.input),
                          "input:1000: an edge must be")
        self.assertFalse(self.checkpoint.exists())


if __name__ == "__main__":
    unittest.main()
