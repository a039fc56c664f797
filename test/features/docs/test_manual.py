"""The manual: every name has a page, and every page's example does what it says."""

import re
import shutil
import unittest

from support import BUILD, SCRATCH, SOURCE, run

MANUAL = SCRATCH / "man"

# The lines that each page's example prints on two PEs, in any order.
OUTPUT = {
    "globalexit": ["PE 1 ends the job"],
    "shmem.hpp": ["the sums are 1 and 20"] * 2,
    "shmem_alltoall": ["column 0 ends with 10", "column 1 ends with 11"],
    "shmem_atomic_add": ["the tasks add up to 4950"],
    "shmem_atomic_or": ["the mask is 0x3"],
    "shmem_atomic_swap": ["the best bid is 101"],
    "shmem_barrier_all": ["PE 0 ends with 1", "PE 1 ends with 0"],
    "shmem_broadcast": ["PE 0 has a grid of 640 by 480", "PE 1 has a grid of 640 by 480"],
    "shmem_collect": ["the loads run from 30 to 31"] * 2,
    "shmem_ctx_create": ["urgent is 5"] * 2,
    "shmem_ctx_session_start": ["each bin holds 200"],
    "shmem_get": ["PE 0 read 1.0 1.5", "PE 1 read 0.0 0.5"],
    "shmem_global_exit": ["the square root is 1234"],
    "shmem_info_get_name": ["Weft implements OpenSHMEM 1.6"],
    "shmem_init": ["funneled threads are allowed"],
    "shmem_iput": ["column 2 is 7 8 9"],
    "shmem_malloc": ["the last square is 1"],
    "shmem_my_pe": ["PE 0 has rows 0 to 499", "PE 1 has rows 500 to 999"],
    "shmem_pcontrol": ["counted 1 of 2 barriers"],
    "shmem_ptr": ["the pressure is 101.3"],
    "shmem_put": ["PE 0 received 1 11 21", "PE 1 received 0 10 20"],
    "shmem_put_signal": ["PE 0 has greetings from 1", "PE 1 has greetings from 0"],
    "shmem_quiet": ["the result is 2.5"],
    "shmem_set_lock": ["the amount is 6.0"],
    "shmem_sum_inscan": ["PE 0 writes 5 records at 0", "PE 1 writes 6 records at 5"],
    "shmem_sum_reduce": ["the area is 9.000"],
    "shmem_team_my_pe": ["PE 0 is number 0 of 2 led by PE 0", "PE 1 is number 1 of 2 led by PE 0"],
    "shmem_team_split_strided": ["PE 0 is now 1", "PE 1 is now 0"],
    "shmem_udcflush": ["inbox holds 7"],
    "shmem_wait_until": ["PE 0 runs leg 1", "PE 1 runs leg 2"],
    "shmem_wait_until_all": ["PE 0 reports 50", "PE 1 reports 51"],
    "shmemx_add_nb": ["ticket 0", "ticket 10"],
    "shmemx_addr_on_pe": ["the chosen cell holds 7"],
    "shmemx_alltoallv": ["PE 0 has ab", "PE 1 has aabb"],
    "shmemx_atomic_accumulate": ["the force is 1 0 -4"],
    "shmemx_atomic_min": ["the shortest is 6.5 of 14.0"],
    "shmemx_atomic_swap_if": ["version 6 has the bytes abab"],
    "shmemx_call": ["the longest word has 5 letters"],
    "shmemx_exchange": ["PE 0 has weft", "PE 1 has warp"],
    "shmemx_file_open": ["roll.txt: written"],
    "shmemx_file_write": ["the file begins with axb"] * 2,
    "shmemx_gather": ["the values are 7 42 1007"] * 2,
    "shmemx_init_attr": ["PE 0 of 1"] * 2,
    "shmemx_int32_p": ["the flags are 3"],
    "shmemx_local_complete": ["the rows end with 1 and 2"],
    "shmemx_local_npes": ["PE 0 leads a host of 2"],
    "shmemx_put_nb": ["PE 0 has the halo 1 11", "PE 1 has the halo 0 10"],
    "shmemx_put_notify": ["PE 1 has sent 101"],
    "shmemx_put_when": ["42 has come round"],
    "shmemx_register": ["the stack holds a greeting"],
    "shmemx_request_barrier": ["the worst error is 0.5"] * 2,
    "shmemx_request_put": ["the last row ends with 9"],
    "shmemx_request_wait": ["the ends add up to 21"] * 2,
    "shmemx_send": ["PE 0 is ready", "PE 1 is ready"],
    "shmemx_short_swap": ["the votes are 0 and 6"],
    "shmemx_sum_reduce_scatter": ["PE 0 is owed 1", "PE 1 is owed 21"],
    "shmemx_team_barrier": ["the row adds up to 3"] * 2,
    "shmemx_team_create": ["PE 0 is number 1", "PE 1 is number 0"],
    "shmemx_team_malloc": ["this host has 2 PEs"],
    "shmemx_team_my_pe": ["number 0 of 1 is PE 1"],
    "shmemx_team_send": ["PE 0 pays 101 for 7", "PE 1 pays 100 for 7"],
    "shmemx_team_split": ["PE 0 is one of 1", "PE 1 is one of 1"],
    "shmemx_team_split_color": ["PE 0 is number 1", "PE 1 is number 0"],
    "shmemx_thread_quiet": ["2 threads have arrived"],
    "shmemx_wtime": ["the barrier took under a minute"],
    "shpalloc": ["the last sample is 1.5"],
}


def page_for(name):
    text = (MANUAL / "man3" / f"{name}.3").read_text()
    return (MANUAL / text.split()[1]).read_text() if text.startswith(".so ") else text


def example_of(name):
    """The one page that is not generated holds its example itself."""
    if name != "shmem.hpp":
        return next(SOURCE.glob(f"man/examples/{name}.*"))
    file = SCRATCH / "example.cpp"
    file.write_text(re.search(r"\.EX\n(.*)\.EE", page_for(name), re.DOTALL)[1].replace("\\e", "\\"))
    return file


class Manual(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        run("make", "-C", BUILD, "install-api-manual", "install-man", f"mandir={MANUAL}",
            "DESTDIR=", env={"MAKEFLAGS": ""}, check=True)
        cls.pages = [path for path in MANUAL.glob("man3/*") if path.read_text().startswith(".TH")]

    def test_every_routine_and_generic_name_leads_to_a_page_that_shows_it(self):
        header = "".join((BUILD / "include" / name).read_text() for name in ("shmem.h", "shmemx.h"))
        names = re.findall(r"(\w+)\(.*\) WEFT_ROUTINE", header)
        names += re.findall(r"#define (shmemx?_\w+)\(", header)
        self.assertGreater(len(names), 1788)
        shown = {}
        for name in names:
            page = page_for(name)
            if page not in shown:
                listed = re.findall(r"^\w[\w *]*?(\w+)\(", page, re.MULTILINE)
                shown[page] = re.sub("TYPENAME|SIZE", "[a-z0-9]+", "|".join(listed))
            self.assertTrue(re.fullmatch(shown[page], name), name)

    def test_a_fortran_synopsis_names_the_file_that_declares_it(self):
        self.assertRegex(page_for("shmemx_wtime"), r"include .*shmemx\.fh")
        self.assertRegex(page_for("shmem_my_pe"), r"include .*shmem\.fh")

    def test_a_fortran_routine_gives_the_size_of_its_element(self):
        for name, size in (("shmem_put8", 8), ("shmem_put32", 4), ("shmem_put", 8),
                           ("shmem_broadcast4", 4), ("shmem_comp8_sum_to_all", 16),
                           ("shmem_int8_fadd", 8), ("shmem_character_get", 1)):
            fortran = page_for(name).partition(".SH FORTRAN")[2]
            self.assertRegex(fortran, rf"{name}\([^)]*\)\s*! An element has {size} byte")

    def test_the_porting_page_names_what_a_source_may_have_to_change(self):
        text = " ".join((SOURCE / "docs/porting.md").read_text().split())
        for subject in "does not start MPI", "outside an active set", "same size on every PE":
            self.assertIn(subject, text)

    def test_references_lead_to_pages(self):
        for page in self.pages:
            references = re.findall(r"\.BR (\w+) \(3\)", page.read_text())
            self.assertTrue(references, page.name)
            for name in references:
                self.assertIn(".SH EXAMPLE", page_for(name))

    @unittest.skipUnless(shutil.which("man") and shutil.which("groff"), "needs man and groff")
    def test_man_finds_and_formats_pages(self):
        for name, words in (("shmem_ctx_int_put", "write to another"), ("oshCC", "WEFT_CXX")):
            self.assertIn(words, run("man", "-M", MANUAL, name).stdout)
        result = run("groff", "-man", "-Tutf8", "-ww", "-z", *self.pages, MANUAL / "man1/oshcc.1")
        self.assertEqual(result.stderr, "")

    def test_examples_print_what_they_should(self):
        self.assertEqual(sorted(page.stem for page in self.pages), sorted(OUTPUT))
        for name, lines in OUTPUT.items():
            with self.subTest(name):
                file = example_of(name)
                wrapper = ["oshcc", "-std=c99"] if file.suffix == ".c" else ["oshc++", "-std=c++17"]
                wrapper += ["-Wall", "-Wextra", "-pedantic"]
                if file.suffix == ".f90":
                    wrapper = [BUILD / "bin/oshfort", "-Wall"]
                    if not wrapper[0].exists():
                        self.skipTest("Weft was configured without Fortran")
                built = run(*wrapper, file, "-o", SCRATCH / name)
                self.assertEqual((built.returncode, built.stderr), (0, ""))
                job = run(BUILD / "bin/oshrun", "-np", 2, SCRATCH / name, timeout=20, cwd=SCRATCH)
                self.assertEqual((job.returncode, sorted(job.stdout.splitlines())), (0, lines),
                                 job.stderr)


if __name__ == "__main__":
    unittest.main()
