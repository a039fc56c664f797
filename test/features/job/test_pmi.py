"""PMI-1 as the installed launchers never speak it, and launchers that Weft cannot join."""

import socket
import subprocess
import sys
import threading
import unittest

from job_support import FABRIC, TIME_LIMIT, TestCase, launch
from support import environment, program, run


class Server:
    """A strict launcher, as Flux's RFC 13 describes one. It keeps a list of the requests."""

    def __init__(self, pes, mapping=None, longest_value=1024):
        self.pes, self.longest_value, self.requests = pes, longest_value, []
        self.visible = {"PMI_process_mapping": mapping} if mapping else {}
        self.pending = {}
        self.barrier = threading.Barrier(pes, lambda: self.visible.update(self.pending))

    def answer(self, cmd, key=None, value=None, **_):
        if cmd == "put":
            fits = len(key) < 64 and len(value) < self.longest_value and key not in self.pending
            self.pending[key] = value
            return f"put_result rc={0 if fits else 4}"
        if cmd == "get":
            return (f"get_result rc=0 value={self.visible[key]}" if key in self.visible
                    else "get_result rc=4")
        return {"init": "response_to_init rc=0 pmi_version=1 pmi_subversion=1",
                "get_maxes": f"maxes rc=0 keylen_max=64 vallen_max={self.longest_value}",
                "get_my_kvsname": "my_kvsname rc=0 kvsname=job",
                "finalize": "finalize_ack rc=0"}[cmd]

    def serve(self, connection):
        def leave_barrier():
            self.barrier.wait(TIME_LIMIT)
            connection.sendall(b"cmd=barrier_out rc=0\n")

        with connection, connection.makefile() as lines:
            for line in lines:
                request = dict(word.split("=", 1) for word in line.split())
                self.requests.append(request)
                if request["cmd"] == "barrier_in":
                    threading.Thread(target=leave_barrier, daemon=True).start()
                else:
                    connection.sendall(f"cmd={self.answer(**request)}\n".encode())

    def run(self, **settings):
        """Returns each PE's status, output and errors."""
        pes = []
        for rank in range(self.pes):
            own, theirs = socket.socketpair()
            with theirs:
                pes.append(subprocess.Popen(
                    ["timeout", str(TIME_LIMIT), program("ring.c")], pass_fds=[theirs.fileno()],
                    stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                    env=environment(PMI_FD=str(theirs.fileno()), PMI_RANK=str(rank),
                                    PMI_SIZE=str(self.pes), SHMEM_DEBUG="1", **settings)))
            threading.Thread(target=self.serve, args=[own], daemon=True).start()
        return [(*pe.communicate(), pe.returncode) for pe in pes]


class Protocol(TestCase):
    def assert_shares(self, server, neighbours, **settings):
        for pe, (output, errors, status) in enumerate(server.run(**settings)):
            self.assertEqual(status, 0, errors)
            self.assertRegex(output, f"PE {pe} on .* follows PE {(pe - 1) % server.pes}")
            self.assertIn(f"{neighbours[pe]} of {server.pes} PEs share memory", errors)
        self.assertEqual([request["cmd"] for request in server.requests].count("finalize"),
                         server.pes)

    def test_a_mapping_that_is_absent_or_unreadable_gives_way_to_names(self):
        for mapping in None, "(vector,(0,x,2))", "(vector,(0,0,0))":
            with self.subTest(mapping):
                self.assert_shares(Server(3, mapping), [3, 3, 3])

    def test_the_blocks_of_a_mapping_repeat(self):
        self.assert_shares(Server(3, "(vector,(0,2,1))"), [2, 1, 2], SHMEM_OFI_DOMAIN="lo")

    def test_values_are_cut_to_the_launchers_limit(self):
        self.assert_shares(Server(2, longest_value=32), [1, 1], **FABRIC)

    def test_a_socket_that_has_the_number_of_an_outer_launchers_is_left_alone(self):
        wrapper = ("import os, socket, sys; ends = socket.socketpair(); "
                   "os.dup2(ends[0].fileno(), 40); os.dup2(ends[1].fileno(), 41); "
                   "os.environ.update(PMI_FD='40', PMI_RANK='0', PMI_SIZE='8'); "
                   "os.execv(sys.argv[1], sys.argv[1:])")
        result = launch(sys.executable, "-c", wrapper, program("ring.c"))
        self.assert_succeeds(result)
        self.assertRegex(result.stdout, "PE 0 on .* follows PE 1")


class Refusals(TestCase):
    def alone(self, **settings):
        return run(program("ring.c"), env=settings, timeout=TIME_LIMIT)

    def test_a_rank_alone_is_never_a_job_of_one(self):
        for variable in "PALS_RANKID", "ALPS_APP_PE", "PMI_ID", "PMI_RANK":
            for rank in "0", "3":
                with self.subTest(variable, rank=rank):
                    self.assert_fails(self.alone(**{variable: rank}),
                                      f"{variable}={rank}.*cannot join.*oshrun")

    def test_a_size_counts_unless_it_is_one(self):
        for variable in "MV2_COMM_WORLD_SIZE", "FLUX_JOB_SIZE":
            self.assert_fails(self.alone(**{variable: "2"}), f"{variable}=2.*cannot join")
        self.assert_succeeds(self.alone(PMI_SIZE="1", PMI_RANK="0", PALS_RANKID="0"))

    def test_a_wrapper_that_closes_the_connection(self):
        self.assert_fails(self.alone(PMI_FD="9", PMI_RANK="0", PMI_SIZE="2"),
                          "PMI_FD=9. has been closed before shmem_init")

    def test_a_port_that_is_no_address(self):
        self.assert_fails(self.alone(PMI_PORT="7", PMI_ID="0"), "PMI_PORT is '7', but must be")


if __name__ == "__main__":
    unittest.main()
