"""Run the examples of a manual's page, today's or a released one."""

import re
import sys
from contextlib import chdir
from types import SimpleNamespace

import pytest

from ksil_viz.widgets.base import CardWidget
from tests.annotated import Annotated


def blocks(text):
    """List a Markdown page's fenced blocks, each as its language and its code."""
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S)


def run_python(examples, folder):
    """Run the blocks that are Python in one namespace, as a reader would, with no card in error."""
    namespace = {}
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        # anndata itself would hold the whole test run to an older pandas.
        patch.setitem(sys.modules, "anndata", SimpleNamespace(AnnData=Annotated))
        for language, code in examples:
            if language == "python":
                exec(code, namespace)
    assert not [
        each.error for each in namespace.values() if isinstance(each, CardWidget) and each.error
    ]
