"""A saved walk that was tampered with, and then sealed again, does not verify."""

import json

import pytest
from samples import REQUESTS, fitted, loans, with_sites

from errbound import verify
from errbound.storage.file import checksum, save_record

FRAME = with_sites(loans(900, noise=0.2))


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    path, found = tmp_path_factory.mktemp("walks") / "model.json", {}
    for kind in ("recall", "costs", "f1", "a floor and a ceiling by subgroup"):
        save_record(fitted(FRAME, models="linear", max_size=6, **REQUESTS[kind]), path)
        found[kind] = path.read_text()
    return found


def raise_the_limit(document):
    document["settings"]["asked"]["require"] = [{"metric": "recall", "limit": 0.9}]
    document["certificate"]["claims"][0] |= {"limit": 0.9, "bound": 0.9}


def move_the_threshold(document):
    for decision in (document["decision"], document["walk"]["steps"][-1]["decision"]):
        decision["at_least"] += 100


def drop_a_subgroup(document):
    kept = [place for place, claim in enumerate(document["certificate"]["claims"]) if claim["subgroup"] == "north"]
    document["certificate"]["claims"] = [document["certificate"]["claims"][place] for place in kept]
    for step in document["walk"]["steps"]:
        step["rates"] = [step["rates"][place] for place in kept]


def first_step(document):
    return document["walk"]["steps"][0]


def first_claim(document):
    return document["certificate"]["claims"][0]


# The request, the change, and the check that must fail.
TAMPERINGS = {
    "a higher limit": ("recall", raise_the_limit, "walk"),
    "a bound past the limit": ("recall", lambda each: first_claim(each).update(bound=0.81), "claims"),
    "another request": (
        "recall",
        lambda each: each["settings"]["asked"].update(require=[{"metric": "precision", "limit": 0.8}]),
        "claims",
    ),
    "more weight": ("recall", lambda each: first_step(each).update(weight=2.0), "walk"),
    "no weight at the start": ("recall", lambda each: first_step(each).update(weight=0.0), "walk"),
    "a step that failed": ("recall", lambda each: first_step(each)["rates"][0][0].update(tallies=[[1, 1, 9]]), "walk"),
    "a step made up": ("recall", lambda each: first_step(each)["rates"][0][0].update(tallies=[[0, 1, 999]]), "steps"),
    "a decision off the path": ("recall", lambda each: each["decision"].update(at_least=99.0), "claims"),
    "a moved threshold": ("recall", move_the_threshold, "steps"),
    "a lower bound on cost": (
        "costs",
        lambda each: first_claim(each).update(bound=first_claim(each)["observed"]),
        "bound",
    ),
    "an F1 of two": ("f1", lambda each: first_claim(each).update(bound=2.0), "bound"),
    "an F1 of three": ("f1", lambda each: first_claim(each).update(bound=3.0), "bound"),
    "a subgroup left out": ("a floor and a ceiling by subgroup", drop_a_subgroup, "steps"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", TAMPERINGS)
def test_it_is_caught(name, documents, tmp_path):
    kind, change, check = TAMPERINGS[name]
    path, document = tmp_path / "model.json", json.loads(documents[kind])
    path.write_text(documents[kind])
    assert verify(path, FRAME).verified
    change(document)
    path.write_text(json.dumps(document | {"checksum": checksum(document)}))
    result = verify(path, FRAME)
    assert check in [each.name for each in result.checks if not each.passed]
    assert (result.verified, result.claims) == (False, ())
