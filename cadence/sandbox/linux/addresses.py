"""Tells the servers that a run starts itself from everyone else's."""

import ipaddress
import os
import socket
import struct
from contextlib import suppress
from functools import cached_property

import psutil

_LISTENING = "0A"
_CONTAINER_ENGINES = ("docker", "podman")
Endpoint = tuple[str, int | str]
"""A protocol, with a port on this machine or the name of an abstract socket."""


class Servers:
    """Looking a port up takes the kernel milliseconds, so each answer is kept."""

    def __init__(self, keeper: int) -> None:
        """Every process of the run descends from `keeper`."""
        self._keeper = keeper
        before = (each for protocol in ("tcp", "udp", "unix") for each in _listeners(protocol))
        self._is_own: dict[Endpoint, bool] = {endpoint: False for endpoint, _ in before}
        self._uses_containers = False

    def foreign(self, raw: bytes, protocol: str, cwd: str) -> str | None:
        """The address in a `struct sockaddr`, unless it is the run's own or leads nowhere."""
        family = int.from_bytes(raw[:2], "little")
        if family == socket.AF_UNIX:
            return self._foreign_socket(raw[2:], cwd)
        if family not in (socket.AF_INET, socket.AF_INET6):
            return None
        host = ipaddress.ip_address(raw[4:8] if family == socket.AF_INET else raw[8:24])
        host = getattr(host, "ipv4_mapped", None) or host
        (port,) = struct.unpack_from("!H", raw, 2)
        is_local = host.is_loopback or host.is_unspecified or str(host) in self._own_hosts
        if is_local and not self._is_foreign(("udp" if "UDP" in protocol else "tcp", port)):
            return None
        return f"{host}:{port}" if host.version == 4 else f"[{host}]:{port}"

    def _foreign_socket(self, name: bytes, cwd: str) -> str | None:
        if name.startswith(b"\0"):
            shown = os.fsdecode(name.replace(b"\0", b"@"))
            return shown if self._is_foreign(("unix", shown)) else None
        path = os.path.realpath(os.path.join(cwd, os.fsdecode(name.partition(b"\0")[0])))
        if not os.path.exists(path):
            return None
        self._uses_containers |= any(each in os.path.basename(path) for each in _CONTAINER_ENGINES)
        return path

    def _is_foreign(self, endpoint: Endpoint) -> bool:
        if endpoint not in self._is_own:
            # Ours are read before and after, since a server may open or close in between.
            ours = self._own_sockets()
            sockets = {inode for each, inode in _listeners(endpoint[0]) if each == endpoint}
            if not sockets:
                return False
            # The port of a container that the run starts is held by the engine, not by the run.
            is_own = self._uses_containers or bool(sockets & (ours | self._own_sockets()))
            self._is_own[endpoint] = is_own
        return not self._is_own[endpoint]

    def _own_sockets(self) -> set[str]:
        found = set()
        for process in psutil.Process(self._keeper).children(recursive=True):
            with suppress(OSError), os.scandir(f"/proc/{process.pid}/fd") as descriptors:
                for descriptor in descriptors:
                    with suppress(OSError):
                        found.add(os.readlink(descriptor).removeprefix("socket:[").rstrip("]"))
        return found

    @cached_property
    def _own_hosts(self) -> set[str]:
        interfaces = psutil.net_if_addrs().values()
        return {each.address.partition("%")[0] for found in interfaces for each in found}


def fixed_name(raw: bytes) -> str:
    """The port or the abstract socket in a `struct sockaddr`. Empty if the kernel is to choose."""
    family = int.from_bytes(raw[:2], "little")
    if family in (socket.AF_INET, socket.AF_INET6):
        (port,) = struct.unpack_from("!H", raw, 2)
        return f"port {port}" if port else ""
    is_abstract = family == socket.AF_UNIX and raw[2:3] == b"\0"
    return os.fsdecode(raw[2:].replace(b"\0", b"@")) if is_abstract else ""


def _listeners(protocol: str) -> list[tuple[Endpoint, str]]:
    """Each with the inode of its socket."""
    if protocol == "unix":
        return [
            (("unix", row[7]), row[6]) for row in _table("unix") if row[7:] and row[7][0] == "@"
        ]
    return [
        ((protocol, int(row[1].rpartition(":")[2], 16)), row[9])
        for row in (*_table(protocol), *_table(f"{protocol}6"))
        if protocol == "udp" or row[3] == _LISTENING
    ]


def _table(name: str) -> list[list[str]]:
    with suppress(FileNotFoundError), open(f"/proc/net/{name}", "rb") as file:  # No IPv6, say.
        return [os.fsdecode(line).split() for line in file.read().splitlines()[1:]]
    return []
