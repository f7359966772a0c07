"""Record each model's source file, so that another file of the same name cannot replace it."""

import os
from contextlib import suppress
from pathlib import Path

from quintet import store
from quintet.data.spec import Source
from quintet.errors import QuintetError
from quintet.model.folder import holds_model
from quintet.pipeline.provenance import digest


def _origin(results: Path, source: str) -> dict[str, str | None]:
    """Locate and checksum a source. A path is relative to the results, so both can be moved."""
    is_file = Source("", source).kind == "file"
    place = os.path.relpath(Path(source).resolve(), results.resolve()) if is_file else source
    return {"place": place, "sha256": digest(source)}


def _origin_path(results: Path, name: str) -> Path:
    return results / "origins" / f"{name}.json"


def _read_origin(results: Path, name: str) -> dict[str, str | None] | None:
    """Read a model's origin. A folder of an earlier format has only its last run's receipt."""
    with suppress(QuintetError):
        return store.read_json(_origin_path(results, name))
    with suppress(QuintetError):
        receipt = store.read_json(results / "datasets" / name / "source.json")
        return _origin(results, receipt["source"]) | {"sha256": receipt["sha256"]}
    return None


def record_origin(results: Path, source: Source) -> None:
    store.write_json(_origin_path(results, source.name), _origin(results, source.source))


def refuse_another_table(results: Path, source: Source) -> None:
    """Refuse to replace a model with one of another table.

    Newer rows in the same file are the same table, and so is the same file in another place.
    """
    model, current = results / "models" / source.name, _origin(results, source.source)
    recorded = holds_model(model) and _read_origin(results, source.name)
    if recorded and not any(current[key] and current[key] == recorded[key] for key in current):
        place = str(recorded["place"])
        other = os.path.normpath(results / place) if Source("", place).kind == "file" else place
        raise QuintetError(
            f"{source.source}: would replace {model}, the model of another table ({other}). Give "
            f"this one its own --name, or say --name {source.name} to replace that model."
        )
