"""One finished study, and what can be asked of it. No test leaves it changed."""

import copy
import json
import re
import shutil
import sys
from collections import defaultdict
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from snakemake.cli import parse_config

from helpers import ENSEMBLES, QUICK, ROOT, Project, use_edited_workflow, write_yaml
from quintet import csv_io, disk, store
from quintet.cli import main
from quintet.settings import Settings
from samples import patients


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    shutil.copy(ROOT / "tests" / "unruly.py", folder)
    project = Project(folder, ["one", "NA"], QUICK | {"broken": {"class": "unruly.Raises"}})
    project.set(recommend=True, sweep={"size": [2]})
    project.printed = project.run(cores=2)
    return project


@pytest.fixture
def changed(study):
    """The study, with its config and sheet put back afterwards."""
    settings = copy.deepcopy(study.settings)
    yield study
    study.settings = {}
    study.set(**settings)
    study.sheet("one", "NA")


@pytest.fixture
def results(study, tmp_path):
    return shutil.copytree(study.folder / "results", tmp_path / "moved")


def test_tables_have_the_promised_rows_and_columns(study):
    ensembles, learners = study.table("ensembles"), study.table("learners")
    assert list(ensembles)[:8] == [
        "dataset",
        "fold",
        "selector",
        "combiner",
        "members",
        "accuracy",
        "seconds",
        "exact",
    ]
    assert list(learners)[:7] == [
        "dataset",
        "fold",
        "learner",
        "status",
        "accuracy",
        "fit_seconds",
        "predict_seconds",
    ]
    assert (len(ensembles), len(learners)) == (2 * 3 * 36, 2 * 3 * 7)
    stacked_composite = ensembles["selector"].str.startswith("comp") & (
        ensembles["combiner"] != "vote"
    )
    assert (ensembles["exact"] == ~stacked_composite).all()
    assert study.table("datasets").iloc[0, :8].tolist() == ["one", "ok", 90, 3, 2, 1, 2, 3]


def test_tables_3_and_4_follow_from_the_basic_tables(study):
    votes = study.table("ensembles").query("combiner == 'vote' and selector == 'df'")
    learners = study.table("learners").fillna({"dataset": "NA"}).dropna(subset="accuracy")
    table3 = study.table("table3_accuracy").query("combiner == 'vote'").set_index("method")["mean"]
    assert table3["df"] == pytest.approx(votes["accuracy"].mean())
    assert table3["sbc"] == pytest.approx(
        learners.groupby(["dataset", "fold"])["accuracy"].max().mean()
    )
    assert table3["bosc"] == pytest.approx(learners.groupby("learner")["accuracy"].mean().max())
    assert table3["aosc"] == pytest.approx(learners["accuracy"].mean())
    own = learners.query("dataset == 'one'")
    medians = (own["fit_seconds"] + own["predict_seconds"]).groupby(own["learner"]).median()
    assert votes["seconds"].iloc[0] == pytest.approx(
        medians[votes["members"].iloc[0].split(";")].max()
    )
    assert study.table("table4_time").set_index("selector")["mean"]["df"] == pytest.approx(
        votes["seconds"].mean()
    )


def test_trends_are_the_means_of_the_folds_in_each_bin(study):
    votes = study.table("ensembles").fillna({"dataset": "NA"}).query("combiner == 'vote'")
    learners = study.table("learners").fillna({"dataset": "NA"})
    bins = defaultdict(list)
    for (dataset, fold), rows in votes.groupby(["dataset", "fold"]):
        members = rows.set_index("selector")["members"]
        rows = rows.set_index("selector")[["accuracy", "seconds"]]
        sbc = learners[(learners["dataset"] == dataset) & (learners["fold"] == fold)]["accuracy"]
        ours, theirs = (set(members[name].split(";")) for name in ("accuracy", "df"))
        places = {"regularity": round(100 * sbc.max(), 6) // 5 * 5, "rows": 90, "features": 3}
        places |= {"classes": 3, "in_common": len(ours & theirs)}
        rows.loc["best", "accuracy"] = rows["accuracy"].max()
        for place, method in product(places.items(), rows.index):
            bins[*place, method].append((dataset, *rows.loc[method]))
    trends = study.table("trends")
    assert trends.groupby(["axis", "method"])["folds"].sum().tolist() == [6] * (3 + 3 * 5 + 2)
    for row in trends.itertuples():
        datasets, *values = zip(*bins[row.axis, row.position, row.method], strict=True)
        assert (row.folds, row.datasets) == (len(datasets), len(set(datasets)))
        assert [row.accuracy, row.seconds] == pytest.approx(np.mean(values, 1), nan_ok=True)


def test_the_report_is_self_contained_and_keeps_text_as_text(study):
    page = (study.folder / "results" / "report.html").read_text("utf-8")
    assert page.index("Recommendation") < page.index("Finding") < page.index("Scores and times")
    # The two data sets have one shape, so three of the seven figures would show no trend.
    assert page.count("<img") == page.count('src="data:image/png') == 4 + 2 + 1
    assert "no &lt;b&gt;luck" in page


def test_the_run_shows_progress_and_ends_with_a_summary(study):
    assert "steps done" in study.printed
    assert "Report: results/report.html" in study.printed
    assert "localrule" not in study.printed


def test_a_second_run_does_nothing(study):
    assert "Nothing to be done" in study.run()


def test_cores_and_batches_change_no_prediction_or_member(study, tmp_path):
    again = Project(tmp_path, ["one"], folds_per_job=2)
    again.run(ENSEMBLES, cores=1)
    columns = ["fold", "selector", "combiner", "members", "accuracy", "score"]
    assert again.table("ensembles")[columns].equals(study.table("ensembles")[columns][:108])
    for part in ("test", "nested"):
        ours, theirs = (
            pd.concat(
                map(
                    pd.read_parquet,
                    sorted(p.folder.glob(f"results/datasets/one/quick/{part}*ions.parquet")),
                )
            )
            for p in (again, study)
        )
        assert ours.to_json(orient="values") == theirs[list(ours)].to_json(orient="values")


def test_later_settings_retrain_nothing(changed):
    changed.set(alpha=0.9, selectors=["df"], validation="pooled", on_failure="skip")
    changed.set(sweep={"sorted_shortlist": [3], "alpha": [1], "size": [4]})
    pending = changed.pending()
    assert "select/one" in pending
    assert not [job for job in pending if job.startswith("train")]


def test_a_new_learner_or_repeat_trains_only_itself(tmp_path):
    methods = {"combiners": ["vote"], "selectors": ["df"]}
    project = Project(tmp_path / "grown", **methods)

    def trained(*flags):
        """The fits that a run makes, found by their times, which never come out the same."""
        files = partial(project.folder.glob, "results/datasets/one/quick/*.fits.parquet")
        before = {t for path in files() for t in pd.read_parquet(path)["fit_seconds"]}
        project.run(ENSEMBLES, *flags)
        fits = pd.concat(map(pd.read_parquet, files()))
        fits = fits[~fits["fit_seconds"].isin(before)]
        return sorted(set(fits["learner"])), sorted(set(fits["fold"])), len(fits)

    trained()
    pool = QUICK | {"more": QUICK["knn"] | {"params": {"n_neighbors": 9}}}
    write_yaml(project.folder / "quick.yaml", {"learners": pool})
    assert trained() == (["more"], [0, 1, 2], 6)
    project.set(repeats=2)
    assert trained() == (sorted(pool), [3, 4, 5], 6 * len(pool))
    fresh = Project(tmp_path / "fresh", learners=pool, repeats=2, **methods)
    fresh.run(ENSEMBLES)
    for part in ("test", "nested"):
        name = f"results/datasets/one/quick/{part}-0-5.predictions.parquet"
        assert (project.folder / name).read_bytes() == (fresh.folder / name).read_bytes()
    assert trained("--forcerun", "train")[2] == 12 * len(pool)
    assert not list(project.folder.glob("results/**/.set-aside"))


def test_a_dry_run_names_the_setting_that_changed(changed):
    changed.set(seed=2)
    said = changed.run("--dry-run")
    assert re.search(r"rule train:(\n .*)*\n +input: .*/why/seed changed", said)


def test_a_new_data_set_or_pool_trains_only_itself(changed):
    changed.sheet("one", "NA", "new")
    write_yaml(changed.folder / "more.yaml", {"learners": {"extra": QUICK["nb"]}})
    changed.set(pools=["quick.yaml", "more.yaml"])
    trained = {job.rpartition("/")[0] for job in changed.pending() if job.startswith("train")}
    assert trained == {"train/new/quick", "train/new/more", "train/one/more", "train/NA/more"}


@pytest.mark.parametrize(
    ("module", "reruns", "spares"),
    [
        ("report/figures/style.py", "selection_figures", "select/one"),
        ("learners/scikit.py", "train/one/quick/test-0-2", "prepare/one"),
    ],
)
def test_editing_code_reruns_only_the_stages_that_use_it(
    study, tmp_path, monkeypatch, module, reruns, spares
):
    use_edited_workflow(tmp_path, monkeypatch, f"workflow/quintet/{module}", "EDITED = True\n")
    pending = study.pending()
    assert reruns in pending
    assert spares not in pending


def test_a_misspelt_key_stops_before_any_job(tmp_path):
    printed = Project(tmp_path, sead=3).run(ok=False)
    assert "unknown key 'sead'. Did you mean 'seed'?" in printed
    assert "Traceback" not in printed
    assert not (tmp_path / "results").exists()


def test_every_key_can_be_set_with_snakemakes_own_flag(tmp_path):
    project = Project(tmp_path, sweep={"size": [4]}, sorted_shortlist=3, selectors=["sorted"])
    expected = Settings.checked(project.settings).as_config()
    pairs = [f"{key}={v if isinstance(v, str) else json.dumps(v)}" for key, v in expected.items()]
    (tmp_path / "config/config.yaml").unlink()
    project.run("results/study.json", "--dry-run", "--config", *pairs)
    assert Settings.checked(parse_config(pairs)).as_config() == expected


def test_fetch_trains_nothing(tmp_path):
    assert Project(tmp_path).pending("fetch") == {"fetch/one"}


def test_snakemakes_own_report_has_captions(study, tmp_path):
    study.run("--report", str(tmp_path / "report.html"))
    assert "follow the selection paper" in (tmp_path / "report.html").read_text("utf-8")


def test_the_record_holds_config_versions_and_checksums(study):
    record = store.read_json(study.folder / "results" / "study.json")
    assert record["data"]["one"]["sha256"] == disk.sha256(study.folder / "one.csv")
    assert (record["seed"], record["config"]["sorted_shortlist"]) == (1, 1000)
    assert record["trained_with"][0]["pandas"] == pd.__version__


def test_explain_shows_the_choice_its_counts_and_its_runners_up(study, results, capsys):
    assert (
        main(["explain", str(results), "--dataset", "one", "--fold", "1", "--selector", "df"]) == 0
    )
    row = (
        study.table("ensembles")
        .query("dataset == 'one' and fold == 1 and selector == 'df'")
        .iloc[0]
    )
    printed = capsys.readouterr().out
    for text in (
        f"1  {row.score:.6f}  {row.members}",
        "\n4  0.",
        "n00_different",
        "nested-0-2.predictions",
    ):
        assert text in printed
    assert (
        main(["explain", str(results), "--dataset", "one", "--fold", "9", "--selector", "df"]) == 1
    )


def test_verify_passes_and_then_names_changed_and_missing_files(results, capsys):
    assert main(["verify", str(results)]) == 0
    (results / "datasets" / "one" / "pairs.parquet").unlink()
    (results / "tables" / "table4_time.csv").write_text("selector\n")
    assert main(["verify", str(results)]) == 1
    printed = capsys.readouterr().out
    assert "pairs.parquet: is missing" in printed
    assert "table4_time.csv: has changed" in printed


def test_verify_recomputes_so_a_matching_checksum_is_not_enough(results, capsys):
    path, record = (
        results / "tables" / "ensembles.csv",
        json.loads((results / "study.json").read_text()),
    )
    table = csv_io.read_csv(path)
    table.loc[5, "accuracy"] += 0.01
    csv_io.write_csv(path, table)
    record["files"]["tables/ensembles.csv"] = disk.sha256(path)
    (results / "study.json").write_text(json.dumps(record))
    assert main(["verify", str(results)]) == 1
    assert "ensembles.csv: differs" in capsys.readouterr().out


def test_groups_repeats_and_a_metric_reach_every_stage(tmp_path, capsys):
    """`verify` recomputes with all the settings, so it notices one that a rule was not given."""
    frame = patients().assign(a=lambda rows: rows["a"] + 2 * rows["label"].eq("ill"))
    frame.to_csv(tmp_path / "one.csv", index=False)
    methods = {"selectors": ["accuracy", "comp_df"], "combiners": ["soft_vote", "stack_tree"]}
    project = Project(tmp_path, **methods, folds=2, recommend=True, metric_shortlist=2)
    flags = ["--target", "label", "--group", "patient", "--repeats", "2", "--metric", "f1"]
    command = [sys.executable, "-m", "quintet.cli", "run", "one.csv", "--model"]
    assert "Did you mean 'ill'" in project.run(
        *flags, "--positive", "il", command=command, ok=False
    )
    assert not list(tmp_path.glob("results/datasets/one/quick/*"))
    printed = " ".join(project.run(*flags, "--positive", "ill", command=command, cores=2).split())
    assert "answers 'ill' from a probability of" in printed
    assert "short list of 2." in printed
    assert set(project.table("ensembles")["fold"]) == {0, 1, 2, 3}
    inner = store.read_table(tmp_path / "results/datasets/one/inner.parquet").drop(columns="row")
    assert (inner.groupby(frame["patient"]).nunique() == 1).all(axis=None)
    card = store.read_json(tmp_path / "results/models/one/card.json")
    assert (card["group"], list(card["features"])) == ("patient", ["a", "b", "c"])
    assert card["threshold"] == pytest.approx(project.table("recommendations")["threshold"][0])
    assert main(["verify", str(tmp_path / "results")]) == 0, capsys.readouterr().out
