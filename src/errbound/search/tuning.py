"""The constants that shape the search. They decide how good the models are and how soon they come, never a guarantee.

The values were set by runs on public tables and by `benchmarks/tightness.py`, which is the way to judge a change. Each
comment gives a meaning and the reason to have the constant at all; no value is claimed to be the best.

A price is what one test must earn: in mistakes for a list, and in nats of log-loss for an additive model.

Constants that a compiled kernel reads are in the kernel's own file, since Numba's cache would not see a change here.
"""

from fractions import Fraction

# Every readable family

# Share of the nats needed to name a test that it pays with no code: one picked from many is more often just lucky.
SHARE_OF_CHOICE_COST = 0.3
# How far a threshold may stray from its quantile to be a rounder number, in steps between quantiles.
THRESHOLD_SLACK = 0.25
# A cut joins the grid if, in one of a tree's first splits, it saves this many nats and this share of the log-loss. Less
# is mostly noise.
SPLITS_SHARPENED, SHARP_GAIN, SHARP_SHARE = 8, 3.0, 0.02
# The least that a change to a list or an additive model must gain, so that rounding cannot send the search in circles.
LEAST_IMPROVEMENT = 1e-3

# Twins

# Columns of numbers repeat each other if their ranks correlate this well, over this many rows at least and at most.
TWIN_CORRELATION, FEWEST_FOR_TWINS, MOST_FOR_TWINS = 0.99, 30, 5000
# Unless their difference goes with a label by this many standard deviations, within so many bands of one of them.
TWIN_DEVIATIONS, TWIN_BANDS = 5.0, 16

# Very wide tables

# A search sees as many columns as there are draws, within these limits.
FEWEST_SCREENED, MOST_SCREENED = 200, 2000
# The bins of a number in which its labels are compared. Few can show a peak, and many would blur the test.
BINS_SCREENED = 4

# Trees

# The deepest leaf. It keeps a tree printable, and its recursion shallow.
TREE_MAX_DEPTH = 24
# Branches grown for each one allowed, since a split may mend no error until those below it are made.
TREE_OVERGROWTH = 3
# A smaller tree is grown as if it had this size, so that it too has branches to choose from.
TREE_LEAST_SIZE_GROWN = 8
# What the level below a split counts for: less than 1, so that of two orders of the same tests the better comes first.
SHARE_OF_NEXT_LEVEL = 0.8

# Decision lists

# Conjunctions kept at each step in building a rule, since the best first test is often not in the best rule.
BEAM_WIDTH = 4
# Rows' worth of weight added to each side of a test that opens a rule, so that a tiny pure side does not win.
BEAM_SMOOTHING = 1.0
# The first price, in multiples of the most that a rule could earn, so that the first round only finds what is on offer.
LIST_FIRST_PRICE = 2.0
# The price's factor from round to round. A slower fall adds rules in a better order, and takes longer.
LIST_PRICE_FALL = 0.6
# The last price, below which rules only fit single rows. Under a code it is for each nat, and a test has several.
LIST_LEAST_PRICE = 0.3
LIST_LEAST_PRICE_UNDER_CODE = 0.15
# Growth in the hope for a label each time that it is passed over, since other rules may have made room for it.
LIST_HOPE_GROWTH = 1.2
# The share of its price that a rule may fall short by and still stay, since later rules lean on it.
RULE_SHORTFALL_ALLOWED = 0.5

# The path of logistic models behind scorecards and linear rules

# The first price, in nats for each row. No feature earns that, so the first round only finds what is on offer.
PATH_FIRST_PRICE = 100
# The price's factor from round to round. A slower fall shares features better among the labels, and takes longer.
PATH_PRICE_FALL = 0.7
# Each round visits every label, so with this many or more it falls faster.
MANY_LABELS, PRICE_FALL_OF_MANY = 5, 0.55
# The last price where tests can be chosen. Among so many, some always earn this by luck.
PATH_LEAST_PRICE = 0.5
# The last price where only whole columns are on offer. They are few, and many weak ones add up.
PATH_LEAST_PRICE_OF_COLUMNS = 0.02
# The path runs on to this multiple of the largest size, so that early features can be dropped for later ones.
PATH_OVERGROWTH = 1.15
# It then shrinks to this share of the largest size. Each step is a refit, so it does not go all the way.
PATH_SHRINKS_TO = Fraction(2, 3)
# Rows added to each label's count for its first intercept, so that an absent label has finite log odds.
LABEL_PSEUDOCOUNT = 0.5
# Moves that may prove worse than forecast before a label gives up at this price. Each wastes a refit.
MAX_REFUSALS = 1
# A row whose residual is below this is put in play only by chance, and then stands for the others like it.
SMALL_RESIDUAL = 0.08
# About how many easy rows are in play, and the least share of them, so that no one row stands for too many.
EASY_ROWS_IN_PLAY = 500
LEAST_SHARE_IN_PLAY = 0.02
# If this share of the easy rows would be in play anyway, all are: drawing would save less than it costs.
SHARE_NOT_WORTH_DRAWING = 0.5
# Moves before the rows in play are drawn again, since each move changes which rows are hard.
MOVES_PER_DRAW = 10

# The shapes of an additive model

# The flaws in a column's points that turn round. One peak or dip is natural; a zigzag is not.
FIRST_TURN_COST, FURTHER_TURN_COST = 1.0, 2.5
# The flaws in an item that joins columns: it is printed apart from their tables, and is harder to explain.
INTERACTION_COST = 0.4
# The share of those for a first turn and for an interaction that counts where large models were asked for.
STRICTNESS_BESIDE_LARGE = 0.2
# Each flaw costs a test, and this share of the loss that is left.
FLAW_SHARE_OF_LOSS = 0.008
# The multiple of its choice cost that a group of categories must earn: among so many groups, some fit by luck.
GROUP_STRICTNESS = 3.0

# The shortlist of features for one move. Each one listed costs a pass over the rows for each feature present.

# Conjunctions that are scanned for a further test. Each costs a histogram.
PARENTS_PER_STEP = 4
# Nats added to a conjunction's promise each time that it is passed over, so that its turn comes again.
PROMISE_GROWTH = 0.1
# Lone tests listed, and half the number of conjunctions in all.
TESTS_SHORTLISTED = 8
# Both are this many times more for a ranking, in which a rare class's small corners count.
BREADTH_FOR_SCORES = 2
# Further tests listed for one conjunction, so that it cannot crowd out the rest.
TESTS_PER_PARENT = 2
# Whole and capped numbers listed. More are whole, because a column alone is a poor guide to its worth beside others.
NUMBERS_SHORTLISTED = 16
CAPS_SHORTLISTED = 6
# Added to the ridge in ranking features, so that one that fits a few rows perfectly does not lead.
SHORTLIST_SMOOTHING = 0.5

# Printing in few digits

# The scales tried for a scorecard, as the most points of an item. Small points are easier to add by hand.
LARGEST_POINTS = (1, 2, 3, 5, 7, 10, 15, 20, 30)
# What rounding to points may add to the loss: these nats, plus this share of it. Both are meant to be lost in noise.
POINTS_LOSS = 0.3
POINTS_SHARE_OF_LOSS = 0.002
# The least log odds that a point stands for, so that weights of nearly 0 round to no points.
LEAST_POINT = 1e-3

# The large families

# Cells in the matrix of inputs, and categories of one column in it. Both bound the memory.
MOST_CELLS = 40_000_000
MOST_CATEGORIES = 64
# The most thresholds on a number.
MOST_CUTS = 127
# The share of the columns that a branch chooses from, which makes trees differ, and the fewest.
SHARE_TRIED, FEWEST_TRIED = 0.4, 2
# Deep enough for nearly any leaf of a forest to be pure.
FOREST_DEPTH = 60
# The stages of boosting that become candidates. They come free, and noisy labels favour the early ones.
SHARES_OF_ROUNDS = (0.1, 0.22, 0.47, 1.0)
# Each round has a tree for each label. Many labels get fewer rounds, to bound the time, but never fewer than the least.
MOST_BOOSTED_TREES = 1200
LEAST_ROUNDS = 8
# Fewer rounds take larger steps, but no larger than this, for fear of overshooting.
MOST_LEARNING_RATE = 0.3
# Added to the curvature of each leaf, so that one of few rows takes a small step.
BOOSTING_RIDGE = 1.0
# About the share of the rows that a boosted tree learns from, and the most chance that any row has.
SHARE_TEACHING, MOST_TEACHING = 0.6, 0.9
# Added to a row's residual in drawing it, and to its curvature, so that neither is ever 0.
LEAST_NEED, LEAST_CURVATURE = 0.02, 1e-6
# A model that is only to be validated has this share of the trees, or learns from at most so many rows.
SHARE_OF_PILOT, MOST_PILOT_VECTORS = 0.4, 2500

# Numbers.
NUMBER_THRESHOLDS, MOST_TERM_CELLS = 15, 30_000_000
ROOM_PAST_RANGE, SHARE_ON_BROAD_SLOPE = 0.15, 0.25
FEWEST_IN_TERM = 5
# A sum is refitted until its terms explain under this share of the rows' pulls.
SETTLED, MOST_REFITS = 3e-4, 30
# Huber's loss turns at this many times a row's mean error.
HUBER, BOOSTED_HUBER = 0.7, 1.0
MOST_SIZE_PULL = 5.0
NUMBER_FOLDS = 4
MOST_SPREAD_TERMS, MOST_LARGE_SPREAD_TERMS, PRICE_OF_SPREAD_TERM = 4, 16, 4.0
MOST_LARGE_TERMS = 64
NUMBER_RATE, NUMBER_ROUNDS, NUMBER_DEPTH, NUMBER_RIDGE, SHARE_OF_NUMBERS_TEACHING = 0.06, 500, 6, 3.0, 0.7
# Printed weights move a prediction by at most this share of the mean error.
NUMBER_PRECISION = 0.004
# On the log scale, a row counts by this power of its prediction. At 1, the largest few would be all that mattered.
POWER_OF_COST = 0.5
