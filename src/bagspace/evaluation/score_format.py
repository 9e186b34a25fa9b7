"""The columns of `scores.csv`, for those who write it and those who read it."""

LABELS = ("method", "measure", "classifier", "setting", "value")
METRICS = ("auc", "average_precision", "accuracy", "balanced_accuracy")
TIMES = ("fit_seconds", "predict_seconds")
COLUMNS = (
    *("experiment", "dataset", *LABELS, "n_train", "repeat", "fold", "status", "message"),
    *METRICS,
    *TIMES,
)
# In the message of a fold whose metrics are those of its whole repeat.
POOLED = "pooled over the repeat"
