"""Command lines that between them print every kind of JSON result, and the small tables that they read."""

from pathlib import Path

SAVED = Path(__file__).with_name("format-1")

FIT = "fit rows.csv --target y --ignore old --ignore new --ignore loss --ignore id --models tree --max-size 2 --jobs 1"
CHECK = "check rows.csv --truth y --pred old"
COMPARE = "compare rows.csv --truth y --pred old --pred new"
SCORED = "check scored.csv --truth y --score score"
FEW = "--trials 3 --jobs 1"
# Between them, the runs of a command fill every key that can hold an object or a list of objects.
RUNS = {
    "fit, list prior": FIT,
    "fit, code prior": f"{FIT} --no-holdout",
    "fit, groups": f"{FIT} --group family",
    "fit, a requirement": f"{FIT} --require recall>=0.6 --by site",
    "fit, not shown": f"{FIT} --require recall>=0.999",
    "fit, costs": f"{FIT} --cost yes=10",
    "fit, a band": f"{FIT} --abstain review --max-error 30%",
    "fit, an ID that is left out": FIT.replace(" --ignore id", ""),
    "fit, by time": f"{FIT} --time id",
    "fit, a number": "fit numbers.csv --target y --numeric --max-size 2",
    "predict, a number": "predict regressor-plain.json table.csv",
    "check, numbers": "check numbers.csv --truth y --pred x --cap 5",
    "explore": FIT.replace("fit", "explore") + " --require recall>=0.6",
    "explore, out of reach": FIT.replace("fit", "explore") + " --require recall>=0.9 --require precision>=0.95",
    "predict": "predict tree-list-prior.json table.csv",
    "predict, a reason": "predict tree-list-prior.json table.csv --reasons 1",
    "predict, scores": "predict linear-band.json table.csv --scores",
    "show": "show linear-band.json",
    "show, a number": "show regressor-plain.json",
    "export": "export linear-band.json --to sql",
    "verify, a walk": "verify linear-band.json",
    "verify, alone": "verify tree-list-prior.json",
    "verify, with groups and a table": "verify tree-groups.json table.csv",
    "check, counts": "check --errors 3 --rows 100 --max-error 5% --tried 4",
    "check, labels": CHECK,
    "check, requirements": f"{CHECK} --require recall>=0.8 --positive yes --prevalence 10%",
    "check, best of several": f"{CHECK} --pred new --max-error 15%",
    "check, subgroups and groups": f"{CHECK} --by site --group family",
    "check, a gap": f"{CHECK} --by site --require gap(recall)<=50%",
    "check, anytime": f"{CHECK} --anytime",
    "check, leakage": f"{CHECK} --train train.csv --id id",
    "check, losses": "check rows.csv --loss loss",
    "check, right answers": "check rows.csv --correct loss",
    "check, a fixed threshold": f"{SCORED} --threshold 0.5",
    "check, a chosen threshold": f"{SCORED} --require recall>=0.6",
    "check, a band": f"{SCORED} --abstain review --max-error 30%",
    "check, AUC": f"{SCORED} --require auc>=0.6",
    "check, costs": f"{CHECK} --cost yes=10 --cost no->yes=2",
    "check, a judge": "check scored.csv --truth trusted --pred old --judge new",
    "check, a table of predictions": f"{CHECK} --predictions rows.csv --id id",
    "check, a saved model": "check later.csv --model tree-list-prior.json",
    "compare, rows": COMPARE,
    "compare, groups and a margin": f"{COMPARE} --group family --margin 1%",
    "compare, subgroups": f"{COMPARE} --by site",
    "compare, recall": f"{COMPARE} --metric recall",
    "compare, costs": f"{COMPARE} --cost yes=10 --positive yes",
    "compare, losses": "compare scored.csv --loss loss --loss score",
    "plan, test set": "plan --max-error 20% --expect 5%",
    "plan, recall": "plan --max-error 20% --prevalence 10%",
    "plan, comparison": "plan --only-old 20% --only-new 5% --margin 1%",
    "plan, training set": "plan --max-error 20% --vc-dim 3",
    "plan, gap": "plan --gap 20% --class-size 100",
    "bound, VC dimension": "bound --errors 5 --rows 200 --vc-dim 3 --gap 20%",
    "bound, finite class": "bound --errors 0 --rows 200 --class-size 100",
    "bound, compression": "bound --errors 0 --rows 200 --compression 4",
    "bound, PAC-Bayes": "bound --errors 5.5 --rows 200 --kl 3",
    "capacity, class": "capacity intervals --rows 5",
    "capacity, points": "capacity halfspaces --points square.csv",
    "capacity, Rademacher": "capacity --formula x1+x2-t --points square.csv --rademacher",
    "capacity, matrix": "capacity --matrix square.csv",
    "capacity, graph": "capacity --graph edges.csv",
    "capacity, network": "capacity network --layers 2,3,1",
    "simulate pac": f"simulate pac --class thresholds --rows 20 {FEW}",
    "simulate hoeffding": f"simulate hoeffding --rows 20 {FEW}",
    "simulate selection": f"simulate selection --tried 5 {FEW}",
    "simulate version-space": f"simulate version-space --dim 2 --rows 10 {FEW}",
    "simulate ghost": f"simulate ghost --rows 20 {FEW}",
    "simulate srm": f"simulate srm --rows 30 --k 1 {FEW}",
    "simulate bias-variance": f"simulate bias-variance {FEW}",
    "simulate no-free-lunch": "simulate no-free-lunch --dim 2",
    "simulate coverage": f"simulate coverage table.csv --target repaid --rows 60 --models tree --max-size 2 {FEW}",
}


def rows(ids):
    lines = ["id,x,site,family,y,old,new,loss"]
    for place in ids:
        label, other = ("yes", "no") if place % 10 < 4 else ("no", "yes")
        old, new = (other if place % period == 0 else label for period in (9, 13))
        lines.append(f"{place},{place % 10},{'ab'[place % 3 > 0]},{place % 59},{label},{old},{new},{place % 7 / 10}")
    return "\n".join(lines)


def with_scores(table):
    head, *body = table.splitlines()
    more = (
        f"{line},{(9 - place % 10 + place % 3) / 11},{'' if place % 4 else line.split(',')[4]}"
        for place, line in enumerate(body)
    )
    return "\n".join([f"{head},score,trusted", *more])


TABLES = {
    "scored.csv": with_scores(rows(range(120))),
    "rows.csv": rows(range(120)),
    "train.csv": rows(range(200, 240)),
    "later.csv": "\n".join((SAVED / "table.csv").read_text(encoding="utf-8").splitlines()[:100]),
    "numbers.csv": "\n".join(["x,y", *(f"{place**2 % 97},{place**2 % 97 + place**3 % 11}" for place in range(400))]),
    "square.csv": "a,b\n0,0\n0,1\n1,0\n1,1\n",
    "edges.csv": "from,to\na,b\nb,c\nc,d\n",
}


def arguments(name, folder):
    for table, content in TABLES.items():
        (folder / table).write_text(content)
    paths = {
        path.name: path
        for path in (
            *folder.iterdir(),
            *SAVED.iterdir(),
            *SAVED.with_name("format-2").glob("linear-*"),
            SAVED.with_name("format-3") / "regressor-plain.json",
        )
    }
    return [*(str(paths.get(word, word)) for word in RUNS[name].split()), "--json"]
