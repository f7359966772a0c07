"""Compute the checkerboard study's tables, for sections 6.1 to 6.4 of the coverage paper."""

import numpy as np
import pandas as pd
from scipy import stats

from quintet.ensemble.measures.registry import MEASURES
from quintet.ensemble.measures.tally import ROW_SETS
from quintet.study.coverage.checkerboard import measure_column
from quintet.study.selection.ranks import aligned_friedman, aligned_pairs

LITERATURE = ["q", "rho", "dm", "df", "r", "entropy", "kw", "kappa", "difficulty", "gd", "cfd"]
PROPOSED = ["cop", "sim_best", "sim_prom"]
REDUCIBLE = [measure_column(name, rows) for name in LITERATURE for rows in ROW_SETS]
VARIABLES = [*REDUCIBLE, *PROPOSED, "accuracy"]
# The paper analyses components in these ranges of size, and finds the row sets alike from 71 on.
SIZE_RANGES = {"T ≤ 13": (0, 13), "13 < T ≤ 101": (14, 101), "T > 101": (102, np.inf)}
CONVERGED_PAST = 71


def orient_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """Orient each measure so that higher is more diverse. The similarities stay as they are."""
    result = scores.select_dtypes("number").copy()
    for name, measure in MEASURES.items():
        for key in (measure_column(name, rows) for rows in ROW_SETS if measure.prefer < 0):
            result[key] = 1 - scores[key] if measure.range[0] == 0 else -scores[key]
    return result


def variables_for_sizes(scores: pd.DataFrame, low: float, high: float) -> pd.DataFrame:
    """Select the analysed variables for a range of sizes, less any that do not vary there."""
    rows = scores.loc[scores["size"].between(low, high), VARIABLES]
    return rows.loc[:, rows.std() > 1e-12]


def correlations(scores: pd.DataFrame) -> pd.DataFrame:
    """Compute Pearson's r between each variable and the ensemble's accuracy, size by size."""
    records = []
    for size in scores["size"].unique():
        rows = variables_for_sizes(scores, size, size)
        for name in VARIABLES[:-1]:
            correlation = (np.nan,) * 4
            if {name, "accuracy"} <= set(rows):
                test = stats.pearsonr(rows[name], rows["accuracy"])
                correlation = (test.statistic, *test.confidence_interval(), test.pvalue)
            records.append((size, name, *correlation, len(rows)))
    return pd.DataFrame(records, columns=["size", "measure", "r", "low", "high", "p", "ensembles"])


def aligned_tests(scores: pd.DataFrame) -> pd.DataFrame:
    """Test whether a measure differs between row sets, and the proposed ones from each other.

    A block is one ensemble, so with thousands of them any steady difference is significant.
    """
    small = scores["size"] <= CONVERGED_PAST
    halves = {f"T ≤ {CONVERGED_PAST}": scores[small], f"T > {CONVERGED_PAST}": scores[~small]}
    groups = [
        (sizes, name, rows[[measure_column(name, row_set) for row_set in ROW_SETS]])
        for sizes, rows in halves.items()
        for name in LITERATURE
    ]
    parts = []
    for sizes, name, table in [*groups, ("all", "proposed", scores[PROPOSED])]:
        if len(table):
            statistic, p = aligned_friedman(table)
            pairs = aligned_pairs(table)
            gaps = [
                (table[a] - table[b]).mean() for a, b in zip(pairs["a"], pairs["b"], strict=True)
            ]
            head = pd.DataFrame(
                {"sizes": sizes, "measure": name, "statistic": statistic, "p": p}, pairs.index
            )
            parts.append(head.join(pairs).assign(difference=gaps))
    return pd.concat(parts, ignore_index=True)


def bartlett_sphericity(correlation: np.ndarray, cases: int) -> tuple[float, float]:
    """Test whether a correlation matrix differs from the identity, and return chi-square and p.

    Some measures are linear in others, so the determinant is zero but for rounding. Eigenvalues are
    floored, which makes the statistic a lower bound.
    """
    k = len(correlation)
    log_determinant = np.log(np.maximum(np.linalg.eigvalsh(correlation), 1e-12)).sum()
    statistic = -(cases - 1 - (2 * k + 5) / 6) * log_determinant
    return float(statistic), float(stats.chi2.sf(statistic, k * (k - 1) / 2))


def varimax_loadings(correlation: np.ndarray) -> np.ndarray:
    """Rotate the principal components with eigenvalues above one, with Kaiser's normalisation."""
    from statsmodels.multivariate.factor_rotation import rotate_factors

    eigenvalues, eigenvectors = np.linalg.eigh(correlation)
    retained = eigenvalues >= min(1 + 1e-9, eigenvalues.max())
    loadings = eigenvectors[:, retained] * np.sqrt(eigenvalues[retained])
    if retained.sum() > 1:
        lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
        loadings = rotate_factors(loadings / lengths, "varimax")[0] * lengths
    loadings = loadings[:, np.argsort(-(loadings**2).sum(axis=0))]
    return np.asarray(loadings * np.sign(loadings.sum(axis=0)))


def components(scores: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Compute Table 7, and for each range of sizes Bartlett's test and the variance explained."""
    loadings, tests = [], []
    for sizes, bounds in SIZE_RANGES.items():
        rows = variables_for_sizes(scores, *bounds)
        if rows.shape[1] < 2:
            continue
        correlation = rows.corr().to_numpy()
        wide = pd.DataFrame(varimax_loadings(correlation), rows.columns).rename(
            columns=lambda i: i + 1
        )
        long = wide.stack().rename_axis(["variable", "component"]).reset_index(name="loading")
        loadings.append(long.assign(sizes=sizes))
        explained = (wide**2).to_numpy().sum() / len(wide)
        tests.append(
            (sizes, wide.shape[1], explained, *bartlett_sphericity(correlation, len(rows)))
        )
    names = ["sizes", "variable", "component", "loading"]
    return (
        pd.concat(loadings)[names] if loadings else pd.DataFrame(columns=names),
        pd.DataFrame(tests, columns=["sizes", "components", "variance", "bartlett", "p"]),
    )


def correlation_matrix(scores: pd.DataFrame) -> pd.DataFrame:
    """Compute Pearson's r and its p for every pair of variables, over all ensembles."""
    rows = variables_for_sizes(scores, 0, np.inf)
    records = [
        (a, b, *stats.pearsonr(rows[a], rows[b]))
        for i, a in enumerate(rows)
        for b in rows.columns[i + 1 :]
    ]
    return pd.DataFrame(records, columns=["a", "b", "r", "p"])


def tables(raw_scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
    scores = orient_scores(raw_scores)
    means = scores.groupby("size").mean()
    table7, bartlett = components(scores)
    shares = ["accuracy", "member_accuracy", "share_a", "share_b", "share_c", "good"]
    return {
        "table5_diversity": means[REDUCIBLE].reset_index(),
        "table6_proposed": means[PROPOSED].reset_index(),
        "table7_components": table7,
        "bartlett": bartlett,
        "by_size": raw_scores.groupby("size")[[*shares, "bad"]].mean().reset_index(),
        "correlations": correlations(scores),
        "aligned_ranks": aligned_tests(scores),
        "correlation_matrix": correlation_matrix(scores),
    }
