"""The options of the built-in tasks. Each wording completes "the statement asks for ..."."""

from typing import Annotated

from fitgrade import reference
from fitgrade.autograder.authoring import Option

__all__ = [
    "Ball",
    "Cv",
    "Ddof",
    "Drop",
    "Intercept",
    "Log",
    "Loss",
    "Measure",
    "Powers",
    "Ratio",
    "Report",
    "Risk",
    "Rule",
    "Squares",
    "Votes",
    "Words",
]

_LOG = {
    "ln": "the natural logarithm ln(x)",
    "log10": "the base-10 logarithm log10(x)",
    "log1p": "the shifted natural logarithm ln(1 + x)",
}
_POWERS = {
    "from_one": "the powers 1, 2, ..., degree",
    "from_zero": "the powers 0, 1, ..., degree",
    "descending": "the powers degree, ..., 2, 1",
}
_SQUARES = {
    "no": "the products with i < j (no squares)",
    "yes": "the products with i <= j (squares included)",
}
_RATIO = {"bmi": "a / b²", "per_capita": "a / b", "log_per_capita": "ln(a / b)"}
_DROP = {
    "none": "a column for every category",
    "first": "a column for every category but the first",
    "last": "a column for every category but the last",
}
_WORDS = {
    "counts": "the number of times that the word occurs in the text",
    "presence": "1 if the word occurs in the text and 0 if not",
    "frequency": "the word's count divided by the number of words in the text",
}
_VOTES = {"magnitude": "a vote equal to its gradient's magnitude", "count": "a vote of 1"}
_DDOF = {
    0: "the standard deviation that divides by the number of values (ddof = 0)",
    1: "the standard deviation that divides by one less than the number of values (ddof = 1)",
}
_INTERCEPT = {"first": "the intercept first", "last": "the intercept last"}
_RISK = {"squared": "the squared loss", "absolute": "the absolute loss"}
_CV = {
    "mean": "the plain mean of the folds' MSEs",
    "pooled": "one MSE pooled over all rows",
}
_RULE = {"min": "the least mean error", "one_se": "the one-standard-error rule"}
_MEASURE = {
    "l2": "the sum of the squares of the slopes",
    "l1": "the sum of the absolute values of the slopes",
    "l0": "the number of slopes that are not zero",
}
_LOSS = {"sum": "RSS", "mean": "RSS / n", "half_mean": "RSS / (2n)"}
_BALL = {"squared": "‖slopes‖² <= c", "norm": "‖slopes‖ <= c"}
_REPORT = {
    "averaged": "three numbers, each averaged over the points",
    "per_point": "three arrays, each with one entry for each point",
}

Log = Annotated[reference.Log, Option(_LOG)]
Powers = Annotated[reference.Powers, Option(_POWERS)]
Squares = Annotated[reference.Squares, Option(_SQUARES)]
Ratio = Annotated[reference.Ratio, Option(_RATIO)]
Drop = Annotated[reference.Drop, Option(_DROP)]
Words = Annotated[reference.Words, Option(_WORDS)]
Votes = Annotated[reference.Votes, Option(_VOTES)]
Ddof = Annotated[reference.Ddof, Option(_DDOF)]
Intercept = Annotated[reference.Intercept, Option(_INTERCEPT)]
Risk = Annotated[reference.Risk, Option(_RISK)]
Cv = Annotated[reference.Cv, Option(_CV)]
Rule = Annotated[reference.Rule, Option(_RULE)]
Measure = Annotated[reference.Measure, Option(_MEASURE)]
Loss = Annotated[reference.Loss, Option(_LOSS)]
Ball = Annotated[reference.Ball, Option(_BALL)]
Report = Annotated[reference.Report, Option(_REPORT)]
