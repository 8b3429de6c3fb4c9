"""The guard's remembered look-ups."""

import os
import random

from utils.danger.path_cache import PathCache


def test_remembered_real_paths_are_the_real_ones(box):
    box.write("a/b/file")
    (box.project / "link").symlink_to("a/b")
    (box.project / "a/dangling").symlink_to("../absent")
    rng, names = random.Random(2), ["a", "b", "file", "link", "..", ".", "", "absent", "dangling"]
    paths = [f"{box.project}/" + "/".join(rng.choices(names, k=3)) for _ in range(1000)]
    assert list(map(PathCache().real, paths)) == list(map(os.path.realpath, paths))
