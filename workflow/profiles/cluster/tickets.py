"""What is remembered of a job from its submission to its end, in the working folder."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

# Relative, because schedulers split or expand an absolute path with a space, comma or colon.
FOLDER = Path(".snakemake", "cluster")


@dataclass
class Ticket:
    """`name` is that of the job's files, and `run` tells one run of Snakemake from another.

    `latency` is the seconds a file may take to appear. The job has been in `state` `since` then.
    """

    job: str
    name: str
    run: str = ""
    latency: float = 0
    state: str = ""
    since: float = 0

    @property
    def script(self) -> Path:
        return FOLDER / f"{self.name}.sh"

    @property
    def log(self) -> Path:
        return FOLDER / f"{self.name}.log"

    @property
    def exit_file(self) -> Path:
        return FOLDER / f"{self.name}.exit"

    @classmethod
    def of(cls, job: str) -> "Ticket":
        try:
            return cls(**json.loads((FOLDER / f"{job}.json").read_text()))
        except FileNotFoundError:
            return cls(job, name=job)

    def save(self) -> None:
        FOLDER.mkdir(parents=True, exist_ok=True)
        scratch = FOLDER / f"{self.job}.{os.getpid()}.partial"
        scratch.write_text(json.dumps(asdict(self)))
        scratch.replace(FOLDER / f"{self.job}.json")

    def exit_status(self) -> int | None:
        """What the job itself wrote as its last act; None until then."""
        with suppress(FileNotFoundError, ValueError):
            return int(self.exit_file.read_text())
        return None

    def close(self) -> None:
        """Keep only the job's log."""
        for path in (FOLDER / f"{self.job}.json", self.script, self.exit_file):
            path.unlink(missing_ok=True)


def open_tickets(run: str) -> list[Ticket]:
    tickets = (Ticket.of(path.stem) for path in FOLDER.glob("*.json"))
    return [ticket for ticket in tickets if ticket.run == run]
