"""The process that holds the engine. `process.Readers` starts it."""

import os
import sys
import threading
import traceback
from multiprocessing.connection import Connection

from ocr_service.errors import EngineFailed, Refusal
from ocr_service.reader import read_contract


def main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with Connection(int(sys.argv[1])) as parent:
        while True:
            request = parent.recv()
            try:
                parent.send(read_contract(*request))
            except Refusal as refusal:
                parent.send(refusal)
            except ImportError as error:  # names the system library to install
                parent.send(EngineFailed(str(error)))
            except Exception as error:  # its text could quote the contract
                at = traceback.extract_tb(error.__traceback__)[-1]
                parent.send(EngineFailed(f"{type(error).__name__} at {at.filename}:{at.lineno}"))


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main()
