"""Moves the benchmark into a network namespace that has only loopback, or onto two test hosts.

Other libraries listen on every interface that they find, and may send over any of them.
"""

import fcntl
import os
import pathlib
import socket
import struct
import subprocess
from typing import Sequence

# Names the namespace that the benchmark was started in.
OUTER_NAMESPACE = "WEFT_BENCH_OUTER_NAMESPACE"

ON_HOSTS = pathlib.Path(__file__).resolve().parents[2] / "hosts" / "on-hosts"

SIOCSIFFLAGS = 0x8914
IFF_UP = 0x1


def enter(this_command: Sequence[str]) -> None:
    """Returns only in a new namespace. Outside one, runs `this_command` afresh inside one."""
    namespace = os.readlink("/proc/self/ns/net")
    if os.environ.get(OUTER_NAMESPACE, namespace) != namespace:
        _raise_loopback()
        return

    as_root = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
    unshare = ["unshare", *as_root, "--net"]
    trial = subprocess.run([*unshare, "true"], capture_output=True, text=True)
    if trial.returncode != 0:
        raise ValueError("peers run only in a network namespace of their own, which takes root "
                         f"or user namespaces: {trial.stderr.strip()}")
    os.execvpe("unshare", [*unshare, *this_command], {**os.environ, OUTER_NAMESPACE: namespace})


def enter_two_hosts(this_command: Sequence[str], is_pinned: bool) -> None:
    """Returns only on the first test host. Elsewhere, runs `this_command` afresh there."""
    namespace = os.readlink("/proc/self/ns/net")
    if os.environ.get(OUTER_NAMESPACE, namespace) == namespace:
        os.execve(ON_HOSTS, [str(ON_HOSTS), *(["--pin"] if is_pinned else []), "2", *this_command],
                  {**os.environ, OUTER_NAMESPACE: namespace})


def _raise_loopback() -> None:
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
