"""Say so when a run is given a setting that none of its jobs would heed."""

from quintet.errors import QuintetError
from quintet.pipeline.config import Study
from quintet.setting_help import keys_of
from quintet.settings import RULE_KEYS, Settings

_SHAPING_A_FIT = (*RULE_KEYS, "monotone", "add_learners")  # a model without them would be wrong
_FIRST_RULES = {"race": "fit", "pairwise": "study", "save_model": "study"}


def unused_settings(study: Study, rules: set[str]) -> str:
    """A note about the settings that are for the other kind of run, or an error if it matters."""
    kinds = {kind for rule, kind in _FIRST_RULES.items() if rule in rules}
    if len(kinds) != 1:
        return ""
    (kind,), usual = (
        kinds,
        Settings().as_config() | {"model_selector": study.config["model_selector"]},
    )
    unused = [key for key in usual if key not in keys_of(kind) and study.config[key] != usual[key]]
    if shaping := [key for key in unused if key in _SHAPING_A_FIT]:
        raise QuintetError(
            f"config: `{shaping[0]}`: only a fit heeds it, and this is a study. Remove it, or use "
            "`quintet fit`."
        )
    names = ", ".join(f"`{key}`" for key in unused)
    return f"Note: a {kind} has no use for {names}." if unused else ""
