"""Free text: `fit` beside TF-IDF with logistic regression, whose penalty is cross-validated.

    python benchmarks/text.py

The task is to tell which of four installed libraries a sentence of a docstring comes from.
"""

import ast
import re
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from common import Row, save
from quintet import QuintetClassifier

LIBRARIES, EACH, TESTED = ("pandas", "scipy", "sklearn", "statsmodels"), 1500, 2000
DOCUMENTED = ast.Module | ast.ClassDef | ast.FunctionDef


def sentences(library: str) -> list[str]:
    spec, found = find_spec(library), set()
    assert spec and spec.origin
    for path in Path(spec.origin).parent.rglob("*.py"):
        nodes = [] if "tests" in path.parts else ast.walk(ast.parse(path.read_bytes()))
        for text in (ast.get_docstring(n) or "" for n in nodes if isinstance(n, DOCUMENTED)):
            found |= set(re.split(r"(?<=\.) ", " ".join(text.split())))
    return sorted(
        s for s in found if 5 < len(s.split()) < 31 and re.fullmatch(r"[A-Z][\w ,'-]+\.", s)
    )


def accuracies(train: pd.DataFrame, test: pd.DataFrame, seed: int) -> Row:
    ours = QuintetClassifier(random_state=seed).fit(train[["text"]], train["library"])
    search = GridSearchCV(LogisticRegression(max_iter=1000), {"C": [1, 3, 10, 30]})
    peer = make_pipeline(TfidfVectorizer(), search).fit(train["text"], train["library"])
    return {
        "quintet": ours.score(test, test["library"]),
        "tf_idf": peer.score(test["text"], test["library"]),
    }


def measured() -> Iterator[Row]:
    every = pd.DataFrame(
        [(s, one) for one in LIBRARIES for s in sentences(one)], columns=["text", "library"]
    )
    for rows, seed in product((1000, 4000), range(3)):
        table = every.groupby("library").sample(EACH, random_state=seed)
        table = table.sample(frac=1, random_state=seed)
        yield {"rows": rows, "seed": seed} | accuracies(table[:rows], table[-TESTED:], seed)


if __name__ == "__main__":
    save("text", measured())
