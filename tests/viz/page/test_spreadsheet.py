import csv
import io
import re
import unicodedata

import numpy as np
import pandas as pd
import pytest

from ksil_viz.page.spreadsheet import as_csv

WIDE = "\N{FULLWIDTH EQUALS SIGN}"


def written(text, kind=object):
    table = pd.DataFrame({text: pd.array([text], kind)}, pd.Index([text], name="row"))
    head, line = csv.reader(io.StringIO(as_csv(table), newline=""))
    (cell,) = {head[1], *line}
    return cell


@pytest.mark.parametrize("kind", [object, "string", "category"])
@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("x;=1+1", "x;'=1+1"),
        ("x\t @SUM(1)", "x\t' @SUM(1)"),
        ("\n=1+1", "'\n'=1+1"),
        (f"{WIDE}1+1", f"'{WIDE}1+1"),
        ("-1+1", "'-1+1"),
        ("+1\n=2", "'+1\n'=2"),
        *((same, same) for same in ("+15550100", "-1", "-0.5", "a-b; c=d", "(-2, -1]")),
    ],
)
def test_text_stays_text_and_a_signed_number_stays_as_it_is(text, safe, kind):
    assert written(text, kind) == safe


def test_no_cell_begins_a_formula_wherever_a_spreadsheet_splits():
    rng, signs = np.random.default_rng(0), [*'=+-@;\t\r\n "x', WIDE, "\N{NO-BREAK SPACE}"]
    texts = ["".join(rng.choice(signs, 5)) for _ in range(2000)]
    whole = unicodedata.normalize("NFKC", as_csv(pd.DataFrame({"cluster": texts}, texts)))
    cells = {cell.strip(' "')[:1] for cell in re.split("[,;\t\r\n]", whole)}
    assert cells == {"", "'", "x", "i", "c"}
