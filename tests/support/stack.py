"""Temporary homes and free ports for tests that run servers."""

import fcntl
import socket
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from config.settings import Settings

BLOCK = 20
# Below the range from which the kernel picks ports for outgoing connections.
FIRST_PORTS = range(20000, 32000, BLOCK)


@contextmanager
def port_block():
    """The first of BLOCK free ports, which no other test run takes meanwhile. A stack uses the first eight."""
    for first in FIRST_PORTS:
        with ExitStack() as held:
            try:
                claim = held.enter_context(Path(tempfile.gettempdir(), f"liuzhuan-ports-{first}.lock").open("a"))
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
                for port in range(first, first + BLOCK):
                    socket.create_server(("127.0.0.1", port)).close()
            except OSError:
                continue
            yield first
            return
    raise RuntimeError("No block of ports is free.")


@contextmanager
def temporary_settings(**overrides):
    """Settings for a new home with ports of its own: `with temporary_settings() as s, Stack(s) as stack`."""
    # No model hub is asked, and a developer's own LIUZHUAN_DATABASE_URL must never aim the tests at real data.
    embedded = dict.fromkeys(("database_url", "temporal_address", "s3_url", "valkey_url", "mqtt_url", "ocr_url"))
    with tempfile.TemporaryDirectory(prefix="liuzhuan-") as home, port_block() as port:
        yield Settings(**{"home": Path(home), "port": port, "ocr_hubs": [], **embedded, **overrides})
