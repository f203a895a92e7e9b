"""Time all that a user can call, beside the fastest peer and a plain copy: `python benchmarks`.

It needs `pip install ".[bench,torch]"`, and the real data sets in the folder SKELAUG_DATA.
"""

import timing  # noqa: F401  # isort: skip

import argparse
import re
from importlib import import_module
from pathlib import Path

from table import HEADER

PAGE = Path(__file__).parents[1] / "docs/speed.md"
# Each is a generator of jobs. Its module, and so its peers' libraries, load only if it is wanted.
SECTIONS = {
    "main": "main_path.jobs",
    "transforms": "transforms.each_transform",
    "presets": "transforms.presets",
    "interfaces": "transforms.interfaces",
    "signers": "signers.jobs",
    "sizes": "transforms.sizes",
    "growth": "scaling.growth",
    "threads": "scaling.threads",
    "tensors": "tensors.jobs",
    "encoders": "encoders.jobs",
    "loaders": "loaders.jobs",
    "depth": "depth.jobs",
    "readers": "readers.jobs",
    "capture": "capture.jobs",
    "exports": "exports.jobs",
    "stores": "stores.jobs",
    "choosing": "choosing.jobs",
    "commands": "commands.jobs",
    "start-up": "commands.start_up",
}


def measure(section, is_wanted):
    module, function = SECTIONS[section].split(".")
    print(f"| *{section}* | | | | | |")
    for job in getattr(import_module(module), function)():
        if is_wanted(job.name):
            row = job.measure()
            print(row, flush=True)
            yield row


def table_of(section):
    """What stands between the section's two marks on the page, if it has them."""
    return re.search(rf"(?<=<!-- {section} -->\n).*?(?=<!-- end -->)", PAGE.read_text("utf-8"), re.DOTALL)


def rewrite(section):
    """Measure the rows that the page shows, and put them there."""
    if not (shown := table_of(section)):
        return []
    rows = list(measure(section, lambda name: f"| {name} |" in shown[0]))
    table, page = "\n".join([HEADER, *map(str, rows)]), table_of(section)
    PAGE.write_text(f"{page.string[: page.start()]}\n{table}\n\n{page.string[page.end() :]}", "utf-8")
    return rows


def main():
    parser = argparse.ArgumentParser("python benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"some of {', '.join(SECTIONS)}; by default all")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", nargs="+", metavar="WORD", help="the rows that have one of these in their name")
    choice.add_argument("--write", action="store_true", help="measure the rows of docs/speed.md, and put them there")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section {min(unknown)}; there are {', '.join(SECTIONS)}")
    print(HEADER)
    measured, words = [], [word.lower() for word in arguments.only or [""]]
    for section in arguments.sections or SECTIONS:
        if arguments.write:
            measured += rewrite(section)
        else:
            measured += measure(section, lambda name: any(word in name.lower() for word in words))
    print(f"\n{sum(row.missed for row in measured)} of {len(measured)} rows miss their target, in bold.")


if __name__ == "__main__":
    main()
