"""Redraws the gallery in transforms.md from synthetic gestures: `python docs/gallery.py`."""

import inspect
import io
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import skelaug as sa
from skelaug.figures.captions import class_name
from skelaug.figures.film import FAINT_INK, STAGE, film_of, joint_colours, window_of
from skelaug.figures.sheet import add_axes, add_text, blank_figure, draw_film, house_style
from skelaug.transforms.policy import pipeline_of

DOCS = Path(__file__).parent
SIDE, GAP, COLUMNS, FINGERTIP = 190, 4, 3, 9
SWIPE, SWIPE_V, SHAKE, SWIPE_UP, PINCH = 6, 12, 13, 8, 3

# Each step as its caption shows it, strong enough to see, with a gesture that suits it. A transform that is
# not listed is drawn with its defaults.
STEPS = {
    "Rotate": ("30", PINCH),
    "Zoom": ("(0.6, 1.4)", PINCH),
    "Stretch": ('(0.5, 1.5), "x"', PINCH),
    "Shear": ("0.5", PINCH),
    "Translate": ("1", PINCH),
    "Mirror": ("", SWIPE),
    "Crop": ("(0.6, 0.7)", PINCH),
    "Drift": ("20, shift=1.5", SWIPE),
    "Center": ("", PINCH),
    "Normalize": ("0.1", PINCH),
    "BrightnessContrast": ("(0.4, 0.6)", PINCH),
    "TemporalCrop": ("(0.5, 0.7)", SHAKE),
    "TimeWarp": ("Choice(0.1, 3)", SHAKE),
    "FrameDrop": ("0.5", SHAKE),
    "Reverse": ("[(6, 7)]", SWIPE),
    "Resample": ("16", SHAKE),
    "Speed": ("(1.8, 2)", SHAKE),
    "BoneScale": ("(0.6, 1.4)", PINCH),
    "JointRotate": ("25", PINCH),
    "Retarget": ("[long_fingers]", PINCH),
    "Splice": ("1, donors=data", PINCH),
    "Blend": ("(1, 1), donors=data", SWIPE_V),
    "Amplitude": ("(0.4, 0.6)", SWIPE_V),
    "Reorient": ("60", SWIPE_V),
    "Jitter": ("0.08", PINCH),
    "JointDropout": ("0.3, span=1", PINCH),
    "PartDropout": ('1, only="index"', PINCH),
    "SwapSides": ("1", PINCH),
    "PointDropout": ("0.6", PINCH),
    "Occlude": ("0.25", PINCH),
    "Elastic": ("0.15, (2, 3)", PINCH),
    "SamplePoints": ("48", PINCH),
    "MixUp": ("20", SWIPE),
    "CutMix": ("20", SWIPE),
    "Lambda": ("lambda x: x.round(2)", PINCH),
}


def transforms():
    """Every public transform, in the order of STEPS."""
    kinds = (getattr(sa, name) for name in sa.__all__)
    found = [kind for kind in kinds if inspect.isclass(kind) and issubclass(kind, sa.Transform)]
    order = [*STEPS, *(kind.__name__ for kind in found)]
    return sorted(
        (kind for kind in found if not vars(kind).get("_is_base")), key=lambda kind: order.index(kind.__name__)
    )


def call_of(kind):
    return f"{kind.__name__}({STEPS.get(kind.__name__, [''])[0]})"


def before_and_after(kind, gestures):
    _, label = STEPS.get(kind.__name__, ("", PINCH))
    before, partner = gestures[label], gestures[SWIPE_UP]
    lengths, layout = np.array(sa.Retarget([before.skeleton]).donors[0]), before.skeleton.layout
    in_palm = layout.parents[[child for _, child in layout.bones]] < 2
    given = {"long_fingers": lengths / (1 + in_palm), "data": sa.synthetic.gestures(subjects=3, clouds=False)}
    step = eval(call_of(kind), {name: getattr(sa, name) for name in sa.__all__}, given)
    if pipeline_of(step).reads_cloud:
        before, partner = (replace(each, skeleton=None) for each in (before, partner))
    if kind in (sa.Lambda, sa.SwapSides):  # One takes no cloud, and the other needs two hands.
        right = before.skeleton.points[:, [0, *range(2, 22)]]
        left = right * (-1, 1, 1) + (2 * right[..., 0].min() - 0.02, 0, 0)
        before = partner = sa.Sample(skeleton=sa.Skeleton(np.concatenate([left, right], 1), "mediapipe42", unit="m"))
    draws = [step.batch([before, partner], seed=seed)[0] for seed in range(10)]
    if pipeline_of(step).reads_cloud:
        return before, draws[0]
    poses = [sa.Resample(32)(sa.fill(each.skeleton)).points[..., :2] for each in (before, *draws)]
    return before, draws[np.argsort([np.abs(pose - poses[0]).mean() for pose in poses[1:]])[-2]]  # A clear one.


def draw_scenes(pair, samples, canvas=False):
    films = [film_of(sample, canvas) for sample in samples]
    for axes, film in zip(pair, films, strict=True):
        draw_film(axes, film, window_of(films), 0.5)


def draw_with_origin(pair, samples):
    """These steps take the anchor along, so both clips get one that stays at the origin."""
    fixed = sa.Anchor((0, 0, 0), 1, 1, 1)
    clips = [sa.Skeleton(sample.skeleton.points, "shrec22", anchor=fixed) for sample in samples]
    draw_scenes(pair, [sa.Sample(skeleton=clip) for clip in clips])
    for axes in pair:
        axes.plot(0, 0, "+", color="white", markersize=12)
        axes.text(0.04, 0.04, "+ is the origin", transform=axes.transAxes, color=FAINT_INK, size=7)


def draw_curves(pair, samples):
    colour = joint_colours(samples[0].skeleton.track)[FINGERTIP]
    paths = [sample.skeleton.points[:, FINGERTIP, 0] for sample in samples]
    margin = 0.3 * np.ptp(paths[0])
    for axes, path in zip(pair, paths, strict=True):
        axes.plot(path, ".-", color=colour, linewidth=0.6, markersize=4)
        axes.set(xlim=(-3, len(paths[0]) + 2), ylim=(paths[0].min() - margin, paths[0].max() + margin))
        axes.text(0.04, 0.04, "a fingertip's x, frame by frame", transform=axes.transAxes, color=FAINT_INK, size=7)


def draw_views(pair, samples):
    for axes, sample in zip(pair, samples, strict=True):
        axes.imshow(sa.render(sample, "front-away", SIDE, line_width=4)[0])


def picture_of(kind, gestures):
    samples = before_and_after(kind, gestures)
    framed = dict.fromkeys((sa.Crop, sa.Translate, sa.Zoom), partial(draw_scenes, canvas=True))
    special = framed | {sa.TimeMap: draw_curves, sa.Center: draw_with_origin, sa.BrightnessContrast: draw_views}
    draw = next((draw for family, draw in special.items() if issubclass(kind, family)), draw_scenes)
    with house_style(), io.BytesIO() as file:
        figure = blank_figure(2 * SIDE + GAP, SIDE + 20)
        figure.set_facecolor(STAGE)
        draw([add_axes(figure, left, 20, SIDE, SIDE) for left in (0, SIDE + GAP)], samples)
        for left, word, sample in zip((0, SIDE + GAP), ("before", "after"), samples, strict=True):
            relabelled = class_name(samples[0]) != class_name(samples[1])
            add_text(figure, left + 6, 3, class_name(sample).replace("% Swipe", "%") if relabelled else word, size=8.5)
        figure.savefig(file, format="png")
        return file.getvalue()


def save_small(png, path, colours):
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.quantize(colours, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(path, optimize=True)


def gallery_table():
    cells = [f"![{kind.__name__}](gallery/{kind.__name__}.png)<br>`{call_of(kind)}`" for kind in transforms()]
    cells += [""] * (-len(cells) % COLUMNS)
    rows = [[""] * COLUMNS, ["---"] * COLUMNS, *(cells[n : n + COLUMNS] for n in range(0, len(cells), COLUMNS))]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main():
    gestures, page = sa.synthetic.gestures(subjects=1), DOCS / "transforms.md"
    (DOCS / "gallery").mkdir(exist_ok=True)
    for old in (DOCS / "gallery").glob("*.png"):
        old.unlink()
    for kind in transforms():
        save_small(picture_of(kind, gestures), DOCS / f"gallery/{kind.__name__}.png", 128)
    table = f"<!-- gallery.py -->\n{gallery_table()}\n<!-- end -->"
    page.write_text(re.sub("(?s)<!-- gallery.py -->.*<!-- end -->", table, page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
