"""The constants that shape a prior. They cost or gain tightness, and never soundness.

They were set by runs on public tables, and `benchmarks/tightness.py` measures any change.
"""

# The proposal share of the first stage, which is small because rows that were read can never be judged.
FIRST_SHARE, MOST_FIRST_DRAWS = 0.27, 12_000
# The share where there is no forecast. Fewer draws than this say too little about the learning curve.
USUAL_SHARE, FEWEST_TO_FORECAST = 0.55, 300
# With fewer validation errors the forecast is rough, so a stage adds at most this share before it is made again.
ENOUGH_ERRORS, STEP_SHARE = 20, 0.2
# A stage must grow by this factor to repay its time.
LEAST_GROWTH = 1.1
# From here on one fold validates well enough, time starts to matter, and models that err alike are alike.
MANY_DRAWS = 2500
# Later stages use as many of the folds as hold about so many draws. A blend needs fewer, as it leaves less to choose.
N_FOLDS, N_FIRST_FOLDS, VALIDATED_DRAWS, VALIDATED_FOR_BLEND = 5, 3, 2000, 1200
# In a large first stage, a size is at most the draws over this, but never under the floor: more would learn only noise.
DRAWS_PER_TEST, LEAST_SIZE_CAP = 32, 100
# A search that trails the best by this many standard deviations is dropped. Where time matters, only a few others stay.
HOPELESS_LAG, MOST_RIVALS = 3.0, 2
# One that trails by this many is not trained on all the rows, though it would gain most from them.
FAR_BEHIND = 6.0
# With fewer draws than this, readable searches are quick, and time does not matter.
QUICK_DRAWS = 700

# The judging rows keep enough for a bound whatever the forecast says. It tries this many splits.
MOST_SHARE, N_SPLITS_TRIED = 0.78, 60
# The rungs whose validation errors are averaged, and those whose training errors show how much of that will last.
N_BEST_RUNGS, N_LEADING_RUNGS = 3, 5
# No errors so far does not mean none to come, so at least this many are assumed.
LEAST_ERRORS = 1
# Even with no gap between training and validation to close, more rows let a larger model win.
MOST_LASTING = 0.94
# The error that can fade does so as this power of the rows, and more slowly by this much where all of it lasts.
FADING_POWER, FADING_SLOWDOWN = 1.4, 0.9
# About what the winner pays for its weight, and the factor that brings a quadratic close to the exact binomial bound.
NATS_OF_PRIOR, VARIANCE_FACTOR = 1.0, 1.2

# A rung that alone does well was partly lucky, so its neighbours have this say, unless they are this many deviations
# worse.
OWN_SAY, NEIGHBOURS_SAY, NEIGHBOURS_REACH = 0.6, 0.4, 3
# The log of a rung's weight falls by this for each standard deviation that it trails, besides that lag squared.
NATS_PER_LAG = 6
# A rung's length is the log of its size, up to a size past which none is read. It pays these nats for each unit.
NATS_PER_LENGTH, LARGEST_SIZE_CHARGED = 0.5, 200
# The share of the weight that goes to the favourite. With few rare rows, less would cost it a much safer threshold.
FAVOURITE_SHARE, FAVOURITE_SHARE_FOR_SCORES = 0.6, 0.85
# In choosing that, a rung pays so many standard deviations for each unit of the log of its size plus this much. So a
# size of 16 must validate 0.9 deviations better than one of 6. Many weak columns do help to rank rows, so pay less.
PRICE_OF_SIZE, PRICE_OF_SIZE_IN_SCORES, SIZE_AT_A_GLANCE = 1.5, 0.25, 6
# With few errors, a deviation is much of the bound. So with only this many in validation, size costs half as much.
ERRORS_TO_HALVE_PRICE = 10
# However many rows there are, a gap of this share of the leader's loss counts as one deviation at most.
SLIGHT_GAP, SLIGHT_GAP_IN_SCORES = 0.05, 0.3
# The share of the weight that is spread evenly, so that no candidate is shut out.
FLOOR_SHARE = 0.015
# The share of the rest that is kept for the frontier, and spread evenly over the best models of at most these sizes.
FRONTIER_SHARE, FRONTIER_SIZES = 0.16, (2, 6, 16)
# Beside larger models, and under a request, it is less. That is still enough to show what readability costs.
LESSER_FRONTIER_SHARE = 0.05
# A search whose rungs would get less weight than this is not trained on all the proposal rows.
LEAST_SHARE_TRAINED = 0.03
# A large model is slow to judge, so it is left out if it has less than this share of the favourite's weight.
LEAST_SHARE_JUDGED = 0.05
# With so many draws, judging takes longer than the search, so only the heaviest few candidates are judged, and none
# with less than this share of the favourite's weight.
HUGE_DRAWS, MOST_OF_HUGE, LEAST_SHARE_OF_HUGE = 2_000_000, 6, 0.001
# A large model's training error only guides the forecast, so it is taken on this many rows.
MOST_REPLAYED = 500

# The blend

# Its weights are fitted on at most this many rows, and each search offers its last few rungs.
MOST_STACKED, RUNGS_FOR_BLEND = 4000, 6
# Nats for the square of a member's weight, and of its gap from the mean, when each member's scores have a spread of 1.
PULL_TO_ZERO, PULL_TO_EQUAL = 0.05, 0.3
# A member must have this share of the weight to repay its time, and scores that vary by this much.
LEAST_PART_OF_BLEND, LEAST_SPREAD = 0.07, 1e-3
# A search that trails by up to this many deviations may still add to a blend.
HOPELESS_LAG_IN_BLEND = 5.0
# Where validation cannot tell a blend from its members, it is most often the better. It is spared these nats.
NATS_FOR_BLEND = 3.5

# Under a code, this times the root of n fixes the vocabulary, with a threshold for every so many rows: each doubling of
# the thresholds costs a bit a test, which only a larger sample can afford.
VOCABULARY_FACTOR, ROWS_PER_THRESHOLD, FEWEST_THRESHOLDS = 1.5, 8, 3
# Under a list, each threshold costs time at every step, and few rows cannot place one finely.
FEWEST_LISTED_THRESHOLDS, DRAWS_PER_THRESHOLD = 32, 64
# With the other bins, a column's thresholds must fit in a byte.
MOST_THRESHOLDS = 127
# Each size on a ladder is this many times the last. Under a code a rung costs no weight, so they are closer.
LISTED_GROWTH, CODED_GROWTH = 2**0.5, 1.15
# A model with fewer tests than one for each so many labels could tell hardly any apart, so no rung is that small.
LABELS_PER_TEST = 3
# The default limit on a readable model's size, for each label.
SIZE_PER_LABEL = 32

# Under a request

# A class whose precision or F1 matters is trained as if it were this power of its rarity more common.
POWER_FOR_PRECISION = 0.5
# The share of the draws that is taken to judge, before the split is settled.
USUAL_JUDGED = 0.5
# Validation averages over thresholds within this factor over the root of the rare rows, in normal scores, or the
# widest.
WINDOW_FACTOR, WIDEST_WINDOW = 6.0, 1.0
# How far from a threshold, in normal scores, rows still say what its odds are.
ODDS_REACH = 0.4
# With few rare rows, each model's share of delta costs it a safer threshold. So the weights are raised to this power.
SHARPNESS_FOR_SCORES = 4.0
# Validation blurs a ranking, since each fold's model had fewer rows. So a walk with abstention starts at a step that
# decides more, and seems to have this share less room.
DARING = 0.25
# Only this many models get a path, since each must be planned and walked.
MOST_PATHS = 8
# Learning from t rows of the rare class leaves the objective worse than it could be by about this over t, of itself.
RARE_ROWS_TO_LEARN = 16.0
# With no requirement, the objective's bound is above it by about this over the root of the rare rows judged, of itself.
SLACK_OF_BOUND = 1.5
# The forecast rests on few rare rows, so it may not leave the search less than this share.
LEAST_SHARE = 0.4
# These families learn with no weights on the classes wherever a threshold can be moved instead.
UNWEIGHTED_FAMILIES = ("scorecard", "linear", "boosting", "forest")

# A calibration has few numbers to learn, so it reads at most this many rows.
MOST_CALIBRATED = 5000

# The forecast of a run

# The share of the draws that exploring opens.
OPEN_SHARE = 0.6
# The log of about the share of a path's weight that is at its main start.
LOG_SHARE_OF_START = -0.5
# A model and its threshold were picked for how they validated, which flatters them by this many standard deviations.
FLATTERY = 0.2
# A study spends nothing on a request with less chance than this. Limits are within reach if they have this much.
LEAST_CHANCE, CHANCE_WITHIN_REACH = 0.25, 0.8

# Aiming at a gap

# A pilot of this size is fitted so many times. A subgroup's shift moves by a pace times its lag, within a limit.
PILOT_SIZE, N_EVENING_ROUNDS, FIRST_PACE, PACE_GROWTH, MOST_SHIFT = 16, 10, 2.0, 1.3, 6.0
# A subgroup with only this many rows is moved half as far.
ROWS_TO_TRUST_A_LAG = 10
# The parts of those shifts at which models are trained, and the weights of the most promising few.
PULLS, WEIGHTS_OF_PULLS = (1.3, 1.2, 1.1, 1.0, 0.9, 0.8, 0.7, 0.55, 0.4, 0.2, 0.0), (0.5, 0.3, 0.2)
# A gap's room is itself a noisy estimate, and is needed on both sides, so only this part of it is counted on.
ROOM_TRUSTED = 0.55
# A gap is noisier than a rate, so more of the draws are left to judge it than this share, which learns.
SHARE_FOR_GAPS = 0.42

# A regressor is the smallest whose mean error in validation is within this share of the best.
LEEWAY_OF_REGRESSOR, USUAL_REGRESSOR_SIZE = 0.02, 24
# It learns from this share of the draws, or as little as the least, to leave so many times the fewest that could pass.
SHARE_FOR_NUMBERS, LEAST_SHARE_FOR_NUMBERS, ROOM_TO_JUDGE = 0.7, 0.3, 5
