"""Search for a soft vote's weights by evolution, as Purucker and others (2023) proposed.

Both searches score as many votes as `greedy` does, and give whole shares of its `greedy_rounds`.
"""

import warnings
from collections.abc import Callable

import numpy as np

from quintet.ensemble.evidence import Evidence
from quintet.ensemble.selectors.choice import Selection, SelectorOptions

# These equal the settings in the authors' library, phem.
_INITIAL_SIGMA = 0.2  # CMA-ES's first step size
_ARCHIVE_CELLS, _GENERATION_SIZE = (7, 7), 40


def _vote_scorer(evidence: Evidence) -> Callable[[np.ndarray], float]:
    outputs = np.array([evidence.probabilities(i) for i in range(len(evidence.labels))], float)
    return lambda counts: evidence.merit(
        evidence.decided(np.tensordot(counts / counts.sum(), outputs, 1))
    )


def whole_shares(scores: np.ndarray, total: int) -> np.ndarray:
    """Round the softmax of `scores` to integers that sum to `total`, dropping negligible ones."""
    shares = np.exp(scores - scores.max())
    shares *= (shares > 0.5 * shares.sum() / total) | (shares == 1)
    shares *= total / shares.sum()
    counts = np.floor(shares)
    counts[np.argsort(counts - shares, kind="stable")[: total - int(counts.sum())]] += 1
    return np.asarray(counts)


def cma_es(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    """Run the paper's CMA-ES-ExplicitGES from the best learner, which stays unless beaten."""
    with warnings.catch_warnings(action="ignore"):  # it warns of missing plotting libraries
        import cma

    merit, learners = _vote_scorer(evidence), len(evidence.labels)
    best = max(np.eye(learners), key=merit)
    best_merit, rng = merit(best), np.random.default_rng(options.seed)
    settings = {"verbose": -9, "seed": np.nan, "randn": lambda *shape: rng.standard_normal(shape)}
    search = cma.CMAEvolutionStrategy(best, _INITIAL_SIGMA, settings)
    for _ in range((options.greedy_rounds - 1) * learners // search.popsize):
        solutions = search.ask()
        votes = [whole_shares(solution, options.greedy_rounds) for solution in solutions]
        merits = list(map(merit, votes))
        search.tell(solutions, [-value for value in merits])
        if max(merits) > best_merit + 1e-12:
            best, best_merit = votes[int(np.argmax(merits))], max(merits)
    return [Selection.weighted(best, best_merit)]


def _breed(parents: np.ndarray, max_shares: int, rng: np.random.Generator) -> np.ndarray:
    """Breed a vote by two-point crossover half of the time.

    The child gains one share if it was not crossed or is empty, and otherwise by chance.
    """
    child, crossed = parents[0].copy(), rng.random() < 0.5
    if crossed:
        between = slice(*np.sort(rng.integers(len(child) + 1, size=2)))
        child[between] = parents[1][between]
    if not crossed or not child.any() or rng.random() < 0.5:
        child[rng.integers(len(child))] += child.sum() < max_shares
    return np.asarray(child)


def qdo(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    """Run the paper's QDO-ES, which keeps the best vote of each niche and breeds from those.

    A vote's niche is its members' mean correlation of losses, and their number. The number stands
    in for the paper's similarity of settings, which stored predictions do not have.
    """
    from ribs.archives import SlidingBoundariesArchive

    merit, learners = _vote_scorer(evidence), len(evidence.labels)
    rng = np.random.default_rng(options.seed)
    with np.errstate(invalid="ignore", divide="ignore"):
        correlations = np.nan_to_num(np.corrcoef(evidence.probabilities_of_truth()))
    archive = SlidingBoundariesArchive(
        solution_dim=learners,
        dims=_ARCHIVE_CELLS,
        ranges=[(-1, 1), (1, learners)],
        seed=int(rng.integers(2**31)),
    )
    merits: dict[tuple[float, ...], float] = {}

    def niche(vote: np.ndarray) -> tuple[float, int]:
        used = np.flatnonzero(vote)
        pairs = correlations[np.ix_(used, used)][np.triu_indices(len(used), 1)]
        return pairs.mean() if len(pairs) else 1, len(used)

    def add(votes: list[np.ndarray]) -> None:
        if new := {tuple(vote): merit(vote) for vote in votes if tuple(vote) not in merits}:
            merits.update(new)
            archive.add(list(new), list(new.values()), [niche(np.array(vote)) for vote in new])

    add(list(np.eye(learners)))
    add([np.eye(learners)[rng.permutation(learners)[:2]].sum(axis=0) for _ in range(learners)])
    for _ in range((options.greedy_rounds - 2) * learners // _GENERATION_SIZE):
        elites = archive.data(["solution", "objective"])
        pairs = rng.integers(len(elites["objective"]), size=(_GENERATION_SIZE, 2))
        pairs[rng.random(_GENERATION_SIZE) < 0.5, 0] = elites["objective"].argmax()
        add([_breed(elites["solution"][pair], options.greedy_rounds, rng) for pair in pairs])
    best = max(merits, key=lambda vote: (round(merits[vote], 12), -np.count_nonzero(vote)))
    return [Selection.weighted(np.array(best), merits[best])]
