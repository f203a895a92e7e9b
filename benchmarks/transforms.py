"""Each transform and preset, through each interface, and at sizes that nothing was tuned to."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
import transform_peers
from inputs import (
    BATCH,
    HAND,
    RNG,
    SEEDS,
    as_layout,
    at_cloud_frames,
    holistic_layout,
    joints,
    points,
    samples,
    with_gaps,
)
from numpy_peers import Bones
from peers import numpy_affine
from policy_peer import numpy_policy
from table import Job, Worst, size_of

import skelaug as sa
from skelaug.transforms.policy import pipeline_of
from skelaug.transforms.presets import PRESETS

AUGMENTGEST = sa.preset("augmentgest")


@dataclass(frozen=True)
class Lean(sa.Affine):
    degrees: sa.Amount = sa.signed(10)

    def matrix(self, drawn, scene):
        return [[1, -np.sin(np.radians(drawn["degrees"])), 0], [0, 1, 0], [0, 0, 1]]


class PureLean(Lean):
    pure = True


def lean(clips):
    matrix = np.eye(3, dtype=clips.dtype)
    matrix[0, 1] = -np.sin(np.radians(RNG.uniform(-10, 10)))
    return numpy_affine(clips, matrix.T[None])


def measuring_anew(call, items):
    """A Skeleton or Cloud keeps its anchor after the first call, while the peers measure theirs every time."""
    tracks = [item.track for item in items if isinstance(item, sa.Skeleton | sa.Cloud)]

    def ours():
        for track in tracks:
            track.anchors = None
        return call()

    return ours if tracks else call


def alone(name, policy, item, peers, *arrays, target=2, **description):
    """`item` is what skelaug takes, and `arrays` are the same numbers for the peers, as batches of one."""
    calls = {peer: partial(function, *arrays) for peer, function in peers.items()}
    ours = measuring_anew(lambda: policy(item, seed=next(SEEDS), **description), [item])
    return Job(name, ours, calls, size_of(arrays), 1, target)


def batched(name, policy, items, peers, *arrays, target=2, **options):
    if pipeline_of(policy).mixes:
        options |= {"labels": np.arange(len(items)) % 14, "classes": 14}
    calls = {peer: partial(function, *arrays) for peer, function in peers.items()}

    def ours():
        return policy.batch(items, next(SEEDS), threads=1, **options)

    return Job(name, measuring_anew(ours, items), calls, size_of(arrays), len(items), target)


def joint_steps(clips, layout):
    """Names, transforms and their peers."""
    donor = sa.Skeleton(clips[-1], layout, columns="xyz")
    for name, peers in transform_peers.on_joints(layout, clips.shape[1]).items():
        yield name, sa.Retarget(donor) if name == "Retarget" else getattr(sa, name)(), peers


def cloud_steps(clouds):
    kept = clouds.shape[2] // 2
    sampling = {"SamplePoints": [kept], "SamplePoints, farthest": [min(kept, 128), "farthest"]}
    for name, peers in transform_peers.on_clouds(kept).items():
        yield name, getattr(sa, name.partition(",")[0])(*sampling.get(name, ())), peers


def as_clouds(arrays):
    return [sa.Cloud(array, unit="m") for array in arrays]


def each_transform():
    clips, arrays, pairs = joints(), points(), samples()
    for name, step, peers in joint_steps(clips, HAND):
        if not pipeline_of(step).mixes:
            yield alone(name, step, clips[0], peers, clips[:1], layout="shrec22")
        batch = list(clips) if name == "Speed" else clips  # Its results differ in length.
        yield batched(f"{name}, batch", step, batch, peers, clips, layout="shrec22")
    clouds = as_clouds(arrays[:16])
    for name, step, peers in cloud_steps(arrays):
        yield alone(f"Cloud: {name}", step, clouds[0], peers, arrays[:1])
        yield batched(f"Cloud: {name}, list", step, clouds, peers, arrays[:16])
    both, peers = (at_cloud_frames(pairs[:8]), arrays[:8]), {"NumPy": Bones(HAND).skinned}
    yield alone("Pair: BoneScale", sa.BoneScale(), pairs[0], peers, *(each[:1] for each in both))
    yield batched("Pair: BoneScale, list", sa.BoneScale(), pairs[:8], peers, *both)


def presets():
    clips = joints()
    for name in (name for name in PRESETS if name != "none"):
        policy = sa.preset(name)
        peers = {"NumPy": numpy_policy(policy, HAND)}
        yield alone(f"`{name}`", policy, clips[0], peers, clips[:1], layout="shrec22")
        yield batched(f"`{name}`, batch", policy, clips, peers, clips, layout="shrec22")
    for name in ("strong", "hand"):
        simplest = {"`augmentgest`": partial(AUGMENTGEST.batch, seed=0, threads=1, layout="shrec22")}
        title = f"`{name}`, batch, within 4× of `augmentgest`"
        yield batched(title, sa.preset(name), clips, simplest, clips, target=0.25, layout="shrec22")


def interfaces():
    clips, pairs, on_joints = joints(), samples(), numpy_policy(AUGMENTGEST, HAND)
    peers, ragged = {"NumPy": on_joints}, [pair.skeleton.points for pair in pairs]
    in_a_loop = {"NumPy": lambda *arrays: [on_joints(array[None]) for array in arrays]}
    parts = [part.points for pair in pairs for part in (pair.skeleton, pair.cloud)]
    skeletons, tensor, plan = [pair.skeleton for pair in pairs], torch.from_numpy(clips), AUGMENTGEST.sample(0)
    via_numpy = {"NumPy": lambda each: torch.from_numpy(on_joints(each.numpy()))}

    yield alone("Bare array", AUGMENTGEST, clips[0], peers, clips[:1])
    yield alone("Tensor on the CPU", AUGMENTGEST, tensor[0], via_numpy, tensor[:1])
    yield alone("Skeleton", AUGMENTGEST, sa.Skeleton(clips[0], HAND), peers, clips[:1])
    yield alone("Cloud", AUGMENTGEST, pairs[0].cloud, in_a_loop, parts[1])
    yield alone("Sample with both, stored anchor", AUGMENTGEST, pairs[0], in_a_loop, *parts[:2])

    def wrapping(wrap):
        return lambda array, seed: AUGMENTGEST(wrap(array), seed=seed).points

    yield alone("Array to Skeleton and back", wrapping(partial(sa.Skeleton, layout=HAND)), clips[0], peers, clips[:1])
    yield alone("Array to Cloud and back", wrapping(partial(sa.Cloud, unit="m")), parts[1], in_a_loop, parts[1])
    yield alone("A saved plan", lambda array, seed: plan(array), clips[0], peers, clips[:1])
    scored = np.concatenate([clips[0], np.ones((60, 22, 1), np.float32)], axis=2)
    with_scores = {"NumPy": lambda each: np.concatenate([on_joints(each[..., :3]), each[..., 3:]], axis=3)}
    yield alone("Array with a score column", AUGMENTGEST, scored, with_scores, scored[None], columns="xyzv")
    for title, step in (("Your own Affine", Lean()), ("Your own Affine, `pure`", PureLean())):
        yield alone(title, step, clips[0], {"NumPy": lean}, clips[:1], target=None)
    yield batched("Batch of arrays", AUGMENTGEST, clips, peers, clips)
    yield batched("Batch of tensors on the CPU", AUGMENTGEST, tensor, via_numpy, tensor)
    yield batched("Ragged list of arrays", AUGMENTGEST, ragged, in_a_loop, *ragged)
    lengths = 60 - np.arange(BATCH) % 30

    def before_padding(padded):
        out = padded.copy()
        for clip, length in zip(out, lengths, strict=True):
            clip[:length] = on_joints(clip[None, :length])[0]
        return out

    yield batched("Padded batch with `lengths`", AUGMENTGEST, clips, {"NumPy": before_padding}, clips, lengths=lengths)
    yield batched("List of Skeletons", AUGMENTGEST, skeletons, in_a_loop, *ragged)
    yield batched("List of Samples, stored anchors", AUGMENTGEST, pairs, in_a_loop, *parts)
    fourfold = {"NumPy": lambda: np.concatenate([clips, *(on_joints(clips) for _ in range(3))])}
    expand = partial(sa.expand, clips, np.arange(BATCH), AUGMENTGEST, 3, 0)
    yield Job("`sa.expand`, 3 copies", expand, fourfold, 4 * clips.nbytes, BATCH)


def sizes():
    usual, holistic, body = joints(count=2), holistic_layout(), sa.layout("jhmdb15")
    cases = {
        "7 frames": (joints(7, 2), HAND),
        "3,000 frames": (joints(3000, 2), HAND),
        "15 joints": (as_layout(usual, body), body),
        "543 joints": (as_layout(usual, holistic), holistic),
        "float64": (usual.astype(np.float64), HAND),
        "Not contiguous": (np.ascontiguousarray(usual.transpose(0, 3, 1, 2)).transpose(0, 2, 3, 1), HAND),
        "Missing joints": (usual, HAND),  # The peers know no gaps, so they get the whole clip.
    }
    for title, (clips, layout) in cases.items():
        clip = with_gaps(clips)[0] if title == "Missing joints" else clips[0]
        job = partial(alone, target=1, layout=layout, **({"columns": "xyz"} if layout.flat else {}))
        for name in ("augmentgest", "hand"):
            peers = {"NumPy": numpy_policy(sa.preset(name), layout)}
            yield job(f"{title}, `{name}`", sa.preset(name), clip, peers, clips[:1])
        steps = [each for each in joint_steps(clips, layout) if not pipeline_of(each[1]).mixes]
        yield Worst(title, [job(name, step, clip, peers, clips[:1]) for name, step, peers in steps])
    for title, arrays in (("32 frames of 64 points", points(64, 1)), ("100,000 points", points(100_000, 1, 1))):
        job, (cloud,) = partial(alone, target=1), as_clouds(arrays)
        yield job(f"{title}, `augmentgest`", AUGMENTGEST, cloud, {"NumPy": numpy_policy(AUGMENTGEST)}, arrays)
        yield Worst(title, [job(name, step, cloud, peers, arrays) for name, step, peers in cloud_steps(arrays)])
