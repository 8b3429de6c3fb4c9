"""Which memories answer a query, and whether any is relevant enough to offer unasked.

A shared word is evidence in proportion to its rarity. The more memories there are, and the more words
a prompt has, the more of them meet by chance, so the evidence needed grows with both.
"""

from math import log

from utils.jsontypes import JsonObject
from utils.memory.record import Memory
from utils.memory.terms import word_class

# The share of memories expected to hold such a word, until the store is large enough to know better.
WORD_PRIORS = {"workaday": 0.4, "ordinary": 0.08, "name": 0.002}
PRIOR_STRENGTH = 200  # memories
SHORT_TEXT_TERMS = 5
# Evidence is in natural logarithms of odds.
EVIDENCE_FLOOR = 7.0
EVIDENCE_OVER_CHANCE = 3.0
WHOLE_QUERY_BONUS = 4.0
SHARE_OF_BEST = 0.6  # beside a strong match, a weak one is noise
CLOSENESS_OVER_CHANCE = 0.02  # for each e-fold of memories
FUSION_CONSTANT = 60


class MemoryQuery:
    """`strict` asks for what is relevant, rather than whatever matches. `also` are ids wanted regardless.

    `meaning` is the query's embedding: its `model`, unit `vector`, the cosine similarity that unrelated
    text has to it (`baseline`), and the `closeness` wanted, on a scale from there to identical.
    """

    def __init__(
        self,
        terms: list[str],
        projects: list[str],
        limit: int,
        strict: bool,
        also: list[str],
        meaning: JsonObject,
    ) -> None:
        self.terms = terms
        self.projects = projects
        self.limit = limit
        self.strict = strict
        self.also = also
        self.meaning = meaning


def _term_rarity(term: str, holders: int, total: int) -> float:
    kind = word_class(term)
    prior = WORD_PRIORS[kind]
    share = (holders + PRIOR_STRENGTH * prior) / (total + PRIOR_STRENGTH)
    # A store that seldom says "file" does not make it rare in prompts.
    return -log(share if kind == "name" else max(share, prior))


def _length_discount(terms: float) -> float:
    """How much likelier a text of this length is to hold any one word than a short text is."""
    return log(max(1.0, terms / SHORT_TEXT_TERMS))


def rank_by_keywords(query: MemoryQuery, total: int, postings: dict[str, list[tuple[str, int]]]) -> list[str]:
    """Ids, best first. `postings` gives each term's memories, as their id and number of terms."""
    rarities = {term: _term_rarity(term, len(postings.get(term, ())), total) for term in query.terms}
    # A memory that covers the whole of a query earns the whole bonus, unless the query says next to nothing.
    boost = 1 + WHOLE_QUERY_BONUS / max(sum(rarities.values()), EVIDENCE_FLOOR)
    evidence: dict[str, float] = {}
    for term, rarity in rarities.items():
        weight = rarity * boost - _length_discount(len(rarities))
        by_length: dict[int, float] = {}
        for id, length in postings.get(term, ()):
            if length not in by_length:  # a memory is a sentence, about twice a short prompt
                by_length[length] = max(weight - _length_discount(length / 2), rarity / 100)
            evidence[id] = evidence.get(id, 0.0) + by_length[length]
    best = max(evidence.values(), default=0.0)
    needed = max(EVIDENCE_FLOOR, log(total or 1) + EVIDENCE_OVER_CHANCE, SHARE_OF_BEST * best)
    ids = [id for id, found in evidence.items() if found >= needed or not query.strict]
    return sorted(ids, key=lambda id: (-evidence[id], id))


def rank_by_meaning(query: MemoryQuery, total: int, nearest: list[tuple[str, float]]) -> list[str]:
    closeness, baseline = query.meaning["closeness"], query.meaning["baseline"]
    if query.strict:
        closeness += CLOSENESS_OVER_CHANCE * log(total or 1)
    return [id for id, similarity in nearest if similarity >= baseline + (1 - baseline) * closeness]


def fuse_rankings(*rankings: list[str]) -> list[str]:
    """Reciprocal rank fusion: what two rankings agree on comes before what one likes."""
    scores: dict[str, float] = {}
    for ranking in rankings:
        for position, id in enumerate(ranking):
            scores[id] = scores.get(id, 0.0) + 1 / (FUSION_CONSTANT + position)
    return sorted(scores, key=lambda id: -scores[id])


class SearchableMemories:
    """What a store provides, so that all of them rank alike."""

    def count(self, projects: list[str]) -> int:
        raise NotImplementedError

    def postings(self, query: MemoryQuery) -> dict[str, list[tuple[str, int]]]:
        raise NotImplementedError

    def nearest(self, query: MemoryQuery) -> list[tuple[str, float]]:
        """The ids closest to the query's vector with their cosine similarity, closest first."""
        raise NotImplementedError

    def fetch(self, ids: list[str]) -> list[Memory]:
        raise NotImplementedError

    def search(self, query: MemoryQuery) -> list[Memory]:
        total = self.count(query.projects)
        by_words = rank_by_keywords(query, total, self.postings(query))[: query.limit]
        by_meaning = rank_by_meaning(query, total, self.nearest(query)) if query.meaning else []
        ids = fuse_rankings(by_words, by_meaning)[: query.limit] + query.also
        return sorted(self.fetch(ids), key=lambda memory: ids.index(memory.id))
