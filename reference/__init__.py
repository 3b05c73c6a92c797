"""The mathematics of a regression course, in NumPy.

Every fit adds an intercept, which is never penalised. No function changes its arguments,
and a bad argument raises ValueError.
"""

from .bias_variance import averaging_variance, bias_variance, polynomial_bias_variance
from .bootstrap import bagging_predict, bootstrap_sample, bootstrap_se, model_average
from .evaluation import cross_val_mse, error_curves, kfold_indices, select_degree, train_test_split
from .features import (
    bag_of_words,
    interaction_features,
    log_features,
    one_hot,
    orientation_histogram,
    polynomial_features,
    ratio_feature,
)
from .least_squares import bayes_predictor, feature_importance, mse, ols, predict, simple_ols
from .options import (
    Ball,
    Cv,
    Ddof,
    Drop,
    Intercept,
    Log,
    Loss,
    Measure,
    Powers,
    Ratio,
    Report,
    Risk,
    Rule,
    Squares,
    Votes,
    Words,
)
from .regularization import complexity, constrained_ridge, equivalent_penalty, lasso, ridge
from .scaling import center, normalize, rescale
from .selection import backward_stepwise, best_subset, forward_stepwise, select_subset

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
    "averaging_variance",
    "backward_stepwise",
    "bag_of_words",
    "bagging_predict",
    "bayes_predictor",
    "best_subset",
    "bias_variance",
    "bootstrap_sample",
    "bootstrap_se",
    "center",
    "complexity",
    "constrained_ridge",
    "cross_val_mse",
    "equivalent_penalty",
    "error_curves",
    "feature_importance",
    "forward_stepwise",
    "interaction_features",
    "kfold_indices",
    "lasso",
    "log_features",
    "model_average",
    "mse",
    "normalize",
    "ols",
    "one_hot",
    "orientation_histogram",
    "polynomial_bias_variance",
    "polynomial_features",
    "predict",
    "ratio_feature",
    "rescale",
    "ridge",
    "select_degree",
    "select_subset",
    "simple_ols",
    "train_test_split",
]
