"""`make bench NAME=ocr ARGS='--seed N'`"""

import os
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import report
from benchmarks.ocr import contracts, runs
from benchmarks.ocr.contracts import Contract, Marked
from config.settings import load_settings
from ocr_service import weights


def main(
    seed: Annotated[int | None, typer.Option(help="Random unless given.")] = None,
    office: Annotated[int, typer.Option(min=4, help="Contracts with office damage.")] = 80,
    harsh: Annotated[int, typer.Option(min=1, help="Contracts with harsh damage.")] = 20,
    sample: Annotated[int, typer.Option(min=1, help="Office contracts that the baseline reads too.")] = 8,
) -> None:
    seed = random.randrange(10**6) if seed is None else seed
    root, cores = weights.require(load_settings(None)), os.cpu_count() or 1
    if not weights.model_folder(root, runs.STOCK_DETECTION).is_dir():
        sys.exit(f"The baseline needs {weights.model_folder(root, runs.STOCK_DETECTION)}.")
    tool = report.outside_data() / "tools/make_contracts.py"
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as makers:
        report.progress(f"Generating {office} office and {harsh} harsh scans from seed {seed}")
        good, bad = makers.map(
            lambda damage, count: contracts.generate(tool, Path(scratch, damage), seed, count, damage),
            ("office", "harsh"),
            (office, harsh),
        )
        timed, baseline = _read_in_turn(root, [*good, *bad], min(sample, office))
        report.progress(f"Timing both on {cores} cores")
        # Longest first, so that no core stands idle while another reads the last long contract.
        files = [each.path for each in sorted(good[: len(baseline)], key=lambda each: -each.pages)]
        wall = [run(root, files, cores) for run in (runs.our_wall_seconds, runs.stock_wall_seconds)]

    marked = [list(contracts.mark(each, run.result)) for each, run in zip([*good, *bad], timed, strict=True)]
    missed = [value for values in marked for value in values if not value.right and not value.flagged]
    for value in missed:
        report.progress(f"Wrong and not flagged: {value}")
    untouched = [
        not run.result.needs_review and all(value.right for value in values)
        for run, values in zip(timed[:office], marked, strict=False)
    ]
    pages = sum(each.pages for each in good[: len(baseline)])
    our_cpu, stock_cpu = (sum(run.cpu_seconds for run in side) / pages for side in (timed[: len(baseline)], baseline))
    figures = {
        "seed": seed,
        "office": office,
        "harsh": harsh,
        "wrong_unflagged": len(missed),
        "straight_through": round(sum(untouched) / office, 3),
        "ratio": round(stock_cpu / our_cpu, 2),
        "peak_mb": round(timed[-1].peak_mb),
        "peak_mb_halfway": round(timed[len(timed) // 2].peak_mb),
        "baseline_peak_mb": round(baseline[-1].peak_mb),
        "cpu_s_per_page": round(our_cpu, 2),
        "baseline_cpu_s_per_page": round(stock_cpu, 2),
        "wall_s_per_page": round(wall[0] / pages, 2),
        "baseline_wall_s_per_page": round(wall[1] / pages, 2),
    }
    accuracy = {"office": _accuracy(marked[:office]), "harsh": _accuracy(marked[office:])}
    flagged = Counter(value.kind for values in marked[:office] for value in values if value.flagged)
    report.table(
        ("Field", "Right, office", "Flagged, office", "Right, harsh"),
        ((kind, share, flagged[kind], accuracy["harsh"][kind]) for kind, share in accuracy["office"].items()),
    )
    report.table(("Figure", "Value"), figures.items())
    report.finish(figures | {"accuracy": accuracy})


def _read_in_turn(root: Path, scans: Sequence[Contract], sample: int) -> tuple[list[runs.Timed], list[runs.Timed]]:
    timed, baseline = [], []
    with (
        closing(runs.Process(runs.ours, root, scans[0].path)) as ours,
        closing(runs.Process(runs.stock, root, scans[0].path)) as stock,
    ):
        for index, scan in enumerate(scans):
            report.progress(f"Reading {index + 1} of {len(scans)}")
            timed.append(ours.read(scan.path))
            if index < sample:
                baseline.append(stock.read(scan.path))
                if len(baseline[-1].result) != scan.pages or not all(baseline[-1].result):
                    sys.exit(f"The baseline did not read every page of {scan.path.name}.")
    return timed, baseline


def _accuracy(marked: Sequence[Sequence[Marked]]) -> dict[str, float]:
    values = [value for each in marked for value in each]
    right, total = Counter(value.kind for value in values if value.right), Counter(value.kind for value in values)
    return {kind: round(right[kind] / count, 4) for kind, count in total.items()}


if __name__ == "__main__":
    typer.run(main)
