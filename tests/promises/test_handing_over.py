"""No model file, page or export holds a value of an unused column, a rare category, a quoted cell or a row."""

import base64
import re
import zipfile

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import errbound
from errbound import CertifiedClassifier

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")

N = 600


def marked_table(seed, n_rare):
    """The label turns on `income` and `job`. Every secret starts with "zq"."""
    generator = np.random.default_rng(seed)
    income, job = generator.normal(50, 15, N).round(1), generator.choice(["cook", "nurse", "pilot"], N).astype(object)
    y = np.where(income + 25 * (job == "pilot") + generator.normal(0, 4, N) > 58, "good", "bad")
    cells = income.astype(str).astype(object)
    cells[generator.choice(N, n_rare, replace=False)] = [f"zqcall{each}" for each in range(n_rare)]
    job[generator.choice(N, 3 * n_rare, replace=False)] = [f"zqrare{each % 3}" for each in range(3 * n_rare)]
    unused = {
        "email": [f"zq{each}@example.org" for each in generator.integers(40, size=N)],
        "team": generator.choice(["zqred", "zqblue", "ZQBLUE"], N),
        "note": [f"zqnote {each} is a sentence of many more words" for each in range(N)],
        "skipped": generator.choice(["zqleft", "zqright"], N),
    }
    return pl.DataFrame({**unused, "income": cells.tolist(), "job": job.tolist(), "y": y})


def secrets_in(path):
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as book:
            text = " ".join(book.read(name).decode() for name in book.namelist())
    else:
        text = path.read_text(encoding="utf-8")
    pictures = (base64.b64decode(each).decode() for each in re.findall(r"base64,([^\"]+)", text))
    text = re.sub(r'[A-Za-z0-9+/=]{40,}|"bits": ".*"', "", text) + " ".join(pictures)
    return set(re.findall(r"zq(?:call|rare|red|blue|note|left|right|title|\d+@)", text, re.IGNORECASE))


@pytest.mark.slow
@settings(max_examples=14, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    seed=st.integers(0, 1000),
    n_rare=st.integers(1, 4),
    family=st.sampled_from(["tree", "list", "scorecard", "linear", "tree --no-holdout", "boosting"]),
    asked=st.sampled_from([[], ["--positive", "bad", "--require", "recall>=0.6"]]),
)
def test_planted_markers_reach_nothing_that_is_written(run, tmp_path_factory, seed, n_rare, family, asked):
    folder, options = tmp_path_factory.mktemp("handed"), ["--models", *family.split()]
    (table := folder / "rows.csv").write_text("zqtitle export\n\n" + marked_table(seed, n_rare).write_csv())
    options += [] if "--no-holdout" in options else asked
    outputs = ["--out", model := folder / "model.json", "--report", folder / "fit.html"]
    outcome = run("fit", table, "--target", "y", "--ignore", "skipped", *options, *outputs)
    assert (outcome.code, "zqcall" in outcome.err) == (0, True)
    assert run("show", model, "--report", folder / "show.html").code == 0
    for ending in ["py"] if family == "boosting" else ["sql", "py", "xlsx"]:
        assert run("export", model, "--out", folder / f"export.{ending}").code == 0
    allowed = {"zqred", "zqblue", "ZQBLUE"} if "team" in errbound.load(model)._record.model.columns else set()
    for path in set(folder.iterdir()) - {table}:
        assert {each.lower() for each in secrets_in(path) - allowed} == set(), path.name
    assert errbound.verify(model, table)


@pytest.mark.slow
def test_nor_what_python_writes_from_a_model_in_memory(tmp_path):
    frame = marked_table(0, 4).cast({"skipped": pl.Enum(["zqleft", "zqright"])})
    model = CertifiedClassifier("tree", max_size=2).fit(frame.drop("y"), frame["y"])
    assert model._record.model.columns == {"income", "job"}
    model.save(tmp_path / "model.json")
    errbound.write_report(model, tmp_path / "page.html")
    (tmp_path / "notebook.html").write_text(model._repr_mimebundle_()["text/html"])
    for ending in ("sql", "py", "xlsx"):
        errbound.export(model, out=tmp_path / f"export.{ending}")
    assert [path.name for path in tmp_path.iterdir() if secrets_in(path)] == []
    assert secrets_in(frame.write_csv(tmp_path / "rows.csv") or tmp_path / "rows.csv")
