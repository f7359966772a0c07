"""Every setting, typed, with its default. config/README.md explains them.

Jobs record the values they are given, so this file is no part of any code fingerprint. Keep it
free of logic that a result could depend on.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

DEFAULT_FIT_METRIC = "log_loss"
PAPER_SELECTORS = ("accuracy", "random", "df", "dm", "h", "cod", "sorted", "comp_df", "comp_cod")
DEFAULT_MODEL_SELECTOR = "peak"  # without a `budget`


@dataclass(frozen=True)
class Checkerboard:
    dataset: str | None = None
    points: int = 1000
    side: float = 0.63
    angle: float = 0.3
    noise: float = 0.1
    classifiers: int = 2000
    ensembles: int = 30_000
    sizes: tuple[int, ...] = (3, 5, 9, 13, 19, 31, 71, 101, 201, 1001)


@dataclass(frozen=True)
class Growth:
    classifiers: int = 33
    size: int = 9
    repeats: int = 10


@dataclass(frozen=True)
class Drift:
    windows: int = 6
    rows: int = 1200
    turns: tuple[float, ...] = ()


@dataclass(frozen=True)
class Settings:
    results: str = "results"

    # Data
    datasets: str = "resources/datasets/bundled.tsv"
    data: str | None = None
    name: str | None = None
    predictions: str | None = None
    costs: str | None = None
    target: str | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    decimal: str | None = None
    dates: str | None = None
    na_label: str | None = None
    encoding: str | None = None
    worksheet: str | None = None
    mirror: str | None = None
    downloads: str | None = None
    openml_server: str = "https://www.openml.org/api/v1/xml"
    download_timeout: float = 60
    download_retries: int = 3
    on_failure: str = "stop"

    # Training
    pools: tuple[str, ...] = ("sklearn",)
    weka_jar: str | None = None
    folds: int = 10
    repeats: int = 1
    validation: str = "nested"
    inner_folds: int = 3
    folds_per_job: int = 10
    seed: int = 1
    time_limit: float = 600
    memory_limit_mb: int = 2000

    # Selection and evaluation
    size: int = 5
    selectors: tuple[str, ...] = PAPER_SELECTORS
    combiners: tuple[str, ...] = ("vote", "stack_tree", "stack_bayes", "stack_mlp")
    weka_meta_learners: tuple[str, ...] = ()
    alpha: float = 0.5
    k: int = 1000
    first_combinations: int | None = None
    shortlist: int = 3
    search_budget: int = 3_000_000_000
    metric: str = "accuracy"
    positive: str | None = None
    fit_threshold: bool | None = None
    metric_shortlist: int = 20
    wad_weight: float = 0.5
    greedy_rounds: int = 50

    # Cost, and the model to take away
    cost_time: str = "both"
    cost_members: str = "slowest"
    budget: float | None = None
    frugal_tolerance: float | None = None
    recommend: bool = True
    model_selector: str | None = None
    model_combiner: str = "soft_vote"

    # The target `fit`
    time_budget: float = 300
    max_members: int = 5
    prefer: str = "best"
    latency_ms: float | None = None
    fit_pools: tuple[str, ...] = ("modern", "modern_variants")
    fit_threads: int = 4

    # Further studies
    sweep: Mapping[str, list[Any]] = field(default_factory=dict)
    studies: tuple[str, ...] = ("selection",)
    coverage_pool: str = "coverage_sklearn"
    checkerboard: Checkerboard = Checkerboard()
    growth: Growth = Growth()
    drift: Drift = Drift()

    @classmethod
    def of(cls, given: "AnySettings") -> "Settings":
        """From a config, or a part of one. Keys that are no settings are passed over."""
        return given if isinstance(given, Settings) else cls(**_typed(cls, given))

    def as_config(self) -> dict[str, Any]:
        """As a config file would give it."""
        return asdict(
            self,
            dict_factory=lambda items: {
                k: list(v) if isinstance(v, tuple) else v for k, v in items
            },
        )


AnySettings = Settings | Mapping[str, Any]


def _typed(kind: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for setting in (setting for setting in fields(kind) if setting.name in given):
        value, nested = given[setting.name], setting.type
        if isinstance(nested, type) and nested in (Checkerboard, Growth, Drift):
            value = nested(**_typed(nested, value))
        values[setting.name] = tuple(value) if isinstance(value, list) else value
    return values
