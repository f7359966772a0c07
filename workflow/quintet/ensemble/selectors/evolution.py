"""A soft vote's weights by evolutionary search, as Purucker and others (2023) proposed.

Both searches score as many votes as `greedy` does, and give whole shares of its `greedy_rounds`.
"""

import warnings
from collections.abc import Callable

import numpy as np

from quintet.ensemble.evidence import Evidence
from quintet.ensemble.selectors.choice import Selection, SelectorOptions

_STEP = 0.2  # the first of CMA-ES
_CELLS, _BATCH = (7, 7), 40  # of the archive, and of a generation


def _scorer(evidence: Evidence) -> Callable[[np.ndarray], float]:
    given = np.array([evidence.probabilities(i) for i in range(len(evidence.labels))], float)
    return lambda counts: evidence.merit(
        evidence.decided(np.tensordot(counts / counts.sum(), given, 1))
    )


def whole_shares(scores: np.ndarray, total: int) -> np.ndarray:
    """The softmax, without what would round to no share, and rounded so that the sum is `total`."""
    wanted = np.exp(scores - scores.max())
    wanted *= (wanted > 0.5 * wanted.sum() / total) | (wanted == 1)
    wanted *= total / wanted.sum()
    counts = np.floor(wanted)
    counts[np.argsort(counts - wanted, kind="stable")[: total - int(counts.sum())]] += 1
    return np.asarray(counts)


def cma_es(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    """Their CMA-ES-ExplicitGES. It starts from the best learner, which stays unless beaten."""
    with warnings.catch_warnings(action="ignore"):  # of what it would need for plotting
        import cma

    merit, learners = _scorer(evidence), len(evidence.labels)
    best = max(np.eye(learners), key=merit)
    most, draw = merit(best), np.random.default_rng(options.seed)
    settings = {"verbose": -9, "seed": np.nan, "randn": lambda *shape: draw.standard_normal(shape)}
    search = cma.CMAEvolutionStrategy(best, _STEP, settings)
    for _ in range((options.greedy_rounds - 1) * learners // search.popsize):
        tried = search.ask()
        votes = [whole_shares(one, options.greedy_rounds) for one in tried]
        merits = list(map(merit, votes))
        search.tell(tried, [-value for value in merits])
        if max(merits) > most + 1e-12:
            best, most = votes[int(np.argmax(merits))], max(merits)
    return [Selection.weighted(best, most)]


def _child(parents: np.ndarray, most: int, draw: np.random.Generator) -> np.ndarray:
    """By two-point crossover half of the time. Otherwise, and else by lot, it gains one share."""
    child, crossed = parents[0].copy(), draw.random() < 0.5
    if crossed:
        between = slice(*np.sort(draw.integers(len(child) + 1, size=2)))
        child[between] = parents[1][between]
    if not crossed or not child.any() or draw.random() < 0.5:
        child[draw.integers(len(child))] += child.sum() < most
    return np.asarray(child)


def qdo(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    """Their QDO-ES, which keeps the best vote of each kind, and breeds from those.

    A vote's kind is its members' mean correlation of losses, and their number. The number stands
    in for the paper's similarity of settings, which stored predictions do not have.
    """
    from ribs.archives import SlidingBoundariesArchive

    merit, learners, draw = (
        _scorer(evidence),
        len(evidence.labels),
        np.random.default_rng(options.seed),
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        alike = np.nan_to_num(np.corrcoef(evidence.probabilities_of_truth()))
    archive = SlidingBoundariesArchive(
        solution_dim=learners,
        dims=_CELLS,
        ranges=[(-1, 1), (1, learners)],
        seed=int(draw.integers(2**31)),
    )
    merits: dict[tuple[float, ...], float] = {}

    def kind(vote: np.ndarray) -> tuple[float, int]:
        used = np.flatnonzero(vote)
        pairs = alike[np.ix_(used, used)][np.triu_indices(len(used), 1)]
        return pairs.mean() if len(pairs) else 1, len(used)

    def add(votes: list[np.ndarray]) -> None:
        if new := {tuple(vote): merit(vote) for vote in votes if tuple(vote) not in merits}:
            merits.update(new)
            archive.add(list(new), list(new.values()), [kind(np.array(vote)) for vote in new])

    add(list(np.eye(learners)))
    add([np.eye(learners)[draw.permutation(learners)[:2]].sum(axis=0) for _ in range(learners)])
    for _ in range((options.greedy_rounds - 2) * learners // _BATCH):
        elites = archive.data(["solution", "objective"])
        pairs = draw.integers(len(elites["objective"]), size=(_BATCH, 2))
        pairs[draw.random(_BATCH) < 0.5, 0] = elites["objective"].argmax()
        add([_child(elites["solution"][pair], options.greedy_rounds, draw) for pair in pairs])
    best = max(merits, key=lambda vote: (round(merits[vote], 12), -np.count_nonzero(vote)))
    return [Selection.weighted(np.array(best), merits[best])]
