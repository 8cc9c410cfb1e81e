"""Our figures beside the published ones: `python -m benchmarks.published DATA [rapp tkae triplet rrcf]`."""

import argparse
from importlib import import_module
from pathlib import Path

import pandas as pd

METHODS = ["rapp", "tkae", "triplet", "rrcf"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/benchmarks.md describes")
    parser.add_argument("methods", nargs="*", default=METHODS)
    arguments = parser.parse_args()
    for method in arguments.methods:
        rows = import_module(f"benchmarks.published_{method}").rows(arguments.data)
        print(pd.DataFrame(rows).to_string(index=False), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
