"""Small parts of talking with the person at a terminal: counts, warnings, questions and numbers."""

import argparse
import sys

from utils.text import printable


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def warn(text: str) -> None:
    print(f"hookrack: {printable(text)}", file=sys.stderr)


def confirmed(question: str) -> bool:
    try:
        return input(f"{printable(question)} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def positive_number(word: str) -> int:
    if not word.isdecimal() or not 0 < int(word) <= 10_000:
        raise argparse.ArgumentTypeError("must be a number from 1 to 10000")
    return int(word)
