import pytest

import omniflash
from omniflash.replaying.fio import parse_job_file


@pytest.fixture
def run_jobs():
    """Run a job file's text under one policy, by default on an empty `card`."""

    def run(text, policy="base", **options):
        options = {"profile": "card", "age": "none"} | options
        return omniflash.replay(parse_job_file(text), policy, **options)[policy]

    return run
