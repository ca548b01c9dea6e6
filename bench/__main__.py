"""Prints the table, in Markdown, a row at a time."""

from __future__ import annotations

import argparse
import fnmatch
import re
import statistics
import sys
import tempfile
from pathlib import Path

from .process import BenchError, call
from .row import Result, Row, measure
from .sitting import Bench
from .tables import GROUPS, all_tables

COLUMNS = {"row": 28, "unit": 14, "steadmd": 7, "beside": 7, "which is": 16, "ratio": 6, "bar": 8, "": 5,
           "rounds": 10}


def line(*cells: str) -> str:
    return "| " + " | ".join(cell.ljust(width) for cell, width in zip(cells, COLUMNS.values())) + " |"


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def bar_text(row: Row) -> str:
    if row.value_bar is not None:
        return f"< {row.value_bar:g}"
    return "" if row.ratio_bar is None else f"{'<=' if row.cost else '>='} {row.ratio_bar:.3g}x"


def result_line(result: Result) -> str:
    rival = (figure(result.rival.value), result.rival.who, f"{result.ratio:.2f}x") if result.rival else ("", "", "")
    verdict = {True: "met", False: "SHORT", None: ""}[result.clears_bar]
    return line(result.row.name, result.row.quantity.unit, figure(result.ours.value), *rival, bar_text(result.row),
                verdict, f"{result.turns} in {result.seconds:.0f} s")


def print_table(bench: Bench, title: str, rows: list[Row], options: argparse.Namespace) -> bool:
    """Returns whether every row could be measured."""
    print(f"\n### {title}\n\n{line(*COLUMNS)}\n{line(*('-' * width for width in COLUMNS.values()))}", flush=True)
    results = []
    for row in rows:
        try:
            results.append(measure(bench, row, options.repeats, options.patience))
            print(result_line(results[-1]), flush=True)
        except BenchError as error:
            print(line(row.name, "not measured", *[""] * 7), flush=True)
            print(f"bench: {row.name}: {error}", file=sys.stderr)
    ratios = [result.ratio for result in results if result.ratio and result.rival and not result.row.cost
              and not result.row.quantity.is_memory and not result.rival.who.startswith("steadmd")]
    if len(ratios) > 1:
        print(f"\nGeometric mean of the {len(ratios)} speed ratios to a peer: {statistics.geometric_mean(ratios):.2f}x")
    return len(results) == len(rows)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench", description="Times steadmd beside its peers.",
        epilog="$GMX, $LMP and $SPHERES_PEER choose the peers, and $TMPDIR the disk.")
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"{' or '.join(GROUPS)}, or tables or rows, with * as a wildcard (default: all)")
    parser.add_argument("--steadmd", type=Path, default=Path("build/steadmd"), help="the program under test")
    parser.add_argument("--skip", action="append", default=[], metavar="NAME", help="rows to leave out")
    parser.add_argument("--repeats", type=int, default=3, help="the best of at most this many rounds (default: 3)")
    parser.add_argument("--patience", type=float, default=4, metavar="SECONDS",
                        help="a row begins no new round after this time (default: 4)")
    parser.add_argument("--steps", type=float, default=1, metavar="FACTOR", help="scales every step count")
    parser.add_argument("--trial", action="store_true", help="small and short, only to see that the rows work")
    parser.add_argument("--list", action="store_true", help="only name the rows")
    options = parser.parse_intermixed_args()
    if options.repeats < 1 or options.steps <= 0:
        parser.error("--repeats and --steps must be above 0")
    if options.trial:
        options.repeats, options.steps = 1, options.steps / 20
    return options


def choose(names: list[str], skipped: list[str]) -> dict[str, list[Row]]:
    def matches(patterns: list[str], *texts: str) -> bool:
        return any(fnmatch.fnmatchcase(text, pattern) for text in texts for pattern in patterns)

    tables = all_tables()
    names = [part for name in names for part in GROUPS.get(name, [name])]
    for name in names:
        if not any(matches([name], title, row.name) for title, rows in tables.items() for row in rows):
            sys.exit(f"bench: no table or row is called {name}; --list names them")
    chosen = {title: [row for row in rows if matches(names or ["*"], title, row.name)
                      and not matches(skipped, title, row.name)] for title, rows in tables.items()}
    return {title: rows for title, rows in chosen.items() if rows}


def main() -> None:
    options = parse_options()
    tables = choose(options.names, options.skip)
    if options.list:
        for title, rows in tables.items():
            print(f"{title}: {' '.join(row.name for row in rows)}")
        return
    with tempfile.TemporaryDirectory(prefix="steadmd-bench-") as scratch:
        bench = Bench(options.steadmd.absolute(), Path(scratch), options.steps, options.trial)
        version = call([bench.steadmd, "--version"], bench.scratch).output.strip()
        complete = [print_table(bench, title, rows, options) for title, rows in tables.items()]
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1]
    print(f"\n{'; '.join([version, *sorted(bench.peers), *processor])}.")
    sys.exit(0 if all(complete) else 1)


if __name__ == "__main__":
    try:
        main()
    except BenchError as problem:
        sys.exit(f"bench: {problem}")
