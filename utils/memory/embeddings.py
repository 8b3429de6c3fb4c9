"""Vectors for memories and queries, from the advisor."""

from utils.advisor_call import embed
from utils.jsontypes import JsonObject

# One model puts unrelated texts at a similarity of 0.05 and another at 0.75. These measure which.
UNRELATED_TEXTS = (
    "Water the tomato plants twice a week in July.",
    "The museum closes early on public holidays.",
    "Violin strings lose their pitch in damp rooms.",
    "The ferry to the island takes forty minutes.",
)


def unit_vectors(texts: list[str], model: str, timeout: float) -> list[list[float]]:
    from math import hypot

    vectors = embed(texts, model=model, timeout=timeout)[1]
    lengths = [hypot(*vector) or 1.0 for vector in vectors]
    return [[x / length for x in vector] for vector, length in zip(vectors, lengths, strict=True)]


def query_meaning(text: str, model: str, closeness: float, timeout: float) -> JsonObject:
    """The `meaning` of a `MemoryQuery`."""
    vector, *others = unit_vectors([text, *UNRELATED_TEXTS], model, timeout)
    baseline = sum(a * b for other in others for a, b in zip(vector, other, strict=True)) / len(others)
    return {"model": model, "vector": vector, "baseline": max(baseline, 0.0), "closeness": closeness}
