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
        "[Choosing members for diversity](docs/results.md#the-selection-paper) is "
        f"{accurate['seconds'] / diverse['seconds']:.1f} times cheaper than choosing them for "
        f"accuracy, but {accurate['accuracy'] - diverse['accuracy']:.1f} percentage "
        f"points less accurate, on {read('corpus_ensembles')['dataset'].nunique()} data sets.",
        "[Choosing by cost](docs/results.md#peak-and-frugal) is a better trade. On "
        f"{frugal['datasets']:.0f} held-out data sets, it is {frugal['speed_up']:.1f} times "
        f"cheaper and loses {-100 * frugal['gain']:.1f} points.",
        "[With strong learners](docs/results.md#every-method-with-strong-learners), the best of "
        f"{len(bench)} methods gains only {100 * (bench['score'].max() - single['score']):.1f} "
        "points over one well-chosen learner.",
        "[On twelve TabArena tables](docs/performance.md#tabarena), `quintet fit` takes about "
        f"{ours['seconds']:.0f} s on one core. Among some 70 methods, its mean rank is "
        f"{ours['rank']:.1f} (lower is better). AutoGluon, given four hours, ranks "
        f"{autogluon['rank']:.1f}. Quintet was developed on those tables.",
        "A fitted model [answers one row](docs/performance.md#serving) in about "
        f"{gmean(peer('quintet')['dict_row_ms']):.1f} ms.",
    )
