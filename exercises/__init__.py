"""The built-in tasks: a folder for each section of the course, and a file for each task."""

import importlib
from typing import TYPE_CHECKING, Any, get_args

if TYPE_CHECKING:
    from fitgrade.autograder.authoring import Question
    from fitgrade.autograder.authoring.task import AnyTask

SECTIONS = {
    "features": [
        "log_features",
        "polynomial_features",
        "interaction_features",
        "ratio_feature",
        "one_hot",
        "bag_of_words",
        "orientation_histogram",
    ],
    "scaling": ["center", "rescale", "normalize"],
    "least_squares": [
        "simple_ols",
        "ols",
        "predict",
        "mse",
        "feature_importance",
        "bayes_predictor",
    ],
    "evaluation": [
        "train_test_split",
        "kfold_indices",
        "cross_val_mse",
        "error_curves",
        "select_degree",
    ],
    "selection": ["best_subset", "forward_stepwise", "backward_stepwise", "select_subset"],
    "regularization": ["complexity", "ridge", "lasso", "constrained_ridge", "equivalent_penalty"],
    "bootstrap": ["bootstrap_sample", "bootstrap_se", "model_average", "bagging_predict"],
    "bias_variance": ["bias_variance", "polynomial_bias_variance", "averaging_variance"],
    "data_questions": ["best_transform", "best_degree", "relevant_features"],
}
NAMES = {name: section for section, names in SECTIONS.items() for name in names}
FUNCTIONS = [name for name, section in NAMES.items() if section != "data_questions"]


def load(name: str) -> "AnyTask | Question":
    module = importlib.import_module(f"{__name__}.{NAMES[name]}.{name}")
    task: AnyTask | Question = getattr(module, name)
    return task


def option_values() -> dict[str, list[Any]]:
    """The values of every built-in option."""
    options = importlib.import_module(f"{__name__}.options")
    return {name.lower(): get_args(getattr(options, name))[-1].values for name in options.__all__}
