"""A bare client of the frontend protocol, for sequences of messages that libpq never sends."""

from __future__ import annotations

import json
import socket
import struct
from dataclasses import dataclass, field

from cluster import Cluster


def _message(kind: bytes, body: bytes = b"") -> bytes:
    return kind + struct.pack("!i", len(body) + 4) + body


def _strings(*texts: str) -> bytes:
    return b"".join(text.encode() + b"\0" for text in texts)


def query(sql: str) -> bytes:
    return _message(b"Q", _strings(sql))


def parse(sql: str) -> bytes:
    return _message(b"P", _strings("", sql) + bytes(2))


def bind(portal: str = "") -> bytes:
    return _message(b"B", _strings(portal, "") + bytes(6))


def execute(portal: str = "", rows: int = 0) -> bytes:
    return _message(b"E", _strings(portal) + struct.pack("!i", rows))


def function_call(oid: int) -> bytes:
    """A fast-path call with no arguments."""
    return _message(b"F", struct.pack("!I", oid) + bytes(6))


SYNC = _message(b"S")
FLUSH = _message(b"H")


@dataclass
class Reply:
    rows: int = 0
    sqlstate: str | None = None
    rules: set[str] = field(default_factory=set)


class Wire:
    """Logs in over the cluster's Unix socket. Use it as a context manager."""

    def __init__(self, cluster: Cluster, user: str = "llm_agent") -> None:
        self.pid = 0
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(60)
        self._socket.connect(str(cluster.home / f".s.PGSQL.{cluster.port}"))
        self._input = self._socket.makefile("rb")
        self.ask(_message(b"", struct.pack("!hh", 3, 0) + _strings("user", user, "database", "postgres", "")))

    def __enter__(self) -> Wire:
        return self

    def __exit__(self, *_: object) -> None:
        self._input.close()
        self._socket.close()

    def send(self, *messages: bytes) -> None:
        self._socket.sendall(b"".join(messages))

    def read(self, until: bytes = b"Z") -> Reply:
        """Read up to a message of one of these kinds, or to the end of the connection."""
        reply = Reply()
        while header := self._input.read(5):
            kind, length = struct.unpack("!ci", header)
            body = self._input.read(length - 4)
            if kind == b"K":
                (self.pid,) = struct.unpack_from("!i", body)
            elif kind == b"D":
                reply.rows += 1
            elif kind == b"E":
                fields = {part[0]: part[1:] for part in body.decode().split("\0") if part}
                reply.sqlstate = fields["C"]
                if fields["C"].startswith("42Q"):
                    reply.rules = {problem["rule"] for problem in json.loads(fields["D"])["problems"]}
            if kind in until:
                break
        return reply

    def ask(self, *messages: bytes, until: bytes = b"Z") -> Reply:
        self.send(*messages)
        return self.read(until)
