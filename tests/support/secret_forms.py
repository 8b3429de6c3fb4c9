"""The forms in tests/cases/secrets/: `§` stands for the value, and `{N}` in it for N random characters."""

import json
import re
import string

from tests.support.fake_secrets import ALNUM, BASE64, HEX, UPPER, noise
from tests.support.parts import ROOT
from utils.backup.json_lines import redact_json_lines
from utils.redact import redact

ALPHABETS = {"alnum": ALNUM, "base64": BASE64, "hex": HEX, "upper": UPPER, "lower": string.ascii_lowercase}


def secret_forms(name):
    lines = (ROOT / "tests" / "cases" / "secrets" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def leaks(form, rng, alphabet=None):
    """Whether 8 characters of a fresh value survive, in plain text or in a transcript."""
    alphabet = alphabet or ALPHABETS[form["alphabet"]]
    value = re.sub(r"\{(\d+)\}", lambda size: noise(rng, int(size[1]), alphabet), form["value"])
    text = form["text"].replace("§", value)
    line = json.dumps({"type": "user", "content": text}, ensure_ascii=False, separators=(",", ":"))
    results = redact(text), json.loads(redact_json_lines(line.encode()))["content"]
    return any(value[at : at + 8] in result for at in range(len(value) - 7) for result in results)
