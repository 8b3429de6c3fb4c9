"""Which memories answer a query, and whether any is relevant enough to offer unasked.

A shared word is evidence in proportion to its rarity. The more memories there are, and the more words
a prompt has, the more of them meet by chance, so the evidence needed grows with both.
"""

from math import log

from utils.jsontypes import JsonObject
from utils.memory.record import Memory
from utils.memory.terms import TRIGGER_MARK, word_class

# The share of memories expected to hold such a word, until the store is large enough to know better.
WORD_PRIORS = {"generic": 0.4, "topic": 0.1, "ordinary": 0.08, "name": 0.002}
PRIOR_STRENGTH = 200  # memories
SHORT_TEXT_TERMS = 5
LONG_QUERY_TERMS = 20
# Evidence is in natural logarithms of odds.
EVIDENCE_FLOOR = 7.0
EVIDENCE_OVER_CHANCE = 3.0
WHOLE_QUERY_BONUS = 4.0
TRIGGER_BONUS = 2.0  # in a prompt of a few words, one trigger is enough
TRIGGER_BONUS_TERMS = 4
SMALL_STORE = 40  # memories
SHARE_OF_BEST = 0.6  # beside a strong match, a weak one is noise
CLOSENESS_OVER_CHANCE = 0.035  # for each e-fold of memories
FUSION_CONSTANT = 60

# For each term, the memories that hold it: their ids, and how many terms each has.
Postings = dict[str, dict[str, int]]


class MemoryQuery:
    """`strict` asks for what is relevant, rather than whatever matches. `also` are ids wanted regardless.

    `meaning` is the query's embedding: its `model`, unit `vector`, the cosine similarity that unrelated
    text has to it (`baseline`), and the `closeness` wanted, on a scale from there to identical.
    """

    def __init__(
        self,
        passages: list[list[str]],
        projects: list[str],
        limit: int,
        strict: bool,
        also: list[str],
        meaning: JsonObject,
    ) -> None:
        self.passages = passages
        self.projects = projects
        self.limit = limit
        self.strict = strict
        self.also = also
        self.meaning = meaning

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(term for passage in self.passages for term in passage))

    @property
    def sought(self) -> list[str]:
        """The terms to look up. In a long query the commonest words cost the most, and decide nothing."""
        terms = self.terms
        if len(terms) > LONG_QUERY_TERMS:
            return [term for term in terms if word_class(term) != "generic"]
        return terms + [TRIGGER_MARK + term for term in terms]


def _term_rarity(term: str, holders: int, total: int, is_trigger: bool = False) -> float:
    kind = word_class(term)
    prior = WORD_PRIORS[kind]
    if kind == "topic" and not is_trigger:
        kind, prior = "name", WORD_PRIORS["name"]
    elif is_trigger:  # a small store can afford to answer even a common trigger every time
        prior = max(WORD_PRIORS["name"], prior * min(1.0, total / SMALL_STORE) ** 2)
    share = (holders + PRIOR_STRENGTH * prior) / (total + PRIOR_STRENGTH)
    # A store that seldom says "file" does not make it rare in prompts.
    return -log(share if kind == "name" else max(share, prior))


def _length_discount(terms: float) -> float:
    """How much likelier a text of this length is to hold any one word than a short text is."""
    return log(max(1.0, terms / SHORT_TEXT_TERMS))


def _boost(rarities: dict[str, float]) -> float:
    """A memory that covers the whole of a query earns the whole bonus, unless it says next to nothing."""
    return 1 + WHOLE_QUERY_BONUS / max(sum(rarities.values()), EVIDENCE_FLOOR)


def _trigger_bonuses(rarities: dict[str, float], postings: Postings, total: int) -> dict[str, float]:
    """For each term, what it adds where it is a memory's trigger and not just one of its words."""
    brevity = min(1.0, TRIGGER_BONUS_TERMS / max(len(rarities), 1)) ** 2
    boost, bonuses = _boost(rarities), {}
    for term, rarity in rarities.items():
        if not (marked := postings.get(TRIGGER_MARK + term)):
            continue
        kind = word_class(term)
        as_trigger = _term_rarity(term, len(postings.get(term) or marked), total, is_trigger=True)
        if kind == "topic":  # it is indexed as a trigger alone
            bonus = max(as_trigger * boost - _length_discount(len(rarities)), as_trigger / 100)
        else:
            bonus = (as_trigger - rarity) * boost
        is_telling = total < SMALL_STORE or kind in ("ordinary", "name")
        bonuses[term] = bonus + TRIGGER_BONUS * brevity * is_telling
    return bonuses


def _evidence(
    rarities: dict[str, float], postings: Postings, bonuses: dict[str, float], enough: float
) -> dict[str, float]:
    """How strongly these terms point to each memory. Some that cannot reach `enough` are left out."""
    boost = _boost(rarities)
    discount = _length_discount(len(rarities))
    weights = {term: max(rarity * boost - discount, rarity / 100) for term, rarity in rarities.items()}
    within_reach = sum(weights.values())
    evidence: dict[str, float] = {}
    for term in filter(bonuses.get, rarities):
        for id in postings[TRIGGER_MARK + term]:
            evidence[id] = evidence.get(id, 0.0) + bonuses[term]
    for term in sorted(weights, key=lambda term: -weights[term]):
        holders = postings.get(term, {})
        for id in holders if within_reach >= enough else evidence.keys() & holders.keys():
            # A memory is a sentence, about twice a short prompt.
            weight = max(weights[term] - _length_discount(holders[id] / 2), weights[term] / 100)
            evidence[id] = evidence.get(id, 0.0) + weight
        within_reach -= weights[term]
    return evidence


def rank_by_keywords(query: MemoryQuery, total: int, postings: Postings) -> list[str]:
    """Ids, best first. A memory may answer the query as a whole, or one sentence of it."""
    rarities = {term: _term_rarity(term, len(postings.get(term, ())), total) for term in query.terms}
    needed = max(EVIDENCE_FLOOR, log(total or 1) + EVIDENCE_OVER_CHANCE) if query.strict else 0.0
    bonuses = _trigger_bonuses(rarities, postings, total)
    evidence = _evidence(rarities, postings, bonuses, needed)
    if len(query.passages) > 1:
        chances = log(len(query.passages))
        for passage in query.passages:
            own = _evidence({term: rarities[term] for term in passage}, postings, bonuses, needed + chances)
            evidence |= {id: own[id] - chances for id in own if own[id] - chances > evidence.get(id, 0.0)}
    if query.strict:
        needed = max(needed, SHARE_OF_BEST * max(evidence.values(), default=0.0))
    return sorted((id for id in evidence if evidence[id] >= needed), key=lambda id: (-evidence[id], id))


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

    def postings(self, query: MemoryQuery) -> Postings:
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
