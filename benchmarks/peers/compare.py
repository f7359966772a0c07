"""Compare Quintet with each peer on the tables that both have finished.

    python benchmarks/peers/compare.py arena --out OUT [--csv FILE] [--ours quintet_fast]

Tables of one source are averaged first, so that each source counts once. Intervals are 95%
t intervals over sources, of differences in accuracy and of logarithms of the ratios.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from contenders import CONTENDERS
from scipy import stats

LEAST_LOG_LOSS = 0.01  # below it a table is solved, and a ratio would be noise
FIGURES = ["accuracy", "log_loss", "cpu_seconds", "one_row_ms", "dict_row_ms", "per_row_us"]


def collect(out: Path, role: str) -> pd.DataFrame:
    tables, rows = pd.read_csv(Path(__file__).with_name("tables.tsv"), sep="\t"), []
    for name, source in tables.loc[tables["role"] == role, ["name", "source"]].to_numpy():
        for contender in CONTENDERS:
            if (path := out / name / f"{contender}.json").exists():
                found = json.loads(path.read_text())
                estimated = found["notes"].get("estimate", {}).get("accuracy", {})
                row = {"table": name, "source": source, "contender": contender}
                row |= {figure: found[figure] for figure in FIGURES}
                row["estimated_accuracy"] = estimated.get("value", np.nan)
                latency = found["notes"].get("latency", {})
                rows.append(row | {"card_one_row_ms": latency.get("one_row_ms", np.nan)})
    return pd.DataFrame(rows)


def interval(values: pd.Series) -> np.ndarray:
    """The mean over sources, and the ends of its interval."""
    means = values.dropna().groupby("source").mean()
    return np.asarray(
        means.mean() + np.array([0, -1, 1]) * stats.t.ppf(0.975, len(means) - 1) * means.sem()
    )


def shown(values: np.ndarray, form: str) -> str:
    return f"{values[0]:{form}} ({values[1]:{form}} to {values[2]:{form}})"


def comparison(results: pd.DataFrame, own_name: str) -> list[str]:
    results = results.assign(log_loss=results["log_loss"].clip(LEAST_LOG_LOSS))
    by_contender = results.set_index(["contender", "source", "table"]).sort_index()
    ours = by_contender.loc[own_name]
    lines = [
        "| Against | Tables (sources) | Accuracy, points | Log loss | Lower on | CPU time "
        "| One row, faster | Batch, faster |",
        "|---|---|---|---|---|---|---|---|",
    ]
    for peer in results["contender"].drop_duplicates().loc[lambda name: name != own_name]:
        own, theirs = ours.align(by_contender.loc[peer], join="inner")
        ratios = np.log(own[FIGURES] / theirs[FIGURES])
        cells = [
            peer,
            f"{len(own)} ({own.index.get_level_values('source').nunique()})",
            shown(100 * interval(own["accuracy"] - theirs["accuracy"]), "+.2f"),
            shown(np.expm1(interval(ratios["log_loss"])), "+.1%"),
            str((ratios["log_loss"] < 0).sum()),
            "×" + shown(np.exp(interval(ratios["cpu_seconds"])), ".2f"),
            "×" + shown(np.exp(interval(-ratios["dict_row_ms"])), ".1f"),
            "×" + shown(np.exp(interval(-ratios["per_row_us"])), ".1f"),
        ]
        lines.append(f"| {' | '.join(cells)} |")
    gap = shown(100 * interval(ours["estimated_accuracy"] - ours["accuracy"]), "+.2f")
    off = np.exp(np.log(ours["card_one_row_ms"] / ours["one_row_ms"]).abs())
    one_row, per_row = (np.exp(interval(np.log(ours[figure]))[0]) for figure in FIGURES[-2:])
    return [
        *lines,
        "",
        f"Estimated less tested accuracy, in points: {gap}",
        f"A row as a dict takes {one_row:.3f} ms, and one of a batch {per_row:.1f} µs.",
        f"The card's time for one row is within 1.5 times of that on {(off <= 1.5).sum()} tables.",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("role", choices=["arena", "development", "frozen"])
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--csv", type=Path, help="also write every figure here")
    parser.add_argument("--ours", default="quintet", choices=CONTENDERS)
    given = parser.parse_args()
    results = collect(given.out, given.role)
    print(*comparison(results, given.ours), sep="\n")
    if given.csv:
        results.to_csv(given.csv, index=False, float_format="%.5g")


if __name__ == "__main__":
    main()
