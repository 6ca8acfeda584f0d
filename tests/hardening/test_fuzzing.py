"""The fuzz targets, on their seeds and on a fixed sample of changes to them."""

import random

import pytest

from tests.hardening.fuzzing import TARGETS, reshaped

_CHANGES = {"transcript": 200, "turn": 10, "path": 0}


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_holds(tmp_path, name):
    dice, target = random.Random(0), TARGETS[name]
    with target.checker(tmp_path) as check:
        for seed in target.seeds():
            check(seed)
            check(seed[: len(seed) // 2] + b"\xff\0")
            for _ in range(_CHANGES[name]):
                check(reshaped(seed, dice))
