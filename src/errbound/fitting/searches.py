"""Which searches run for each family, and at which sizes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from errbound.fitting.job import FitJob
from errbound.fitting.user_estimator import learn_outside
from errbound.models.families import READABLE_FAMILIES, Model
from errbound.search.additive import learn_linear_rules, learn_scorecards
from errbound.search.ensembles import learn_boosting, learn_forest
from errbound.search.kernel_machines import learn_kernel_machine
from errbound.search.lists import learn_lists
from errbound.search.training import Training
from errbound.search.trees import learn_trees
from errbound.storage.provenance import Settings
from errbound.tables.schema import Column

Learner = Callable[[Training, Sequence[int]], Sequence[Model]]
# With more labels each search is slow, and a decision gets the same ones as plain error.
_MOST_LABELS_RANKED = 4


@dataclass(frozen=True, eq=False)
class Search:
    """`learn` gives a ladder of models, and always as many for the same sizes.

    One that `is_variant` is seldom far better than the rest of its family, so it is the first to go where time matters.
    Where a threshold can be moved, a model of the log odds learns with the classes' costs to the power `tilt`.
    Under a limit on a gap, it learns with the share `pull` of the shifts that would close that.
    """

    family: str
    learn: Learner
    is_variant: bool = False
    tilt: float = 0.0
    pull: float = 1.0

    @property
    def is_readable(self) -> bool:
        return self.family in READABLE_FAMILIES


def listed_searches(job: FitJob, target: Column, *, has_decision: bool = False) -> list[Search]:
    """They differ in what suits clean, intricate data and what suits noisy data. The slowest come first."""
    literals, families = job.settings.max_literals, job.settings.families
    boosting, forest = partial(learn_boosting, n_rounds=400, rate=0.06), partial(learn_forest, n_trees=100)
    shaped = partial(learn_linear_rules, thresholds=True)
    straight = partial(learn_linear_rules, max_tests=1, thresholds=False)
    linear = [
        Search("linear", partial(shaped, max_tests=min(2, literals), ridge=3.0)),
        Search("linear", partial(straight, ridge=1.0)),
    ]
    if has_decision and len(target.categories) <= _MOST_LABELS_RANKED:
        # A rare class has few rows, and a ranking of them gains much from being held to small weights.
        linear = [
            *(
                Search("linear", partial(shaped, max_tests=min(3, literals), ridge=ridge), tilt=tilt)
                for ridge, tilt in ((5.0, 0.5), (7.0, 0))
            ),
            *(Search("linear", partial(straight, ridge=ridge)) for ridge in (3.0, 20.0)),
        ]
    searches = [
        *(Search("estimator", partial(learn_outside, estimator, target)) for estimator in job.estimators),
        Search("boosting", partial(boosting, depth=7)),
        Search("boosting", partial(boosting, depth=3), is_variant=True),
        Search("forest", partial(forest, fewest=2)),
        Search("forest", partial(forest, fewest=12), is_variant=True),
        Search("kernel", partial(learn_kernel_machine, penalty=100.0, reach=2.0)),
        Search("kernel", partial(learn_kernel_machine, penalty=10.0, reach=0.5)),
        Search("kernel", partial(learn_kernel_machine, penalty=1.0, reach=2.0), is_variant=True),
        Search("linear", partial(shaped, max_tests=literals, ridge=0.25), is_variant=True),
        *linear,
        Search("scorecard", partial(learn_scorecards, max_tests=literals, ridge=0.05)),
        Search("scorecard", partial(learn_scorecards, max_tests=1, ridge=1.0), is_variant=True),
        # A decision weighs the classes itself, and lists are slow to learn from weighted rows, so it has just one.
        *(
            [Search("list", partial(learn_lists, max_literals=literals, caution=1.0), is_variant=True)]
            if not has_decision
            else []
        ),
        Search("list", partial(learn_lists, max_literals=literals, caution=4.0)),
        Search("tree", partial(learn_trees, n_tried=8), is_variant=True),
        Search("tree", partial(learn_trees, n_tried=1)),
    ]
    return [each for each in searches if each.family in families and not (each.is_variant and "blend" in families)]


def coded_searches(settings: Settings) -> list[Learner]:
    literals = settings.max_literals
    by_family: dict[str, list[Learner]] = {
        "scorecard": [
            partial(learn_scorecards, max_tests=literals, ridge=0.05),
            partial(learn_scorecards, max_tests=1, ridge=0.5),
        ],
        "list": [partial(learn_lists, max_literals=literals, caution=caution) for caution in (1.0, 4.0)],
        "tree": [partial(learn_trees, n_tried=n_tried) for n_tried in (8, 1)],
    }
    return [learn for family, learners in by_family.items() if family in settings.families for learn in learners]


def size_ladder(largest: int, growth: float) -> list[int]:
    """Sizes from 0 to `largest`, each about `growth` times the last.

    >>> size_ladder(64, 2**0.5)
    [0, 1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64]
    """
    sizes, size = {0, largest}, float(largest)
    while size >= 1:
        sizes.add(round(size))
        size /= growth
    return sorted(sizes)
