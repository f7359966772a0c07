"""`report.html`, one self-contained page, and the summary that a run prints."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from quintet import store
from quintet.report import display, words
from quintet.report.grid import page, paragraphs
from quintet.settings import AnySettings, Settings
from quintet.study import outputs
from quintet.study.layout import Layout

_MOST_SPELT_OUT = 4  # recommendations given as sentences
_MOST_FRONTS = 8
_MOST_WARNINGS = 8  # before the rest are folded away
_UNREAD = ("learners", "fronts")  # large, and summarised by other tables


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    figures: list[tuple[str, str]] = field(default_factory=list)  # base64 PNG, caption
    tables: list[display.Table] = field(default_factory=list)
    side_by_side: bool = False


def _figures(
    layout: Layout, captions: Mapping[str, str], folder: str = ""
) -> list[tuple[str, str]]:
    pictures = (Path(layout.file(f"figures/{folder}{name}.png")).read_bytes() for name in captions)
    return [
        (base64.b64encode(png).decode(), text)
        for png, text in zip(pictures, captions.values(), strict=True)
    ]


def _selection(
    layout: Layout, tables: dict[str, pd.DataFrame], settings: Settings
) -> list[Section]:
    singles = tables["baselines"]
    bosc = singles.loc[singles["baseline"] == "bosc", "learner"]
    about = (
        f"Each row is over all {tables['table4_time']['cases'][0]:,} "
        f"test folds. {words.caveat(tables, settings)} SBC takes the best learner on each "
        "test fold, which nobody can know beforehand; Best on validation is what could really be "
        "picked. AOSC is the average learner. "
        + (
            f"BOSC is the best over all data sets, {bosc.iloc[0]}."
            if len(bosc)
            else "No learner ran on every data set, so there is no BOSC."
        )
    )
    main = [
        *display.accuracy(
            tables["table3_accuracy"],
            settings.metric,
            words.commonest_merit(tables, settings.metric),
        ),
        display.times(tables["table4_time"]),
    ]
    sections = [
        Section("Accuracy and time", about, [], main, side_by_side=True),
        Section(
            "Figures",
            "",
            _figures(layout, outputs.SELECTION_FIGURES),
            [display.comparison(tables["comparison"], settings.metric)],
        ),
    ]
    if settings.recommend:
        advice = tables["recommendations"]
        fronts = dict.fromkeys(advice["dataset"][:_MOST_FRONTS], outputs.FRONT_CAPTION)
        text = "Each data set's front is in figures/fronts, and its members in tables/fronts.csv."
        sections.append(
            Section(
                "What cost buys",
                text,
                _figures(layout, fronts, "fronts/"),
                [display.recommendations(advice)],
            )
        )
    if swept := [f"sweep_{parameter}" for parameter in settings.sweep]:
        numbers = [
            display.table(name.replace("_", " of ", 1).capitalize(), tables[name], folded=True)
            for name in swept
        ]
        sections.append(
            Section(
                "Sweeps", "", _figures(layout, dict.fromkeys(swept, outputs.SWEEP_CAPTION)), numbers
            )
        )
    return sections


def _opening(tables: dict[str, pd.DataFrame], settings: Settings) -> dict[str, list[str]]:
    advice, found = [], []
    if "recommendations" in tables:
        rows = tables["recommendations"]
        advice = [
            words.recommendation(row, settings) for row in rows[:_MOST_SPELT_OUT].itertuples()
        ]
        advice = advice if len(rows) <= _MOST_SPELT_OUT else [words.recommendations_in_brief(rows)]
    if "selection" in settings.studies:
        found += words.finding(tables, settings)
    if "checkerboard" in settings.studies:
        found.append(words.checkerboard_finding(tables["checkerboard/correlations"]))
    if "growth" in settings.studies:
        found.append(words.growth_finding(tables["growth/gains"]))
    if (tables["claims"]["verdict"] != "undecided").any():
        found.append(words.claims_in_brief(tables["claims"]))
    return {"Recommendation": advice, "Finding": found}


def _summary(opening: dict[str, list[str]], warnings: list[str]) -> str:
    lines = [line for lines in opening.values() for line in lines]
    lines += [f"Warning: {text}" for text in warnings[:_MOST_WARNINGS]]
    if len(warnings) > _MOST_WARNINGS:
        lines.append(f"The report lists {len(warnings) - _MOST_WARNINGS} more warnings.")
    return paragraphs(lines)


def render(settings: AnySettings, paths: list[str]) -> tuple[str, str]:
    """The page and the summary, from the study's tables and figures at `paths`."""
    settings = Settings.of(settings)
    layout, studies = Layout(settings.results), settings.studies
    names = (
        str(Path(p).relative_to(layout.file("tables")))[:-4] for p in paths if p.endswith(".csv")
    )
    tables = {name: store.read_csv(layout.table(name)) for name in names if name not in _UNREAD}
    sections = _selection(layout, tables, settings) if "selection" in studies else []
    if "checkerboard" in studies:
        figures = _figures(layout, outputs.CHECKERBOARD_FIGURES, "checkerboard/")
        text = "The coverage paper, 6.1 to 6.4. R, CoP, SimBest and SimProm are our reading of it."
        sections.append(
            Section("The checkerboard study", text, figures, display.checkerboard(tables))
        )
    if "growth" in studies:
        gains = display.table("Means over the repeats", tables["growth/gains"], folded=True)
        figures = _figures(layout, outputs.GROWTH_FIGURES, "growth/")
        sections.append(
            Section("The growth study", "The coverage paper, section 6.5.", figures, [gains])
        )
    sections.append(Section("Claims", tables=[display.claims(tables["claims"])]))
    if "datasets" in tables:
        shown = [display.datasets(tables["datasets"])]
        shown += [display.left_out(tables["left_out"])] if "left_out" in tables else []
        sections.append(Section("The data, and what was left out", tables=shown))
    opening, warnings = _opening(tables, settings), words.warnings(tables)
    html = page(
        "report",
        title="Quintet report",
        opening=opening,
        warnings=warnings,
        most=_MOST_WARNINGS,
        sections=sections,
        settings={key: value for key, value in settings.as_config().items() if key != "results"},
    )
    return html, _summary(opening, warnings)
