"""Writes measured tables into the manual, between ``<!-- NAME -->`` and ``<!-- end -->``.

The secondary tables of a page are in the file of the same name in ``benchmarks/results``.
"""

import argparse
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
SECONDARY = Path(__file__).resolve().parent / "results"
quick = False


def repeats(full):
    """The number of times to repeat a measurement: one with ``--quick``."""
    return 1 if quick else full


def table(head, lines):
    rule = ["---", *["---:"] * (len(head) - 1)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in [head, rule, *lines])


def fill(page, name, text):
    pattern = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    for path in (DOCS / page, SECONDARY / page):
        if path.exists() and pattern.search(content := path.read_text("utf-8")):
            path.write_text(pattern.sub(lambda m: f"{m[1]}\n{text}\n\n{m[2]}", content), "utf-8")
            return
    raise SystemExit(f"{page} has no section <!-- {name} -->.")


def main(page, sections, description):
    """Runs the sections that the command line names, or all of them, and fills ``page``."""
    global quick
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(by_name)}")
    parser.add_argument("--dry", action="store_true", help="print, and leave the page as it is")
    parser.add_argument("--quick", action="store_true", help="as --dry, with no repeats")
    args = parser.parse_args()
    quick = args.quick
    if unknown := set(args.sections) - set(by_name):
        parser.error(f"no section {unknown.pop()}")
    for name in args.sections or by_name:
        text = by_name[name]()
        print(f"\n{name}\n\n{text}", flush=True)
        if not (args.dry or quick):
            fill(page, name, text)
