"""The options of `pytest --virtual-gpus N`. Every pytest run loads this, so it imports little."""

from __future__ import annotations

import pytest

from devlint.output import FORMATS


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("devlint", "virtual GPUs (devlint)").addoption
    add(
        "--virtual-gpus",
        type=int,
        metavar="N",
        help="run the tests on N virtual GPUs: a model of CUDA that computes on the CPU",
    )
    add(
        "--lift-to-gpu",
        action="store_true",
        help="put what the tests make on virtual GPU 1, and fail on the project's own device bugs",
    )
    add("--devlint-report", metavar="FILE", help="write the device bugs to FILE as findings")
    add(
        "--devlint-format",
        choices=FORMATS,
        default="json",
        help="the format of --devlint-report (default: json)",
    )
    add(
        "--devlint-write-baseline",
        action="store_true",
        help="add the device bugs to the file that the setting `baseline` names",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Suites ask `is_available()` while they are imported."""
    options = early_config.known_args_namespace
    if options.virtual_gpus is not None or options.lift_to_gpu:
        from devlint.runtime.suite_plugin import start

        start(early_config)
    elif options.devlint_report is not None or options.devlint_write_baseline:
        flag = "--devlint-write-baseline" if options.devlint_report is None else "--devlint-report"
        raise pytest.UsageError(f"{flag} needs --virtual-gpus N or --lift-to-gpu")
