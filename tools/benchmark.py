"""Time our paths beside their alternatives, in one run. Leave the machine idle meanwhile."""

import json
from argparse import ArgumentParser

from mmagricl.exits import clean_exits


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=["graft-run", "faster-ilod-step", "mclc-step", "prediction", "growth"])
    parser.add_argument("--data", help="graft-run and prediction: SDDD's folder (default: drawn scenes)")
    parser.add_argument("--small", action="store_true", help="the reduced model in place of the paper's")
    parser.add_argument("--work-dir", help="graft-run: where to leave the run")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with clean_exits():
        from mmagricl import benchmarks

        print(json.dumps(benchmarks.run(**vars(arguments)), indent=1))


if __name__ == "__main__":
    main()
