"""Real databases and a real spreadsheet. Where one is missing its tests are skipped, unless REQUIRE_PROGRAMS is set."""

import getpass
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from datetime import date, timedelta, timezone
from pathlib import Path
from uuid import uuid4

import duckdb
import openpyxl
import polars as pl
import psycopg
import pymysql
import pytest

import errbound

TYPES = {
    pl.Float64: "DOUBLE PRECISION",
    pl.Float32: "REAL",
    pl.Decimal(18, 3): "DECIMAL(18, 3)",
    pl.Int32: "INTEGER",
    pl.Int64: "BIGINT",
    pl.Boolean: "BOOLEAN",
    pl.String: "TEXT",
    pl.Date: "DATE",
    pl.Datetime("us", "UTC"): "TIMESTAMPTZ",
    pl.Datetime("us"): "TIMESTAMP",
}
OWN_TYPES = {
    "mysql": {
        pl.Float32: "FLOAT",
        pl.Boolean: "BIT(1)",
        pl.Datetime("us", "UTC"): "TIMESTAMP(6) NULL",
        pl.Datetime("us"): "DATETIME(6)",
    },
    "spark": {
        pl.Float64: "DOUBLE",
        pl.String: "STRING",
        pl.Datetime("us", "UTC"): "TIMESTAMP",
        pl.Datetime("us"): "TIMESTAMP_NTZ",
    },
}
# So that a query that leans on the session's zone would be wrong.
ZONE = "Asia/Kolkata"


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    if found is None:
        (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(f"there is no {name} to run the export in")
    return Path(found).resolve()


@contextmanager
def postgres():
    """A server of its own, which listens only on a socket in its own folder."""
    programs = program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"))).parent
    with tempfile.TemporaryDirectory() as folder:
        # PostgreSQL will not run as root.
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)

        def run(name, *arguments):
            command = [programs / name, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, timeout=120, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        settings = f"-F -k {folder} -p 5432 -c listen_addresses='' -c jit=off"
        run("pg_ctl", "start", "-w", "-l", f"{folder}/log", "-o", settings)
        try:
            with psycopg.connect(host=folder, port=5432, user="test", dbname="postgres", autocommit=True) as connection:
                yield connection
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@contextmanager
def mariadb():
    """Likewise. Its connection is one on which a query that leans on the collation would be wrong."""
    server, installer = program("mariadbd", "/usr/sbin"), program("mariadb-install-db")
    with tempfile.TemporaryDirectory() as folder:
        own = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=4M", f"--user={getpass.getuser()}"]
        setup = [installer, *own, "--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(setup, check=True, timeout=120, capture_output=True)
        settings = ["--skip-networking", f"--socket={folder}/socket", f"--log-error={folder}/log"]
        with subprocess.Popen([server, *own, *settings, "--innodb-flush-log-at-trx-commit=0"]) as process:
            try:
                deadline = time.monotonic() + 120
                while not Path(folder, "socket").exists() and process.poll() is None and time.monotonic() < deadline:
                    time.sleep(0.05)
                options = {"user": "root", "collation": "utf8mb4_unicode_ci", "autocommit": True}
                with pymysql.connect(unix_socket=f"{folder}/socket", **options) as connection:
                    connection.query("CREATE DATABASE test CHARACTER SET utf8mb4")
                    connection.select_db("test")
                    yield connection
            finally:
                process.kill()


@contextmanager
def spark():
    """On loopback. Its queries are interpreted, since compiling them takes longer than so few rows do."""
    program("java")
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
        settings = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "spark.sql.warehouse.dir": folder,
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.codegen.wholeStage": "false",
            "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        }
        with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
            yield session


class Database:
    """A session in a zone that is not UTC."""

    def __init__(self, dialect, connection):
        self.dialect, self._connection = dialect, connection
        self.set_zone("+05:30" if dialect == "mysql" else ZONE)

    def set_zone(self, zone):
        if self.dialect != "sqlite":
            self.rows(f"SET time_zone = '{zone}'" if self.dialect == "mysql" else f"SET TIME ZONE '{zone}'")

    def name(self, text):
        mark = "`" if self.dialect in ("mysql", "spark") else '"'
        return mark + text.replace(mark, mark * 2) + mark

    def load(self, rows, table="input", types=None):
        """`types` are the database's own, for some of the columns."""
        own = TYPES | OWN_TYPES.get(self.dialect, {})
        types = {name: own[kind] for name, kind in rows.schema.items()} | (types or {})
        if self.dialect == "spark":
            rows.write_parquet(path := Path(self._connection.conf.get("spark.sql.warehouse.dir")[5:], uuid4().hex))
            casts = (f"CAST({self.name(each)} AS {kind}) AS {self.name(each)}" for each, kind in types.items())
            self._connection.read.parquet(str(path)).selectExpr(*casts).createOrReplaceTempView(table)
            return
        self.rows(f"DROP TABLE IF EXISTS {self.name(table)}")
        self.rows(f"CREATE TABLE {self.name(table)} ({', '.join(f'{self.name(a)} {b}' for a, b in types.items())})")
        # SQLite has only doubles, so a single-precision number is sent as it prints.
        cells = rows.with_columns(pl.col(pl.Float32).cast(pl.String).cast(pl.Float64)).rows()
        if self.dialect in ("sqlite", "mysql"):
            cells = [tuple(map(_as_iso_text if self.dialect == "sqlite" else _in_session_zone, row)) for row in cells]
        marks = ", ".join(["%s" if self.dialect in ("postgres", "mysql") else "?"] * rows.width)
        cursor = self._connection if self.dialect == "duckdb" else self._connection.cursor()
        cursor.executemany(f"INSERT INTO {self.name(table)} VALUES ({marks})", cells)

    def can_hold(self, rows):
        """The rows, less what MySQL has no place for: NaN, infinity, and a TIMESTAMP until 1970."""
        if self.dialect != "mysql":
            return rows
        numbers, times = pl.col(pl.Float64), pl.col(pl.Datetime("us", "UTC"))
        return rows.with_columns(
            pl.when(numbers.is_finite()).then(numbers), pl.when(times.dt.epoch("s") > 0).then(times)
        )

    def some(self, cases, n_in_spark=4):
        """Spark takes a second to plan a query, so it gets only the first few."""
        return cases[:n_in_spark] if self.dialect == "spark" else cases

    def rows(self, query):
        if self.dialect == "spark":
            return list(map(tuple, self._connection.sql(query).collect()))
        cursor = self._connection if self.dialect == "duckdb" else self._connection.cursor()
        cursor.execute(query)
        return list(cursor.fetchall()) if cursor.description else []


def _as_iso_text(cell):
    if getattr(cell, "tzinfo", None):
        cell = cell.astimezone(timezone(timedelta(hours=-5)))
    return cell.isoformat() if isinstance(cell, date) else cell


def _in_session_zone(cell):
    return cell.astimezone(timezone(timedelta(hours=5.5))) if getattr(cell, "tzinfo", None) else cell


@contextmanager
def database(dialect):
    opened = {
        "duckdb": duckdb.connect,
        "sqlite": lambda: closing(sqlite3.connect(":memory:")),
        "postgres": postgres,
        "mysql": mariadb,
        "spark": spark,
    }
    with opened[dialect]() as connection:
        yield Database(dialect, connection)


def selected(server, model, table="input"):
    query = errbound.export(model, to="sql", dialect=server.dialect, from_table=table, keep="id")
    return [label for _, label in sorted(server.rows(query))]


def exported_function(model):
    """The Python file's `predict`, with None for a row that it refuses."""
    exec(compile(errbound.export(model, to="python"), "model.py", "exec"), module := {})

    def predict(row):
        with suppress(ValueError):
            return module["predict"](row)

    return predict


def recalculated(books, folder):
    """Type each table into its workbook, and have LibreOffice work out the sheet of rows. Gives each sheet's cells."""
    office, paths = program("soffice"), []
    for place, (content, rows) in enumerate(books):
        paths.append(folder / f"{place}.xlsx")
        paths[-1].write_bytes(content)
        book = openpyxl.load_workbook(paths[-1])
        for heading in book["Rows"][1]:
            if heading.value == "prediction":
                break
            for line, value in enumerate(rows.get(heading.value, [1] * len(next(iter(rows.values())))), 2):
                cell = book["Rows"].cell(line, heading.column, value)
                cell.data_type = "s" if isinstance(value, str) else cell.data_type
        book.save(paths[-1])
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [office, profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "done", *paths]
    subprocess.run(command, check=True, timeout=600, capture_output=True)
    return [list(openpyxl.load_workbook(folder / "done" / path.name, data_only=True)["Rows"].values) for path in paths]
