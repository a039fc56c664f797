"""The examples compile and run as their opening comments say."""

import collections
import gzip
import random
import re
import struct
import unittest

from support import SCRATCH, SOURCE, program, run

HELLO = str(SOURCE / "examples" / "hello.c")
STRICT = ("-Wall", "-Wextra", "-pedantic", "-Werror")

# Drops each application's data, through the profiling interface.
LOSSES = """
void shmem_double_put(void) {}
void shmem_int_put(void) {}
void shmem_uint64_atomic_xor(void) {}
void shmemx_long_atomic_min(void) {}
"""


def example(name, *more_files):
    standard = ["-std=c++17"] if name.endswith(".cpp") else []
    return program(str(SOURCE / "examples" / name), "-O2", *standard, *more_files, *STRICT)


def random_fasta(seed, line_end):
    """Records of many lengths, with comments, blank lines, gaps and both cases."""
    dice = random.Random(seed)
    lines = []
    for length in 0, 5, 11, 30000, 12, 900:
        bases = "".join(dice.choices("ACGTacgtN", [20] * 8 + [1], k=length))
        width = dice.choice([7, 60, 10**6])
        lines += [">ACGT" * 9, ";ACGTACGTACGTACGT", ""]
        lines += [bases[at:at + width] for at in range(0, length, width)]
    return line_end.join(lines)


def serial_count(text, k):
    """Each k-mer as in a checkpoint: its bases as digits, behind a 1."""
    counts = collections.Counter()
    for record in re.split("^>.*", text, flags=re.MULTILINE):
        bases = "".join(re.sub("^;.*", "", record, flags=re.MULTILINE).upper().split())
        digits = bases.translate(str.maketrans("ACGT", "0123"))
        counts.update(int("1" + digits[at:at + k], 4) for at in range(len(bases) - k + 1)
                      if "N" not in digits[at:at + k])
    return counts


class Examples(unittest.TestCase):
    def launch(self, *arguments):
        result = run("oshrun", "--timeout", 50, *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout.splitlines()

    def test_hello_greets_from_every_pe(self):
        lines = self.launch("-np", 4, program(HELLO, *STRICT))
        self.assertCountEqual(lines, [f"Hello from PE {pe} of 4" for pe in range(4)])

    def test_heat_finds_the_exact_solution(self):
        heat = example("heat.c")
        for pes, hosts in (1, 1), (3, 1), (4, 1), (4, 2):
            with self.subTest(pes=pes, hosts=hosts):
                lines = self.launch("-np", pes, "--virtual-hosts", hosts, heat)
                self.assertIn(f"{32 * pes} x 128 cells", lines[0])
                self.assertEqual(lines[-1], "Every cell matches the exact solution.")

    def test_random_access_and_bucket_sort_verify_their_answers(self):
        for name, size, each, verdict in (("random_access.c", 5000, 5000, "updates arrived"),
                                          ("bucket_sort.c", 2, 2 << 18, "keys is in its place")):
            for pes, hosts in (1, 1), (3, 1), (4, 2):
                with self.subTest(name, pes=pes, hosts=hosts):
                    lines = self.launch("-np", pes, "--virtual-hosts", hosts, example(name), size)
                    self.assertEqual(lines, [f"Every one of {each * pes} {verdict}."])

    def test_shortest_paths_and_the_work_queue_verify_their_answers(self):
        for name, size, verdict in (
                ("shortest_paths.c", 3001, "Every one of 3001 distances is the shortest."),
                ("work_queue.cpp", 100000, "There are 9592 primes below 100000.")):
            for options in ([1], [3], [4, "--virtual-hosts", 2], [3, "--check"],
                            [3, "--check", "--virtual-hosts", 3]):
                with self.subTest(name, options=options):
                    self.assertEqual(self.launch("-np", *options, example(name), size), [verdict])

    def test_kmers_restarts_on_other_pes_and_matches_a_serial_count(self):
        kmers, fasta = example("kmers.cpp"), SCRATCH / "reads.fa"
        for k in 6, 31:
            checkpoint, expected = SCRATCH / f"counts-{k}", collections.Counter()
            for seed, options in enumerate(([4], [3, "--virtual-hosts", 2], [1], [7, "--check"])):
                text = random_fasta(seed, "\r\n" if seed % 2 else "\n")
                fasta.write_bytes(text.encode())
                expected += serial_count(text, k)
                self.assertEqual(
                    self.launch("-np", *options, kmers, k, fasta, checkpoint),
                    [f"{sum(expected.values())} k-mers, of which {len(expected)} are distinct"])
                self.assertEqual(dict(struct.iter_unpack("QQ", checkpoint.read_bytes())), expected)

        for arguments, complaint in (([6, fasta, checkpoint], "a checkpoint of another K"),
                                     ([31, "missing.fa", checkpoint], "missing.fa: No such file")):
            result = run("oshrun", "--timeout", 50, "-np", 2, kmers, *arguments)
            self.assertIn(complaint, result.stderr)
            self.assertEqual(result.returncode, 1)
        self.assertEqual(dict(struct.iter_unpack("QQ", checkpoint.read_bytes())), expected)
        self.assertLess(len((SOURCE / "examples/kmers.cpp").read_text().splitlines()), 100)

    def test_kmers_refuses_other_formats_by_name(self):
        path, checkpoint = SCRATCH / "other", SCRATCH / "other-counts"
        fasta, fastq = b">read\nACGTACGT\n", b"@read\nACGTACGT\n+\nACACACAC\n"
        for content, complaint in (
                (fastq, "FASTQ"), (gzip.compress(fasta), "gzip"), (b"BZh91AY&SY", "bzip2"),
                (b"\xfd7zXZ\0", "with xz"), (fasta.decode().encode("utf-16"), "UTF-16"),
                (b"LOCUS ACGT\n", "not FASTA"), (fasta * 9 + fastq, "a sequence has '@'"),
                (b">protein\nMACGTEL\n", "a sequence has 'E'")):
            with self.subTest(complaint):
                path.write_bytes(content)
                result = run("oshrun", "--timeout", 50, "-np", 2, example("kmers.cpp"), 4, path,
                             checkpoint)
                self.assertIn(complaint, result.stderr)
                self.assertEqual((result.returncode, checkpoint.exists()), (1, False))

    def test_kmers_reads_rna_behind_a_byte_order_mark(self):
        path = SCRATCH / "marked.fa"
        path.write_bytes(b"\xef\xbb\xbf>ACGT\r\nACGU\r\nacgt\r\n")
        self.assertEqual(self.launch("-np", 3, example("kmers.cpp"), 4, path, SCRATCH / "marked"),
                         ["5 k-mers, of which 4 are distinct"])

    def test_the_readmes_program_prints_what_it_says(self):
        code, output = re.search("```cpp\n(.*?)```.*?prints `(.*?)`",
                                 (SOURCE / "README.md").read_text(), re.DOTALL).groups()
        (SCRATCH / "readme.cpp").write_text(code)
        self.assertIn(output, self.launch("-np", 4, example(str(SCRATCH / "readme.cpp"))))

    def test_applications_notice_lost_data(self):
        losses = SCRATCH / "losses.c"
        losses.write_text(LOSSES)
        for name, complaint in (("heat.c", "cells differ"), ("random_access.c", "are wrong"),
                                ("bucket_sort.c", "out of place|not those"),
                                ("shortest_paths.c", "distances are wrong")):
            with self.subTest(name):
                result = run("oshrun", "--timeout", 50, "-np", 2, example(name, losses))
                self.assertRegex(result.stderr, complaint)
                self.assertEqual(result.returncode, 1)


if __name__ == "__main__":
    unittest.main()
