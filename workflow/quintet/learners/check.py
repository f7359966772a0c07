"""Find mistakes in a pool before anything is trained."""

from quintet.errors import QuintetError, brief
from quintet.learners import scikit, weka
from quintet.learners.learner import UNAVAILABLE, Learner, LearnerFailure


def check_pool(path: str, learners: list[Learner], weka_jar: str | None) -> None:
    """Construct every learner once."""
    for learner in learners:
        if learner.engine == "weka":
            weka.start(weka_jar)
        try:
            if learner.engine == "weka":
                weka.build(learner)
            elif not hasattr(scikit.build(learner, 0), "fit"):
                raise TypeError("it has no fit method")
        except Exception as error:
            failure = LearnerFailure.of(error)
            if failure.status == UNAVAILABLE and not isinstance(error, ModuleNotFoundError):
                raise QuintetError(f"{path}: learner '{learner.name}': {failure.reason}.") from None
            raise QuintetError(
                f"{path}: learner '{learner.name}' cannot be built ({brief(error)}). "
                "Correct its class or parameters, or install its package."
            ) from None
