"""Machines made of namespaces, joined by a bridge and by nothing else. It takes root, and changes nothing outside."""

import contextlib
import ctypes
import os
import secrets
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from .program import PATIENCE_SECONDS, Steadmd, wait_until

NAMESPACES = ("--net", "--mount", "--uts")
USER = "ada"
USER_ID = 61234
SEARCH_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"


def skip_without_namespaces(*tools: str) -> None:
    for tool in ("ip", "unshare", "nsenter", "setpriv", *tools):
        if shutil.which(tool, path=SEARCH_PATH) is None:
            pytest.skip(f"{tool} is not installed")
    if os.geteuid() != 0 or subprocess.run(["unshare", *NAMESPACES, "true"], capture_output=True).returncode != 0:
        pytest.skip("making namespaces takes root")


def hashed(password: str) -> str:
    crypt = ctypes.CDLL("libcrypt.so.1").crypt
    crypt.restype = ctypes.c_char_p
    return crypt(password.encode(), b"$5$rounds=1000$salt$").decode()


class Machine:
    """Has its own network, host name, /home, /tmp and /usr/local/bin."""

    def __init__(self, name: str, address: str) -> None:
        self.name = name
        self.address = address
        self.holder = subprocess.Popen(["unshare", *NAMESPACES, "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE,
                                       stdout=subprocess.PIPE)
        assert self.holder.stdout and self.holder.stdout.readline()
        self.namespace = os.readlink(f"/proc/{self.holder.pid}/ns/net")
        assert self.namespace != os.readlink("/proc/self/ns/net")
        self.enter = ["nsenter", "-t", str(self.holder.pid), *NAMESPACES]

    def sh(self, script: str) -> None:
        """As root."""
        subprocess.run([*self.enter, "sh", "-ec", script], check=True, env={"PATH": SEARCH_PATH})

    def processes(self) -> dict[int, str]:
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.readlink(entry / "ns" / "net") == self.namespace:
                    found[int(entry.name)] = (entry / "comm").read_text().strip()
        return found

    def run_processes(self) -> list[int]:
        return [pid for pid, name in self.processes().items() if name.startswith(("steadmd", "pvmd"))]

    def pvm_folders(self) -> list[Path]:
        return list(Path(f"/proc/{self.holder.pid}/root/tmp").glob("steadmd-*"))

    def switch_off(self) -> None:
        for pid in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.holder.communicate()


class Network(contextlib.ExitStack):
    """`head`, where an ordinary user runs `steadmd`, and nodes that have an ssh server and only steadmd-worker."""

    def __init__(self, nodes: int) -> None:
        super().__init__()
        self.node_count = nodes

    def __enter__(self) -> "Network":
        skip_without_namespaces("sshd", "ssh", "ssh-copy-id")
        with contextlib.ExitStack() as undo:
            undo.push(super().__enter__())
            self._build()
            undo.pop_all()
        return self

    def _build(self) -> None:
        # Not under /tmp, which each machine replaces.
        self.files = Path(self.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp")))
        self.files.chmod(0o755)
        self.work = self.files / "work"
        self.work.mkdir()
        os.chown(self.work, USER_ID, USER_ID)
        self.steadmd = Steadmd(self.work)
        names = ["head", *(f"node{number + 1}" for number in range(self.node_count))]
        self.machines = {name: Machine(name, f"10.77.0.{number + 1}") for number, name in enumerate(names)}
        self.head = self.machines["head"]
        for machine in self.machines.values():
            self.callback(machine.switch_off)
        self._write_files()
        for machine in self.machines.values():
            self._boot(machine)
        self.steadmd.program = self.files / "steadmd"
        self.enter_context(self.steadmd)

    def _write_files(self) -> None:
        password = secrets.token_hex(8)
        as_user = shlex.join([
            *self.head.enter, f"--wd={self.work}", "setpriv", f"--reuid={USER_ID}", f"--regid={USER_ID}",
            "--clear-groups", "env", "-u", "SSH_AUTH_SOCK", "-u", "PVM_RSH", "-u", "TMPDIR", f"HOME=/home/{USER}",
            f"PATH={SEARCH_PATH}", f"SSH_ASKPASS={self.files}/typist", "SSH_ASKPASS_REQUIRE=force",
        ])
        texts = {
            "passwd": "root:x:0:0::/root:/bin/sh\nsshd:x:61235:61235::/run/sshd:/bin/false\n"
                      f"{USER}:{hashed(password)}:{USER_ID}:{USER_ID}::/home/{USER}:/bin/sh\n",
            "hosts": "127.0.0.1 localhost\n" + "".join(f"{m.address} {m.name}\n" for m in self.machines.values()),
            "sshd_config": f"HostKey {self.files}/key\nPidFile none\nKexAlgorithms curve25519-sha256\n",
            "typist": f'#!/bin/sh\ncase "$1" in *password*) echo {password};; *) echo yes;; esac\n',
            "user-shell": f'#!/bin/sh\nexec {as_user} sh -ec "$1"\n',
            "steadmd": f'#!/bin/sh\nexec {as_user} steadmd "$@"\n',
        }
        for name, text in texts.items():
            (self.files / name).write_text(text)
            (self.files / name).chmod(0o755 if text.startswith("#!") else 0o644)
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.files / "key"], check=True)

    def _boot(self, machine: Machine) -> None:
        name, program = machine.name, shlex.quote(str(self.steadmd.program))
        if machine is self.head:
            machine.sh("ip link add eth0 address 02:00:00:00:00:01 type bridge")
        else:
            self.head.sh(f"ip link add {name} type veth peer name eth0 netns {machine.holder.pid}\n"
                         f"ip link set {name} up master eth0")
        machine.sh(f"""
            ip link set lo up; ip address add {machine.address}/24 dev eth0; ip link set eth0 up
            echo {name} > /proc/sys/kernel/hostname
            mount -t tmpfs -o mode=755 none /usr/local/bin
            cp {program}-worker {program if machine is self.head else ""} /usr/local/bin
            for folder in /home /run; do mount -t tmpfs -o mode=755 none $folder; done
            mount -t tmpfs none /tmp
            mount --bind {self.files}/passwd /etc/passwd; mount --bind {self.files}/hosts /etc/hosts
            install -d -o {USER_ID} /home/{USER}; mkdir /run/sshd
        """)
        if machine is not self.head:
            machine.sh(f"mount -t tmpfs none {self.work}; /usr/sbin/sshd -f {self.files}/sshd_config")

    def shell(self, script: str) -> str:
        """As the user, on `head`. Returns what it prints."""
        done = subprocess.run([self.files / "user-shell", script], env=self.steadmd.env, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
        return done.stdout

    def plug(self, name: str, connected: bool) -> None:
        self.head.sh(f"ip link set {name} {'master eth0' if connected else 'nomaster'}")

    def isolate_nodes(self, isolated: bool) -> None:
        """Each node then reaches `head`, but no other node."""
        for name in self.machines.keys() - {"head"}:
            self.head.sh(f"ip link set {name} type bridge_slave isolated {'on' if isolated else 'off'}")

    def wait_until_clean(self, *names: str) -> None:
        machines = [self.machines[name] for name in names or self.machines]
        wait_until(lambda: not any(m.run_processes() or m.pvm_folders() for m in machines), "the run to go", 30)
