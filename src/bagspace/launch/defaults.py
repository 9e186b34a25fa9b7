"""What `compare` does unless it is told otherwise. The command's help reads this."""

METHODS = (
    *("mind", "minimax", "simple_mil", "miles", "milboost", "mild_b", "auto"),
    *("trees", "mean_pool", "covariates"),
)
OF_LARGE_BAGS = ("proportions",)  # These join them where there are landmarks.
FOLDS, REPEATS, SCALING, TIME_LIMIT = 10, 1, "fold", 600
