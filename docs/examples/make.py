"""Writes the made-up tables beside this file."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit, logit


def payments(generator, n_rows=2000, prevalence=0.15, shift=2.2):
    is_fraud = generator.random(n_rows) < prevalence
    signal = generator.normal(shift * is_fraud)
    chance = expit(logit(prevalence) + shift * signal - shift**2 / 2)
    return pl.DataFrame({"label": np.where(is_fraud, "fraud", "fine"), "score": chance.round(3)})


def answers(generator, n_rows=10_000, n_trusted=200):
    choices, truth = np.array(list("ABCD")), generator.integers(4, size=n_rows)
    other, is_wrong = (truth + generator.integers(1, 4, n_rows)) % 4, generator.random(n_rows) < 0.2
    is_misjudged = generator.random(n_rows) < np.where(is_wrong, 0.05, 0.03)
    return pl.DataFrame(
        {
            "answer": choices[np.where(is_wrong, other, truth)],
            "judge": choices[np.where(is_misjudged, other, truth)],
            "trusted": pl.Series(choices[truth]).scatter(generator.permutation(n_rows)[n_trusted:], None),
        }
    )


def loans(generator, n_rows=4000, first="2024-01-01", n_days=730):
    income = np.round(generator.lognormal(3.8, 0.45, n_rows))
    debt, late = generator.beta(2, 5, n_rows).round(2), generator.poisson(0.5, n_rows)
    home = generator.choice(["own", "mortgage", "rent"], n_rows)
    chance = expit(-5.5 + 9 * debt + 1.4 * late + 1.3 * (home == "rent") - 3 * np.log(income / 45))
    return pl.DataFrame(
        {
            "id": [f"{first[2:4]}{first[5:7]}-{place:04}" for place in range(n_rows)],
            "applied": np.datetime64(first) + np.sort(generator.integers(n_days, size=n_rows)),
            "income": income.astype(int),
            "debt_ratio": debt,
            "late_payments": late,
            "home": home,
            "status": np.where(generator.random(n_rows) < chance, "bad", "good"),
        }
    )


def history(generator):
    return loans(generator.spawn(1)[0], 3000)


def january(generator):
    return loans(generator, 600, "2026-01-01", 31)


def february(generator):
    return loans(generator, 500, "2026-02-01", 28).with_columns(pl.col("income") * 1000)


def hiring(generator, n_rows=4000):
    merit = generator.normal(size=n_rows)
    columns = {"sex": generator.choice(["F", "M"], n_rows), "age": generator.choice(["under 40", "40 or over"], n_rows)}
    for name in ("hired", "shortlisted"):
        columns[name] = np.where(merit + generator.normal(0, 0.4, n_rows) > 0.5, "yes", "no")
    return pl.DataFrame(columns)


def graded(generator, n_rows=3000):
    true = generator.choice([1, 2, 3, 4, 5], n_rows, p=[0.03, 0.05, 0.12, 0.3, 0.5])
    judge = (true + generator.choice([-1, 0, 1], n_rows, p=[0.05, 0.8, 0.15])).clip(1, 5)
    rows = pl.DataFrame({"llm": judge, "human": true})
    return rows.with_columns(pl.when(pl.Series(generator.random(n_rows) < 0.07)).then("human").alias("human"))


def tickets(generator, n_rows=3000):
    queues, confidence = np.array(["billing", "fault", "legal", "sales"]), generator.beta(4, 0.8, n_rows).round(3)
    true = generator.integers(4, size=n_rows)
    routed = (true + (generator.random(n_rows) > confidence) * generator.integers(1, 4, n_rows)) % 4
    return pl.DataFrame({"queue": queues[true], "routed": queues[routed], "confidence": confidence})


def march(generator):
    return payments(generator.spawn(1)[0])


def deliveries(generator, n_rows=2000):
    quoted = generator.uniform(20, 60, n_rows).round()
    minutes = (quoted * generator.lognormal(0, 0.1, n_rows)).round()
    return pl.DataFrame({"minutes": minutes, "quoted": quoted, "earliest": quoted - 8, "latest": quoted + 10}).cast(int)


if __name__ == "__main__":
    for make in (payments, answers, loans, history, january, february, hiring, graded, tickets, march, deliveries):
        make(np.random.default_rng(0)).write_csv(Path(__file__).with_name(f"{make.__name__}.csv"))
