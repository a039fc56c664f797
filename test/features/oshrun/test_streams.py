"""How oshrun carries standard input, output and error."""

import fcntl
import os
import pty
import random
import re
import subprocess
import termios
import time
import unittest

import support
from oshrun_support import TIME_LIMIT, TestCase, oshrun, script, scripts


def repeated(count):
    """A command that prints the PE's number this many times, with no newline."""
    return f'head -c {count} /dev/zero | tr "\\0" "$PMIX_RANK"'


class Input(TestCase):
    def test_only_pe_0_reads(self):
        result = oshrun("--tag-output", *scripts("sleep 0.1; cat", "cat", "cat"), input="a\nb\n")
        self.assertEqual(result.stdout, "[0] a\n[0] b\n")

    def test_a_prompt_shows_before_its_answer(self):
        job = self.start("--tag-output", *script('printf "Name? "; read n; echo "Hi $n"'))
        self.assertEqual(self.read_until(job.stdout, b"? "), b"[0] Name? ")
        self.assertEqual(job.communicate(b"Ann\n", TIME_LIMIT)[0], b"Hi Ann\n")

    def test_a_terminal(self):
        ours, theirs = (open(end, "r+b", buffering=0) for end in pty.openpty())
        with ours, theirs:
            job = self.start(
                *scripts('test -t 1 && printf "Name? "; read n; echo "Hi $n"',
                         "sleep 0.5; echo news"),
                stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True,
                preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
            # An unanswered prompt holds the others back only for a while.
            self.assertIn(b"Name? ", self.read_until(ours, b"news\r\n"))
            ours.write(b"Ann\n")
            self.read_until(ours, b"Hi Ann\r\n")
            self.assertEqual(job.wait(TIME_LIMIT), 0)

    def test_closed_streams(self):
        job = self.start(*script("cat && echo out && echo error >&2", 2),
                         preexec_fn=lambda: os.closerange(0, 3))
        self.assertEqual(job.wait(TIME_LIMIT), 0)


class Lines(TestCase):
    def test_streams_stay_apart_and_are_tagged(self):
        result = oshrun("--tag-output", *script("echo out; echo; echo error >&2", 2))
        self.assertCountEqual(result.stdout.splitlines(), ["[0] out", "[0] ", "[1] out", "[1] "])
        self.assertCountEqual(result.stderr.splitlines(), ["[0] error", "[1] error"])

    def test_lines_written_in_pieces_stay_whole(self):
        result = oshrun(*script('for i in a b c; do printf "$i$PMIX_RANK"; sleep 0.1; done; echo',
                                4))
        self.assertCountEqual(result.stdout.splitlines(), [f"a{n}b{n}c{n}" for n in range(4)])

    def test_a_full_stdio_buffer_is_not_taken_for_a_prompt(self):
        job = self.start(*scripts(f"{repeated(4096)}; read go; echo", "sleep 0.2; echo other"))
        self.assertEqual(self.read_until(job.stdout, b"\n"), b"other\n")
        self.assertEqual(job.communicate(b"\n", TIME_LIMIT)[0], b"0" * 4096 + b"\n")

    def test_a_file_gets_no_prompts(self):
        log = support.SCRATCH / "log"
        with log.open("w") as file:
            job = self.start(*scripts("printf a; sleep 0.8; echo b", "sleep 0.2; echo other"),
                             stdout=file)
        self.assertEqual(job.wait(TIME_LIMIT), 0)
        self.assertEqual(log.read_text(), "other\nab\n")

    def test_a_flood_on_both_streams_to_one_file_stays_whole_and_in_order(self):
        job = self.start(*script('seq -f "out$PMIX_RANK %g" 20000 &'
                                 'seq -f "err$PMIX_RANK %g" 20000 >&2; wait', 3),
                         stderr=subprocess.STDOUT)
        seen = {}
        for line in job.communicate(timeout=TIME_LIMIT)[0].decode().splitlines():
            source, number = line.split()
            seen.setdefault(source, []).append(int(number))
        self.assertEqual(len(seen), 6)
        self.assertTrue(all(numbers == list(range(1, 20001)) for numbers in seen.values()))

    def test_very_long_lines_stay_whole(self):
        lines = oshrun(*script(f"{repeated(3000000)}; echo", 3)).stdout.splitlines()
        self.assertCountEqual([(set(line), len(line)) for line in lines],
                              [({pe}, 3000000) for pe in "012"])

    def test_an_open_line_holds_up_no_other_pe(self):
        done = support.SCRATCH / "done"
        for opening in "printf .", repeated(400000):
            done.unlink(missing_ok=True)
            result = oshrun("--timeout", 3, *scripts(
                f"{opening}; until [ -e {done} ]; do sleep 0.05; done; echo end",
                f"sleep 0.3; seq 300000; touch {done}"))
            self.assertEqual(result.returncode, 0)
            # The first PE's last word may pass the lines that are still in the second one's pipe.
            numbers = re.sub(r"(?m)^[.0]*(end\n)?", "", result.stdout).split()
            self.assertTrue(numbers == list(map(str, range(1, 300001))))

    def test_last_lines_need_no_newline(self):
        self.assertEqual(oshrun("printf", "end").stdout, "end")
        self.assertEqual(oshrun("-np", 3, "printf", "end").stdout, "end\nend\nend")

    def test_binary_data_arrives_intact(self):
        data = random.Random(1).randbytes(1 << 20) + bytes(1 << 20)
        job = self.start("-np", "2", "cat")
        self.assertTrue(job.communicate(data, TIME_LIMIT)[0] == data)

    def test_a_filter_may_finish_after_its_pe(self):
        self.assertEqual(oshrun(*script("{ sleep 0.1; echo late; } &")).stdout, "late\n")


class Readers(TestCase):
    def test_a_slow_reader_loses_nothing(self):
        for blocking in (True, False):
            with self.subTest(blocking=blocking):
                job = self.start("-np", "2", "seq", "20000",
                                 preexec_fn=lambda: os.set_blocking(1, blocking))
                time.sleep(0.8)
                output = job.communicate(timeout=TIME_LIMIT)[0]
                self.assertEqual(sorted(map(int, output.split())), sorted([*range(1, 20001)] * 2))
                self.assertEqual(job.returncode, 0)

    def test_a_stalled_reader_neither_fills_memory_nor_defeats_the_timeout(self):
        job = self.start("--timeout", "1", "-np", "2", "yes")
        self.assertIn(b"--timeout", self.read_until(job.stderr, b"\n"))
        with open(f"/proc/{job.pid}/status") as status:
            peak_kib = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
        self.assertLess(peak_kib, 50000)
        self.assertEqual(job.wait(TIME_LIMIT), 124)

    def test_a_closed_reader_ends_the_job_quietly(self):
        job = self.start("-np", "2", "yes")
        self.read_until(job.stdout, b"y\n")
        job.stdout.close()
        self.assertEqual(job.wait(TIME_LIMIT), 141)
        self.assertEqual(job.stderr.read(), b"")

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            job = self.start("echo", "lost", stdout=full)
        self.assertEqual(job.wait(TIME_LIMIT), 1)
        self.assertIn(b"No space left on device", job.stderr.read())


if __name__ == "__main__":
    unittest.main()
