"""The real `liuzhuan` command, for async tests."""

import asyncio
import subprocess
import sys
from pathlib import Path

COMMAND = [str(Path(sys.executable).with_name("liuzhuan"))]


async def liuzhuan(*arguments):
    """Its standard output. A non-zero exit fails the test."""
    done = await asyncio.to_thread(subprocess.run, [*COMMAND, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
