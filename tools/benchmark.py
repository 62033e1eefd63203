"""Time our paths beside their alternatives, in one run. Leave the machine idle meanwhile."""

import json
from argparse import ArgumentParser

from mmagricl.process import clean_exits

NAMES = ("graft-run", "prediction", "add-class", "commands", "growth", "faster-ilod-step", "mclc-step")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("--data", help="SDDD's folder, for the first four (default: drawn scenes)")
    parser.add_argument(
        "--small", action="store_true", help="the reduced model in place of the paper's; commands: skip the longest"
    )
    parser.add_argument("--work-dir", help="graft-run: where to leave the run")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with clean_exits():
        from mmagricl import benchmarks

        print(json.dumps(benchmarks.run(**vars(arguments)), indent=1))


if __name__ == "__main__":
    main()
