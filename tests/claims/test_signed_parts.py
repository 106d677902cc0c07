import numpy as np
import pytest
from scipy.stats import binom

from errbound.claims.metrics import MISS
from errbound.claims.rates import Method, Part, Quantity, Rate

GAP = Quantity(MISS, (Part(MISS, "bad", "east"), Part(MISS, "bad", "west", sign=-1)))
METHOD = Method(delta=0.1)


@pytest.mark.parametrize("upper", [True, False])
@pytest.mark.parametrize(("east", "west"), [(0.3, 0.1), (0.2, 0.2), (0.05, 0.5)])
def test_a_difference_of_rates_is_covered(east, west, upper):
    bounds = np.array(
        [
            [GAP.bound([Rate.of_rows(a, 20), Rate.of_rows(b, 15)], METHOD, 0.0, upper=upper) for b in range(16)]
            for a in range(21)
        ]
    )
    chances = np.outer(binom.pmf(range(21), 20, east), binom.pmf(range(16), 15, west))
    assert chances[bounds < east - west if upper else bounds > east - west].sum() <= METHOD.delta
    assert np.abs(bounds[6, 3] - GAP.observed([Rate.of_rows(6, 20), Rate.of_rows(3, 15)])) < 0.5


def test_doubt_in_a_part_that_takes_away_cannot_lower_the_bound():
    sure, doubted = Rate.of_rows(10, 100), Rate.of_rows(40, 100)._replace(if_lenient=Rate.of_rows(10, 100))
    assert GAP.bound([sure, doubted], METHOD, 0.0, upper=True) == GAP.bound([sure, sure], METHOD, 0.0, upper=True)
    assert GAP.bound([doubted, sure], METHOD, 0.0, upper=False) == GAP.bound([sure, sure], METHOD, 0.0, upper=False)
