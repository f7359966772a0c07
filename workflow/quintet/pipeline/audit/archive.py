"""Pack a finished study as one RO-Crate that others can verify, for `quintet archive`."""

import io
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from quintet import disk, store
from quintet.ensemble.selectors.api import needing_features
from quintet.errors import QuintetError
from quintet.migrations.results import in_format_of
from quintet.pipeline.audit.record import FinishedStudy

_DATA = "data.parquet"


def write_archive(results: str, output: Path, with_data: bool) -> int:
    """Write the archive and count its files. The rows' features stay out unless `with_data`."""
    from rocrate.model import ContextEntity
    from rocrate.rocrate import ROCrate

    study = FinishedStudy(results)
    record = study.record
    if output.suffix.lower() != ".zip" or output.exists():
        raise QuintetError(f"{output}: must be a new .zip file. Choose another --output.")
    methods = needing_features(study.settings.selectors, study.settings.combiners)
    if methods and not with_data:
        raise QuintetError(
            f"{results}: '{methods[0]}' cannot be verified without the data. If you may share it, "
            "add --with-data."
        )
    files = {
        n: digest for n, digest in record["files"].items() if with_data or Path(n).name != _DATA
    }
    crate = ROCrate()
    crate.name = f"A Quintet study of {', '.join(study.plan['datasets'][:5])}"
    crate.description = "Predictions and tables. To check them, type: quintet verify <this file>"
    for name, digest in files.items():
        path = Path(study.layout.file(name))
        inside = Path(results).resolve() in path.resolve().parents
        if not (inside and path.is_file() and disk.sha256(path) == digest):
            raise QuintetError(f"{path}: is not as the study left it. Run the study again.")
        crate.add_file(path, name, properties={"sha256": digest})
    data = {
        name: {k: v for k, v in row.items() if k != "path"} for name, row in record["data"].items()
    }
    packages = dict(record["packages"])
    heading = f"# Python {packages.pop('python')}, Quintet {packages.pop('quintet')}\n"
    texts = {
        "study.json": store.json_text(
            in_format_of(study.path, record | {"files": files, "data": data, "models": {}})
        ),
        "config.yaml": yaml.safe_dump(study.config, sort_keys=False),
        "requirements.txt": heading
        + "".join(f"{name}=={version}\n" for name, version in packages.items()),
    }
    added = {name: crate.add_file(io.StringIO(text), name) for name, text in texts.items()}
    software = {
        "@type": "SoftwareApplication",
        "name": "Quintet",
        "version": record["packages"]["quintet"],
    }
    software |= {"identifier": record["commit"]} if record["commit"] else {}
    run = {"@type": "CreateAction", "object": added["config.yaml"], "result": added["study.json"]}
    run["instrument"] = crate.add(ContextEntity(crate, "#quintet", software))
    crate.root_dataset["mentions"] = crate.add(ContextEntity(crate, "#run", run))
    with disk.atomic(output) as scratch:
        crate.write_zip(scratch)
    return len(files) + len(texts)


@contextmanager
def unpacked(archive: Path, *members: str) -> Iterator[str]:
    """Extract these files of an archive, or else all of them, to a temporary folder."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            with zipfile.ZipFile(archive) as zip_file, disk.writing(folder):
                zip_file.getinfo("study.json")
                if (
                    sum(file.file_size for file in zip_file.infolist())
                    > shutil.disk_usage(folder).free
                ):
                    raise QuintetError(
                        f"{archive}: is too large to unpack. Set TMPDIR to a larger disk."
                    )
                zip_file.extractall(folder, members or None)
        except (zipfile.BadZipFile, zlib.error, KeyError):
            raise QuintetError(
                f"{archive}: is no whole archive of a study. Copy it again, or give a folder."
            ) from None
        yield folder
