"""The conventions on which courses differ. The first value of each is the default."""

from typing import Literal

Log = Literal["ln", "log10", "log1p"]
Powers = Literal["from_one", "from_zero", "descending"]
Squares = Literal["no", "yes"]
Ratio = Literal["bmi", "per_capita", "log_per_capita"]
Drop = Literal["none", "first", "last"]
Words = Literal["counts", "presence", "frequency"]
Votes = Literal["magnitude", "count"]
Ddof = Literal[0, 1]
Intercept = Literal["first", "last"]
Risk = Literal["squared", "absolute"]
Cv = Literal["mean", "pooled"]
Rule = Literal["min", "one_se"]
Measure = Literal["l2", "l1", "l0"]
Loss = Literal["sum", "mean", "half_mean"]
Ball = Literal["squared", "norm"]
Report = Literal["averaged", "per_point"]

# The same values as plain data, which can be copied into a grader along with a function.
OPTION_VALUES: dict[str, tuple[object, ...]] = {
    "log": ("ln", "log10", "log1p"),
    "powers": ("from_one", "from_zero", "descending"),
    "squares": ("no", "yes"),
    "ratio": ("bmi", "per_capita", "log_per_capita"),
    "drop": ("none", "first", "last"),
    "words": ("counts", "presence", "frequency"),
    "votes": ("magnitude", "count"),
    "ddof": (0, 1),
    "intercept": ("first", "last"),
    "risk": ("squared", "absolute"),
    "cv": ("mean", "pooled"),
    "rule": ("min", "one_se"),
    "measure": ("l2", "l1", "l0"),
    "loss": ("sum", "mean", "half_mean"),
    "ball": ("squared", "norm"),
    "report": ("averaged", "per_point"),
}


def check_options(**options: object) -> None:
    """Refuse a value that its option does not have."""
    for name, value in options.items():
        if value not in OPTION_VALUES[name]:
            raise ValueError(f"{name} must be one of {OPTION_VALUES[name]}, not {value!r}")
