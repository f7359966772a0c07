"""The headline figures of the README."""

from scipy.stats import gmean

from .markup import bullets
from .stored import AUTOGLUON, arena_standings, peer, read, under_vote


def headlines() -> str:
    corpus = under_vote("corpus")
    accurate, diverse = corpus.loc["accuracy"], corpus.loc["cod"]
    comparison = read("holdout_comparison", "against", "selector", "combiner")
    frugal = comparison.loc["accuracy/vote", "frugal", "vote"]
    bench = read("bench_methods", "method")
    single = bench.loc["best_on_validation"]
    ours, autogluon = arena_standings().loc["Quintet"], arena_standings().loc[AUTOGLUON]
    return bullets(
        "[The most diverse ensembles](docs/results.md#the-selection-paper) are "
        f"{accurate['seconds'] / diverse['seconds']:.1f} times cheaper than those of the most "
        f"accurate learners, but {accurate['accuracy'] - diverse['accuracy']:.1f} points less "
        "accurate.",
        "[Choosing by cost](docs/results.md#peak-and-frugal) is a better trade. It is "
        f"{frugal['speed_up']:.1f} times cheaper and loses {-100 * frugal['gain']:.1f} points.",
        "[With strong learners](docs/results.md#every-method-with-strong-learners), the best of "
        f"{len(bench)} methods gains only {100 * (bench['score'].max() - single['score']):.1f} "
        "points over one well-chosen learner.",
        "[On twelve TabArena tables](docs/performance.md#tabarena), `quintet fit` has a mean rank "
        f"of {ours['rank']:.1f} after about {ours['seconds']:.0f} s on one core. AutoGluon with a "
        f"budget of four hours has {autogluon['rank']:.1f}. Quintet was developed on those tables.",
        "A fitted model [answers one row](docs/performance.md#serving) in about "
        f"{gmean(peer('quintet')['dict_row_ms']):.1f} ms.",
    )
