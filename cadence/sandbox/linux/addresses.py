"""Tells the servers that a run starts itself from those that were there before it."""

import ipaddress
import os
import socket
import struct
from contextlib import suppress
from functools import cached_property

import psutil

_LISTENING = "0A"


class Servers:
    """The machine's servers, as they are when a run starts. Any later one is the run's own.

    That also covers a server that the run has another program start for it, as Docker does.
    """

    def __init__(self) -> None:
        self._ports = {"TCP": _ports("tcp", _LISTENING), "UDP": _ports("udp", None)}
        self._abstract = {row[7] for row in _table("unix") if row[7:] and row[7][0] == "@"}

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
        if is_local and port not in self._ports.get(protocol[:3], self._ports["TCP"]):
            return None
        return f"{host}:{port}" if host.version == 4 else f"[{host}]:{port}"

    def _foreign_socket(self, name: bytes, cwd: str) -> str | None:
        if name.startswith(b"\0"):
            shown = os.fsdecode(name.replace(b"\0", b"@"))
            return shown if shown in self._abstract else None
        path = os.path.realpath(os.path.join(cwd, os.fsdecode(name.partition(b"\0")[0])))
        return path if os.path.exists(path) else None

    @cached_property
    def _own_hosts(self) -> set[str]:
        interfaces = psutil.net_if_addrs().values()
        return {each.address.partition("%")[0] for found in interfaces for each in found}


def _ports(protocol: str, state: str | None) -> set[int]:
    rows = [*_table(protocol), *_table(f"{protocol}6")]
    return {int(row[1].rpartition(":")[2], 16) for row in rows if state in (None, row[3])}


def _table(name: str) -> list[list[str]]:
    with suppress(FileNotFoundError), open(f"/proc/net/{name}", "rb") as file:  # No IPv6, say.
        return [os.fsdecode(line).split() for line in file.read().splitlines()[1:]]
    return []
