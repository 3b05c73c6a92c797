"""The homeworks that `fitgrade new` offers: a starter, and four that cover the course."""

from collections.abc import Sequence
from typing import NamedTuple


class Pool(NamedTuple):
    pick: int
    points: int
    tasks: Sequence[str]


class Homework(NamedTuple):
    title: str
    tasks: Sequence[str]
    pools: Sequence[Pool] = ()


HOMEWORKS = {
    "starter": Homework(
        "A tour of regression",
        [
            "polynomial_features",
            "normalize",
            "ols",
            "forward_stepwise",
            "ridge",
            "bagging_predict",
            "bias_variance",
        ],
    ),
    "features": Homework(
        "Features and scaling",
        ["polynomial_features", "one_hot", "center", "rescale", "normalize", "best_transform"],
        [
            Pool(1, 2, ["log_features", "ratio_feature"]),
            Pool(2, 4, ["interaction_features", "bag_of_words", "orientation_histogram"]),
        ],
    ),
    "fitting": Homework(
        "Least squares and cross-validation",
        ["ols", "predict", "mse", "cross_val_mse", "error_curves", "select_degree", "best_degree"],
        [
            Pool(2, 3, ["simple_ols", "feature_importance", "bayes_predictor"]),
            Pool(1, 3, ["train_test_split", "kfold_indices"]),
        ],
    ),
    "selection": Homework(
        "Selection and regularization",
        ["forward_stepwise", "complexity", "ridge", "lasso", "relevant_features"],
        [
            Pool(2, 4, ["best_subset", "backward_stepwise", "select_subset"]),
            Pool(1, 5, ["constrained_ridge", "equivalent_penalty"]),
        ],
    ),
    "resampling": Homework(
        "The bootstrap, bias and variance",
        ["bootstrap_sample", "bagging_predict", "bias_variance", "polynomial_bias_variance"],
        [Pool(2, 3, ["bootstrap_se", "model_average", "averaging_variance"])],
    ),
}
