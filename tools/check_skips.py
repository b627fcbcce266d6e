"""Fails if CTest skipped a test for any reason but a missing GPU or missing outside data."""

import argparse
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

ALLOWED = re.compile(r": Skipped\s+(no GPU|no outside data): ")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="what ctest --output-junit wrote")
    cases = list(ElementTree.parse(parser.parse_args().report).iter("testcase"))
    skipped = [case for case in cases if case.get("status") not in ("run", "fail")]
    unexcused = [case for case in skipped if not ALLOWED.search(case.findtext("system-out", ""))]
    for case in unexcused:
        print(f"{case.get('name')} was skipped:\n{case.findtext('system-out')}")
    print(f"{len(skipped)} of {len(cases)} tests were skipped, {len(unexcused)} for other reasons")
    return 1 if unexcused or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
