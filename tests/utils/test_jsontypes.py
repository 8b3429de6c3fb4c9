"""`parse_json` must be `json.loads` in all but its cost."""

import json
import random
import sys

import pytest

from tests.support.parts import ROOT
from utils.jsontypes import parse_json

WHOLE = r'{"a": [1, -0, 2.5e3, NaN, -Infinity, true, null], "é": "\n\u00e9\ud83d\ude00\ud800", "a": {}}'


def outcome(parse, text):
    try:
        return repr(parse(text))
    except (ValueError, RecursionError) as error:
        return type(error), str(error)


def test_values_and_errors_are_those_of_json_loads():
    chance = random.Random(1)
    texts = [WHOLE, "", "[1, NaN, 1.0]", "9" * 5000, "[" * 100_000]
    for extra in (" ", "\r\n", "\t", "\0", "\f", "\xa0", "\ufeff", "1", '"', "\\", ",", "}"):
        texts += [WHOLE[:at] + extra + WHOLE[at + chance.randrange(2) :] for at in range(len(WHOLE) + 1)]
    for text in texts:
        assert outcome(parse_json, text) == outcome(json.loads, text), text[:200]


@pytest.mark.parametrize("text", ['{"a" 1}', '"cut', "", "{} {}"])
def test_an_error_is_worded_though_json_was_not_loaded(box, text):
    source = f"from utils.jsontypes import parse_json; parse_json({text!r})"
    done = box.run(sys.executable, "-S", "-c", source, cwd=ROOT)
    assert done.stderr.splitlines()[-1] == f"json.decoder.JSONDecodeError: {outcome(json.loads, text)[1]}"
