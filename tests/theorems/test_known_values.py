"""Values computed at 50 digits and rounded to nearest at 15. Ours must be close, and never on the unsafe side."""

import json
import math
from dataclasses import replace
from pathlib import Path

import pytest

from errbound import bound, plan
from errbound import theorems as t
from errbound.tails.kl import kl_upper
from errbound.theorems.catalogue import CLASS_BOUNDS
from errbound.theorems.class_bound import Case
from errbound.theorems.hypergeometric import HYPERGEOMETRIC

CASES = json.loads(Path(__file__).with_name("known_values.json").read_text())
FORMS = {"sauer_sum": "sum", "sauer_exp": "exponential", "poly_plus_one": "polynomial"}


def complexity(c):
    if "growth" in c:
        return t.Complexity(log_growth=lambda n: t.log_growth_upper(n_points=n, vc_dim=c["d"], form=FORMS[c["growth"]]))
    if "d" in c:
        return t.Complexity(vc_dim=c["d"])
    return t.Complexity(log_size=math.log(c["H"]) if "H" in c else c.get("ln_H") or t.log_size_bits(c["log2_H"]))


def counts(c):
    return {"n_errors": c.get("k", 0), "n_rows": c.get("n") or c["m"], "delta": c["delta"]}


def sample(c):
    return {"n_rows": c["n"], "delta": c["delta"]}


def upper(theorem):
    return lambda c: t.class_error_upper(complexity(c), **counts(c), theorem=theorem, n_ghost=c.get("m_prime"))


def gap(theorem):
    """Unclipped, so that values above 1 test the formula too."""

    def evaluate(c):
        value = t.class_gap_upper(complexity(c), **sample(c), theorem=theorem)
        case = Case(complexity(c), 0, c["n"], math.log(c["delta"]))
        return value if value < 1 else CLASS_BOUNDS[f"{theorem}/1"].formula(case)

    return evaluate


def rows(theorem, goal="max_error"):
    return lambda c: t.sufficient_rows(complexity(c), **{goal: c["eps"]}, delta=c["delta"], theorem=theorem)


def hoeffding(c):
    return "finite-hoeffding-two-sided" if c["sides"] == 2 else "finite-hoeffding"


def marked(c):
    case = Case(complexity(c), c["k"], c["m"], math.log(c["delta"]))
    return HYPERGEOMETRIC.workings(replace(case, n_ghost=c["m_prime"]))["K"]


def betting(c):
    losses = c["pattern"] * c["repeat"]
    n_planned = len(losses) if c["mode"] == "fixed_n" else None
    return t.betting_loss_upper(losses, delta=c["delta"], n_planned=n_planned, cap=c["c"])


def posterior(c, **options):
    return bound(n_errors=c["q"] * c["n"], kl=c["KL"], **sample(c), **options)


COMPUTE = {
    "growth_sauer_sum": lambda c: t.growth_upper(n_points=c["n"], vc_dim=c["d"]),
    "ln_growth": lambda c: complexity(c).log_growth(c["n"]),
    "growth_intervals": lambda c: t.growth_upper(n_points=c["n"], vc_dim=2),
    "growth_affine_halfspaces": lambda c: 2 * t.growth_upper(n_points=c["n"] - 1, vc_dim=c["p"]),
    "ln_size_decision_lists": lambda c: t.log_size_decision_lists(c["attributes"], c["k"], contradictory_tests=True),
    "prob_some_coin_flipper_perfect": lambda c: t.luck_chance(n_errors=0, n_rows=c["n"], n_tried=c["H"]),
    "test_set_upper": lambda c: t.holdout_error_upper(**counts(c)),
    "test_set_lower": lambda c: t.holdout_error_lower(**counts(c)),
    "finite_class_exact_upper": upper(None),
    "occam_exact_upper": lambda c: bound(**counts(c), bits=c["bits"]).error_upper,
    "kl_inverse_upper": lambda c: kl_upper(c["q"], c["c"]),
    "kl_test_upper": lambda c: t.kl_loss_upper(mean_loss=c["k"] / c["n"], **sample(c)),
    "hoeffding_finite_gap": lambda c: gap(hoeffding(c))(c),
    "realizable_finite_upper": upper("finite-consistent"),
    "empirical_bernstein_upper": lambda c: t.bernstein_loss_upper(
        mean_loss=c["mean"], variance=c["variance"], **sample(c)
    ),
    "anytime_uniform_mixture_upper": lambda c: t.anytime_error_upper(**counts(c)),
    "betting_upper": betting,
    "vc_classical_gap": gap("vc-1971"),
    "vapnik_closed_form_gap": gap("vc-vapnik-closed-form"),
    "vapnik_pessimistic_gap": gap("vc-vapnik"),
    "vapnik_relative_upper": upper("vc-relative"),
    "parrondo_van_den_broek_gap": gap("vc-parrondo"),
    "devroye_gap": gap("vc-devroye"),
    "massart_gap": gap("vc-massart"),
    "rademacher_penalty_gap": gap("vc-rademacher-penalty"),
    "empirical_rademacher_gap": lambda c: t.rademacher_error_upper(**counts(c), rademacher=c["rad"]),
    "vc_realizable_upper": upper("vc-consistent"),
    "hypergeometric_inverse_K": marked,
    "hypergeometric_upper": upper(None),
    "hypergeometric_lower": lambda c: t.class_error_lower(complexity(c), **counts(c)),
    "compression_upper": lambda c: t.compression_error_upper(**counts(c), n_kept=c["s"]),
    "campi_garatti_upper": lambda c: t.campi_garatti_error_upper(**sample(c), n_kept=c["s"]),
    "pac_bayes_kl_upper": lambda c: t.pac_bayes_loss_upper(mean_loss=c["q"], kl=c["KL"], **sample(c)),
    "pac_bayes_mcallester_upper": lambda c: posterior(c, theorem="pac-bayes-pinsker").error_upper,
    "majority_vote_first_order_upper": lambda c: posterior(c).vote_error_upper,
    "n_realizable_finite": rows("finite-consistent"),
    "n_realizable_finite_exact": rows(None),
    "n_uniform_finite": lambda c: rows(hoeffding(c), "gap")(c),
    "n_erm_excess_finite": rows(None, "excess"),
    "n_test_set": lambda c: plan(max_error=c["eps"], allowed_errors=c["k"], delta=c["delta"]).n_rows,
    "n_vc_classical": rows("vc-1971", "gap"),
    "n_vapnik_closed_form": rows("vc-vapnik-closed-form", "gap"),
    "n_vc_realizable_growth": rows("vc-consistent"),
    "n_blumer": rows("vc-blumer"),
    "n_shawe_taylor_anthony_biggs": rows("vc-shawe-taylor"),
    "n_hypergeometric_realizable": rows(None),
    "n_lower_realizable": lambda c: t.necessary_rows(vc_lower=c["d"], max_error=c["eps"], delta=c["delta"]),
    "n_lower_agnostic": lambda c: t.necessary_rows(vc_lower=c["d"], excess=c["eps"], delta=c["delta"]),
}


@pytest.mark.parametrize(("name", "inputs", "right"), CASES, ids=[case[0] for case in CASES])
def test_known_value(name, inputs, right):
    value = COMPUTE[name](inputs)
    if isinstance(right, int):
        assert value == right
        return
    right = min(right, 1.0) if name.endswith("_upper") else right
    outward = right - value if name.endswith("_lower") else value - right
    assert -5e-15 * right <= outward <= 1e-10 * right
