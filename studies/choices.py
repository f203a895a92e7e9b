"""The trials behind the trainer's defaults and `sa.fit`, none scored on a test split: `python studies/choices.py`."""

from statistics import fmean
from typing import NamedTuple

from suite_runs import run_of
from suite_tasks import CLOUD_TASKS, EVERY_TASK

import skelaug as sa

RECOMBINED = (sa.OneOf([sa.Splice(), sa.Blend(), sa.Blend(1, borrowed=True)], p=0.5),)
POSED, SHAPED = (sa.Reorient(), sa.Amplitude()), (sa.Stretch(), sa.Shear())
MSR, SHREC, PENN = "MSR Action3D, two subjects", "SHREC-28, four subjects", "Penn Action, ten clips a class"


class Trial(NamedTuple):
    task: str
    name: str
    updates: int | None = None  # None leaves them to the trainer.
    settings: dict | None = None
    seeds: int = 1
    strength: float = 1.0
    preset: str | None = None  # By default the task's.
    before: tuple = ()
    after: tuple = ()
    without: tuple = ()

    def runs(self):
        steps = sa.preset(self.preset or EVERY_TASK[self.task].preset).scaled(self.strength).steps
        policy = sa.Compose([*self.before, *(each for each in steps if type(each) not in self.without), *self.after])
        for seed in range(self.seeds):
            yield run_of(self.task, self.name, policy, self.updates, seed, choosing=True, settings=self.settings)


def _switched_on(count):
    return {"encoder": {name: place < count for place, name in enumerate(("trim", "relative", "stand_in"))}}


def trials():
    for task in (SHREC, MSR):
        yield Trial(task, "preset", 1800, seeds=3)
        yield Trial(task, "recombined", 1800, seeds=3, before=RECOMBINED)
        yield Trial(task, "preset", 5400)
        yield Trial(task, "preset x1.3, recombined", 5400, strength=1.3, before=RECOMBINED)
    yield Trial(SHREC, "shaped", 1800, seeds=3, after=SHAPED)
    yield Trial(MSR, "no mirror", 1800, seeds=3, without=(sa.Mirror,))
    yield Trial(MSR, "no mirror, posed", 1800, seeds=3, before=POSED, without=(sa.Mirror,))
    yield Trial(PENN, "preset", 1800, seeds=2)
    yield Trial(PENN, "posed", 1800, seeds=2, before=POSED)
    yield Trial("WLASL100", "hand", 1800, seeds=3, preset="hand")
    for count, name in enumerate(("as published", "trimmed", "trimmed, relative", "trimmed, relative, stand-ins")):
        yield Trial("WLASL100", name, 1800, _switched_on(count), seeds=3)
    yield Trial("WLASL100", "as published, growing", None, _switched_on(0))
    for task in CLOUD_TASKS:
        yield from (Trial(name, "tiny", 1200, {"size": "tiny"}, seeds=3) for name in (task, f"{task}, rescanned"))
    for task in ("SHREC-14 pictures", "SHREC-14 clouds"):
        yield from (Trial(task, size, settings={"size": size}) for size in ("tiny", "small"))


def main():
    print("| Task | Trial | Updates | Seeds | Validation accuracy (%) |\n|---|---|---|---|---|")
    for trial in trials():
        accuracy = fmean(run["accuracy"] for run in trial.runs())
        print(f"| {trial.task} | {trial.name} | {trial.updates or ''} | {trial.seeds} | {accuracy:.1f} |", flush=True)


if __name__ == "__main__":
    main()
