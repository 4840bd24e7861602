"""Which cases of a slow test run every time, and which wait for `make release-check`."""

import pytest


def release_only(*values):
    return pytest.param(*values, marks=pytest.mark.release)


def one_in(step, cases):
    """Every `step`-th case runs each time, and the others before a release."""
    return [release_only(case) if at % step else case for at, case in enumerate(cases)]
