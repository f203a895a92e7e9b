"""Arrays for HDF5 files of other programs, and the policy that augments them."""

import numpy as np

import skelaug as sa

RNG, POLICY = np.random.default_rng(0), sa.preset("augmentgest")
CLOUDS = RNG.normal(size=(10, 64, 3)).astype("f4")
HANDS = RNG.normal(size=(10, 6, 21, 3)).astype("f4")


def variant(clip, copy, name, policy=POLICY):
    return policy(clip, seed=(0, copy, sa.id_key(name)))
