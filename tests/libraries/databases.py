"""Put a table into a real database, and run a query there."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import pandas as pd
import psycopg

TYPES = {"b": "boolean", "i": "bigint", "f": "float8", "M": "timestamp", "m": "interval"}


def quoted(name):
    return '"' + str(name).replace('"', '""') + '"'


def _type_of(column):
    if column.dtype == "float32" or pd.api.types.infer_dtype(column) == "date":
        return "real" if column.dtype == "float32" else "date"
    return TYPES.get(column.dtype.kind, "text") + "tz" * isinstance(
        column.dtype, pd.DatetimeTZDtype
    )


def labels_in(connection, saved, rows, dialect, table="rows"):
    """Give the labels in the rows' order, and check that nothing else was added."""
    rows = rows.reset_index(drop=True).assign(place=range(len(rows)))
    plain = {name: object for name, kind in rows.dtypes.items() if kind == "category"}
    rows = rows.astype(plain).infer_objects()
    kinds = (_type_of(column) for _, column in rows.items())
    columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in zip(rows, kinds, strict=True))
    connection.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
    connection.execute(f"CREATE TABLE {quoted(table)} ({columns})")
    cells = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
    if dialect == "sqlite":
        cells = [
            [str(c) if isinstance(c, pd.Timestamp | pd.Timedelta) else c for c in row]
            for row in cells
        ]
    if dialect == "duckdb":
        connection.register("new_rows", rows)
        connection.execute(f"INSERT INTO {quoted(table)} FROM new_rows")
    else:
        marks = ", ".join(["%s" if dialect == "postgres" else "?"] * rows.shape[1])
        target = quoted(table).replace("%", "%%" if dialect == "postgres" else "%")
        connection.cursor().executemany(f"INSERT INTO {target} VALUES ({marks})", cells)
    query = saved.to_sql((table,), dialect)
    # psycopg cannot read times as text in another datestyle.
    found = connection.execute(query, **({"binary": True} if dialect == "postgres" else {}))
    assert [each[0] for each in found.description] == [*map(str, rows), "cluster"]
    return [row[-1] for row in sorted(found.fetchall(), key=lambda row: row[-2])]


@contextmanager
def connected(dialect):
    """The clock is not UTC's, so that a date without a zone would show a wrong reading."""
    if dialect == "sqlite":
        with closing(sqlite3.connect(":memory:")) as connection:
            yield connection
        return
    with (
        duckdb.connect(config={"threads": 1}) if dialect == "duckdb" else _postgres() as connection
    ):
        connection.execute("SET TimeZone = 'Asia/Tokyo'")
        if dialect == "postgres":
            connection.execute("SET datestyle = 'SQL, DMY'")
        yield connection


@contextmanager
def _postgres():
    """Start a server of our own, which listens only on a socket in a temporary folder."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    path = os.pathsep.join([os.environ["PATH"], *debian])
    control = shutil.which("pg_ctl", path=path)
    assert control, "Install PostgreSQL for this test."
    user = "nobody" if os.geteuid() == 0 else None  # it will not run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(*arguments):
            command = [control, "--silent", "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, cwd=folder, user=user)

        run("initdb", "-o", "--username=tester --auth=trust --encoding=UTF8 --locale=C --no-sync")
        run("start", "--log", f"{folder}/log", "-o", f"-k {folder} -c listen_addresses=''")
        try:
            with psycopg.connect(
                host=folder, user="tester", dbname="postgres", autocommit=True
            ) as connection:
                yield connection
        finally:
            run("stop", "--mode=immediate")
