"""Which file each model was made from, so that another file of the same name cannot replace it."""

import os
from contextlib import suppress
from pathlib import Path

from quintet import store
from quintet.data.spec import Source
from quintet.errors import QuintetError
from quintet.model.folder import holds_model
from quintet.pipeline.provenance import digest


def _origin(results: Path, source: str) -> dict[str, str | None]:
    """A file's place is from the results folder, so that the two can be moved together."""
    is_file = Source("", source).kind == "file"
    place = os.path.relpath(Path(source).resolve(), results.resolve()) if is_file else source
    return {"place": place, "sha256": digest(source)}


def _path(results: Path, name: str) -> Path:
    return results / "origins" / f"{name}.json"


def _recorded(results: Path, name: str) -> dict[str, str | None] | None:
    """A folder of an earlier format has only the receipt of its last run."""
    with suppress(QuintetError):
        return store.read_json(_path(results, name))
    with suppress(QuintetError):
        receipt = store.read_json(results / "datasets" / name / "source.json")
        return _origin(results, receipt["source"]) | {"sha256": receipt["sha256"]}
    return None


def record_origin(results: Path, source: Source) -> None:
    store.write_json(_path(results, source.name), _origin(results, source.source))


def refuse_another_table(results: Path, source: Source) -> None:
    """Newer rows in the same file are the same table, and so is the same file in another place."""
    model, now = results / "models" / source.name, _origin(results, source.source)
    before = holds_model(model) and _recorded(results, source.name)
    if before and not any(now[key] and now[key] == before[key] for key in now):
        place = str(before["place"])
        shown = os.path.normpath(results / place) if Source("", place).kind == "file" else place
        raise QuintetError(
            f"{source.source}: would replace {model}, the model of another table ({shown}). Give "
            f"this one its own --name, or say --name {source.name} to replace that model."
        )
