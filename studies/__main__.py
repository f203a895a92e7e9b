"""Train what the accuracy pages show, and write their tables: `python studies [NAME ...]`.

It needs `pip install ".[torch]"`, and the real data sets in the folder SKELAUG_DATA. Repeat a command to resume it.
"""

import argparse
from pathlib import Path

import pages
from experiments import STUDIES
from full_size import full_size
from lab import PAGES_SIZE, Lab
from sign_runs import sign
from suite import suite

USUAL = {**STUDIES, "sign": sign}
KNOWN = {**USUAL, "suite": suite, "full_size": full_size}


def main():
    parser = argparse.ArgumentParser("python studies", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(KNOWN)}; by default all but the last two")
    parser.add_argument("--out", type=Path, default=Path("runs/studies"), help="where the runs are kept")
    parser.add_argument("--size", default=PAGES_SIZE, choices=["tiny", "small", "paper"])
    parser.add_argument("--jobs", type=int, default=1, help="runs of suite or full_size at a time; each takes a core")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(KNOWN):
        parser.error(f"no study {min(unknown)}; there are {', '.join(KNOWN)}")
    lab = Lab(arguments.out, arguments.size, arguments.jobs)
    for name in arguments.names or USUAL:
        for results in suite(lab) if name == "suite" else [KNOWN[name](lab)]:  # The suite's table grows by the task.
            print(pages.publish(name, results, lab.size), flush=True)


if __name__ == "__main__":
    main()
