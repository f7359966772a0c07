"""Format the study's tables as the report shows them: rounded, labelled, and all text."""

from collections.abc import Mapping

import pandas as pd

from quintet.ensemble.combiners.registry import COMBINERS
from quintet.ensemble.metrics import METRICS
from quintet.report import advice
from quintet.report.figures.style import label
from quintet.report.tables import Format, Table, formatted
from quintet.settings import Settings


def table(
    title: str,
    frame: pd.DataFrame,
    columns: Mapping[str, tuple[str, Format]] | None = None,
    note: str = "",
    folded: bool = False,
) -> Table:
    """Format the `columns`, each with its heading and format, or by default all of them."""
    columns = columns or {
        c: (label(c), "{:.3g}" if frame[c].dtype == float else "{}") for c in frame
    }
    return formatted(title, frame, columns, note, folded)


def score_format(metric: str) -> str:
    return "{:.2%}" if METRICS[metric].counts_hits else "{:z.4f}"


def points(gap: float, metric: str) -> str:
    """Write a gap between scores for a sentence, without its plus sign."""
    scorer = METRICS[metric]
    return scorer.format_change(gap).removeprefix("+") + " points" * scorer.in_percent


def _format_points(value: float) -> str:
    return f"{100 * value:+.2f}"


def _statistic_columns(form: Format) -> dict[str, tuple[str, Format]]:
    return {"mean": ("Mean", form), "median": ("Median", form), "std": ("Std dev.", form)}


def accuracy(
    table3: pd.DataFrame,
    metric: str = Settings.metric,
    commonest: float | None = None,
    recommended: float | None = None,
) -> list[Table]:
    """Format Table 3, as a table for each combiner.

    `commonest` is the mean merit of always answering the commonest class, and `recommended` that of
    the procedure which picks the model.
    """
    columns = {"method": ("Method", label), **_statistic_columns(score_format(metric))}
    reference_rows = pd.DataFrame(
        {"method": ["Recommended", "Commonest class"], "mean": [recommended, commonest]}
    ).dropna()
    last = [reference_rows.astype({"mean": float})] if len(reference_rows) else []
    return [
        table(COMBINERS[name].label, pd.concat([rows, *last]), columns)
        for name, rows in table3.groupby("combiner", sort=False)
    ]


def times(table4: pd.DataFrame) -> Table:
    columns = {"selector": ("Method", label), **_statistic_columns("{:.3f}")}
    return table("Slowest member, CPU seconds", table4, columns)


def recommendations(frame: pd.DataFrame) -> Table:
    format_score = METRICS[frame["metric"].iloc[0]].shown
    columns: dict[str, tuple[str, Format]] = {
        "dataset": ("Data set", "{}"),
        "members": ("Members", advice.members),
        "cost": ("Cost", advice.seconds),
        "value": ("Estimate", format_score),
        "low": ("From", format_score),
        "high": ("To", format_score),
        "single": ("Best single", "{}"),
        "single_cost": ("Cost", advice.seconds),
        "single_value": ("Estimate", format_score),
        "commonest_value": ("Commonest class", format_score),
    }
    return table("Recommended ensembles", frame, columns, folded=len(frame) > 12)


def comparison(frame: pd.DataFrame, metric: str = Settings.metric) -> Table:
    in_points = METRICS[metric].counts_hits
    change: Format = _format_points if in_points else "{:+z.4f}"
    columns: dict[str, tuple[str, Format]] = {
        "selector": ("Selector", label),
        "combiner": ("Combiner", "{}"),
        "against": ("Against", "{}"),
        "gain": ("Gain, points" if in_points else "Gain", change),
        "gain_low": ("From", change),
        "gain_high": ("To", change),
        "speed_up": ("Speed-up", "{:.1f}×"),
        "distinct_members": ("Members", "{:.1f}"),
    }
    note = "From and To are the ends of a 95% interval over data sets."
    if frame["gain_low"].isna().all():
        note = "Intervals need five data sets."
        del columns["gain_low"], columns["gain_high"]
    return table("Each method against the ones to beat", frame, columns, note, folded=True)


def claims(frame: pd.DataFrame) -> Table:
    texts = {"topic": "Topic", "claim": "Claim", "statistic": "Statistic", "published": "Published"}
    columns: dict[str, tuple[str, Format]] = {key: (text, "{}") for key, text in texts.items()}
    columns |= {"ours": ("Ours", "{:.3g}"), "low": ("From", "{:.3g}"), "high": ("To", "{:.3g}")}
    columns |= {"rule": ("Holds if", "{}"), "verdict": ("Verdict", "{}")}
    note = (
        "A claim holds if its 95% interval meets the rule, and fails if it lies wholly on the "
        "other side. The unit is the data set (five or more are needed), "
        "or the ensemble on the checkerboard."
    )
    return table(
        "The papers' claims",
        frame,
        columns,
        note,
        folded=bool((frame["verdict"] == "undecided").all()),
    )


def datasets(frame: pd.DataFrame) -> Table:
    counts = ["rows", "features", "numeric", "categorical", "missing", "classes", "unlabelled"]
    columns: dict[str, tuple[str, Format]] = {"dataset": ("Data set", "{}")}
    columns |= {key: (key.capitalize(), "{:,.0f}") for key in counts}
    columns |= {
        "target": ("Target", "{}"),
        "ignored": ("Ignored", "{}"),
        "read_as": ("Read as", "{}"),
    }
    note = "Missing counts cells. Unlabelled rows were dropped."
    return table("How each file was read", frame, columns, note, folded=len(frame) > 12)


def left_out(frame: pd.DataFrame) -> Table:
    columns = {key: (key.capitalize(), "{}") for key in frame}
    note = "A learner that fails on any fold is left out of that data set's pool on all folds."
    return table(
        f"Learners left out ({len(frame):,})", frame, columns, note, folded=len(frame) > 12
    )


def checkerboard(tables: Mapping[str, pd.DataFrame]) -> list[Table]:
    def by_size(frame: pd.DataFrame) -> pd.DataFrame:
        transposed = frame.set_index("size").T.rename(
            index=label, columns=lambda size: f"T = {size}"
        )
        return transposed.reset_index(names="Measure")

    loadings = tables["checkerboard/table7_components"]
    wide = loadings.pivot_table("loading", "variable", ["sizes", "component"], sort=False)
    wide = wide.where(wide.abs() >= 0.5).rename(index=label)
    wide.columns = [f"{sizes}: {number}" for sizes, number in wide.columns]
    note = "Turned so that higher is more diverse: 1 - x for DF and DIF, -x for Q, rho and kappa."
    return [
        table(
            "Table 5. Mean diversity",
            by_size(tables["checkerboard/table5_diversity"]),
            None,
            note,
            True,
        ),
        table("Table 6. The proposed measures", by_size(tables["checkerboard/table6_proposed"])),
        table("Table 7. Varimax loadings of 0.5 or more", wide.reset_index(), folded=True),
        table(
            "Bartlett's test, and the variance the components explain",
            tables["checkerboard/bartlett"],
        ),
        table("Friedman aligned ranks", tables["checkerboard/aligned_ranks"], folded=True),
    ]


def drift(tables: Mapping[str, pd.DataFrame]) -> list[Table]:
    columns: dict[str, tuple[str, Format]] = {"selector": ("Selector", label), "way": ("Way", "{}")}
    columns |= {"start": ("Window 0", "{:.1%}"), "level": ("Later", "{:.1%}")}
    columns |= {
        "fall": ("Fall, points", _format_points),
        "shuffled_fall": ("Fall if shuffled", _format_points),
    }
    note = "A weak ensemble has less to lose, so read the later level beside the fall."
    mean_tables = [
        table(f"Mean accuracy on the {kind} streams", rows, columns, note, folded=True)
        for kind, rows in tables["drift/summary"].groupby("kind", sort=False)
    ]
    headings = {"kind": "Streams", "fell": "Windows that fell", "fell_and_warned": "Warned"}
    headings |= {"held": "Windows that held", "held_and_warned": "Warned"}
    note = "Of a fall of over five points, by a rise in disagreement of over five points."
    counts = {key: (heading, "{}") for key, heading in headings.items()}
    return [
        *mean_tables,
        table("Would disagreement have warned?", tables["drift/warnings"], counts, note),
    ]
