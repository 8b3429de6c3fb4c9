from pathlib import Path

import pytest

from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("found").iterdir()), ids=lambda path: path.name[:24]
)
def test_what_the_fuzzer_once_found(path):
    TARGETS[path.name.partition("-")[0]](path.read_bytes())
