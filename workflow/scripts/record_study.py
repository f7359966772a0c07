"""Record the study's settings, versions and checksums."""

from quintet.audit.record import write_record
from quintet.job import run

run(write_record, globals())
