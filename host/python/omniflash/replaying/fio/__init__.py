"""fio job files as workloads. docs/reference/fio.md says what is taken from them."""

from omniflash.replaying.fio.job_file import JobFile, parse_job_file, read_job_file
from omniflash.replaying.fio.options import is_job_option
from omniflash.replaying.fio.syntax import looks_like_job_file

__all__ = ["JobFile", "is_job_option", "looks_like_job_file", "parse_job_file", "read_job_file"]
