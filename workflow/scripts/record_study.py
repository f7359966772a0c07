"""Record the study's settings, versions and checksums."""

from quintet.pipeline.audit.record import write_record
from quintet.pipeline.job import run

run(write_record, globals())
