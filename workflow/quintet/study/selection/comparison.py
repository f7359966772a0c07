"""Compare each method with the ones to beat, with intervals over data sets."""

import pandas as pd

from quintet.ensemble.intervals import mean_interval, ratio_of_means
from quintet.study.selection.summary import by_dataset

REFERENCES = [("accuracy", "vote"), ("greedy", "soft_vote")]
COLUMNS = [
    *("selector", "combiner", "against", "score", "gain", "gain_low", "gain_high"),
    *("seconds", "speed_up", "speed_up_low", "speed_up_high", "distinct_members", "datasets"),
]


def comparison(ensembles: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Tabulate each method's gain and `speed_up`, a ratio of the slowest members' mean times."""
    method = ["selector", "combiner"]
    sizes = ensembles.assign(distinct=[len({*m.split(";")}) for m in ensembles["members"]])
    scores, seconds, distinct = (
        by_dataset(sizes, method, column) for column in (metric, "seconds", "distinct")
    )
    records = []
    for reference in filter(scores.__contains__, REFERENCES):
        for key in scores:
            gain = mean_interval(scores[key] - scores[reference])
            speed = ratio_of_means(seconds[reference], seconds[key])
            records.append(
                (
                    *(*key, "/".join(reference)),
                    *(scores[key].mean(), gain.value, gain.low, gain.high),
                    *(seconds[key].mean(), speed.value, speed.low, speed.high),
                    *(distinct[key].mean(), gain.units),
                )
            )
    return pd.DataFrame(records, columns=COLUMNS)
