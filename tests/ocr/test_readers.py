"""The pool of engine processes. A file that is no scan is refused before any model loads, which keeps these quick."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from ocr_service import process
from ocr_service.errors import EngineFailed, UnreadableFile
from ocr_service.process import Readers


@pytest.fixture
def engines():
    before = set(psutil.Process().children())
    return lambda: set(psutil.Process().children()) - before


@pytest.fixture
def outcome(tmp_path):
    def read(readers, size=10):
        with pytest.raises((UnreadableFile, EngineFailed)) as raised:
            readers.read(tmp_path, "a.pdf", b"?" * size, [])
        return raised.value

    return read


def test_one_file_after_another_needs_one_process_which_is_replaced_after_its_share(engines, outcome):
    with closing(Readers(4, files_per_process=3)) as readers:
        seen = [engines()]
        for _ in range(4):
            assert isinstance(outcome(readers), UnreadableFile)
            seen.append(engines())
    assert [len(each) for each in seen] == [0, 1, 1, 0, 1]
    assert seen[1] == seen[2] != seen[4]
    assert not engines()


def test_files_go_on_beside_a_stuck_one_and_its_crash_fails_only_itself(engines, outcome):
    with ThreadPoolExecutor(6) as threads, closing(Readers(2)) as readers:
        outcome(readers)
        (stuck,) = engines()
        stuck.suspend()
        reads = [threads.submit(outcome, readers) for _ in range(6)]
        for _ in range(1200):
            if sum(read.done() for read in reads) == 5:
                break
            time.sleep(0.05)
        assert [type(read.result()) for read in reads if read.done()] == [UnreadableFile] * 5
        assert len(engines()) == 2
        (last,) = (read for read in reads if not read.done())
        stuck.kill()
        assert "status -9" in str(last.result())


@pytest.mark.parametrize("size", [10, 10**7], ids=["while answering", "while receiving"])
def test_a_process_that_hangs_is_ended(engines, outcome, monkeypatch, size):
    with closing(Readers(1)) as readers:
        outcome(readers)
        engines().pop().suspend()
        monkeypatch.setattr(process, "SECONDS_PER_FILE", 0.1)
        assert "no answer" in str(outcome(readers, size))
        assert not engines()


def test_a_process_that_died_while_idle_fails_no_file(engines, outcome):
    with closing(Readers(1)) as readers:
        outcome(readers)
        (engine,) = engines()
        engine.kill()
        while engine.status() != psutil.STATUS_ZOMBIE or engine.num_threads() > 1:
            time.sleep(0.01)
        assert isinstance(outcome(readers), UnreadableFile)


def test_closing_fails_the_reads_under_way_and_starts_no_more(engines, outcome):
    with ThreadPoolExecutor(3) as threads, closing(Readers(1)) as readers:
        outcome(readers)
        engines().pop().suspend()
        reads = [threads.submit(outcome, readers) for _ in range(3)]
    assert [type(read.result()) for read in reads] == [EngineFailed] * 3
    assert not engines()
