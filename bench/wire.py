"""Usage, in a new network and mount namespace: wire.py MILLISECONDS COMMAND...

Adds a second namespace, `far`, at the other end of a wire with that one-way delay. Writes the hostfile `hosts`,
prints the round trip, and runs the command with a PVM_RSH that leads there. The wire is a relay between two TUN
devices, since not every kernel has netem.
"""

from __future__ import annotations

import collections
import fcntl
import os
import select
import socket
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

NEAR, FAR = "10.77.0.1", "10.77.0.2"
TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x1, 0x1000
MTU = 65000  # few packets, so that the relay costs little
PINGS = 100


def make_device(name: str) -> int:
    end = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(end, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TUN | IFF_NO_PI))
    return end


def relay(ends: list[int], delay: float) -> None:
    flying: collections.deque[tuple[float, int, bytes]] = collections.deque()
    while True:
        wait = max(0, flying[0][0] - time.monotonic()) if flying else None
        for end in select.select(ends, [], [], wait)[0]:
            flying.append((time.monotonic() + delay, sum(ends) - end, os.read(end, MTU)))
        while flying and flying[0][0] <= time.monotonic():
            os.write(*flying.popleft()[1:])


def round_trip() -> float:
    """The median time until the far kernel refuses a connection."""
    times = []
    for _ in range(PINGS):
        with socket.socket() as caller:
            start = time.monotonic()
            caller.connect_ex((FAR, 9))
            times.append(time.monotonic() - start)
    return sorted(times)[PINGS // 2]


def main() -> None:
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    near_core, far_core = sorted(os.sched_getaffinity(0))[-2:]
    ends = [make_device("near"), make_device("far")]
    subprocess.run(["sh", "-ec", f"""
        mount -t tmpfs none /run
        ip netns add far
        ip link set far netns far
        ip address add {NEAR}/24 dev near
        ip link set near up mtu {MTU}
        ip link set lo up
        ip -n far address add {FAR}/24 dev far
        ip -n far link set far up mtu {MTU}
        ip -n far link set lo up"""], check=True)
    threading.Thread(target=relay, args=(ends, float(sys.argv[1]) / 1000), daemon=True).start()
    print(f"round trip {1000 * round_trip()} ms", flush=True)

    Path("hosts").write_text(f"far ip={FAR}\n")
    shell = Path("far-shell").absolute()
    shell.write_text(f'#!/bin/sh\nshift\nexec ip netns exec far taskset -c {far_core} sh -c "$*"\n')
    shell.chmod(0o755)
    os.environ["PVM_RSH"] = str(shell)
    sys.exit(subprocess.call(["taskset", "-c", str(near_core), *sys.argv[2:]]))


if __name__ == "__main__":
    main()
