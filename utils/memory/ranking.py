"""Which memories answer a query, and whether any is relevant enough to offer unasked.

A shared word is evidence in proportion to its rarity. The more memories there are, and the more words
a prompt has, the more of them meet by chance, so the evidence needed grows with both.
"""

from math import log

from utils.memory.record import Memory
from utils.memory.terms import word_class

# The share of memories expected to hold such a word, until the store is large enough to know better.
WORD_PRIORS = {"workaday": 0.25, "ordinary": 0.04, "name": 0.002}
PRIOR_STRENGTH = 200  # memories
EVIDENCE_MARGIN = 3.0
FUSION_CONSTANT = 60


class MemoryQuery:
    def __init__(
        self,
        terms: list[str],
        projects: list[str],
        limit: int,
        strict: bool,
        model: str = "",
        vector: list[float] | None = None,
        min_similarity: float = 1.0,
    ) -> None:
        self.terms = terms
        self.projects = projects
        self.limit = limit
        self.strict = strict  # only what is relevant, rather than whatever matches
        self.model = model
        self.vector = vector
        self.min_similarity = min_similarity


def rank_by_keywords(query: MemoryQuery, total: int, postings: dict[str, list[tuple[str, int]]]) -> list[str]:
    """Ids, best first. `postings` gives each term's memories, as their id and number of terms."""
    evidence: dict[str, float] = {}
    for term, holders in postings.items():
        prior = WORD_PRIORS[word_class(term)]
        weight = -log(max(prior, (len(holders) + PRIOR_STRENGTH * prior) / (total + PRIOR_STRENGTH)))
        for id, _ in holders:
            evidence[id] = evidence.get(id, 0.0) + weight
    needed = log(max(total, 1)) + EVIDENCE_MARGIN if query.strict else 0.0
    return sorted((id for id in evidence if evidence[id] >= needed), key=lambda id: (-evidence[id], id))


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
        nearest = self.nearest(query) if query.vector else []
        by_meaning = [id for id, similarity in nearest if similarity >= query.min_similarity]
        ids = fuse_rankings(by_words, by_meaning)[: query.limit]
        return sorted(self.fetch(ids), key=lambda memory: ids.index(memory.id))
