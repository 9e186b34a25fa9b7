"""Saving fitted models, and predicting and explaining with them."""

from typing import TYPE_CHECKING

from bagspace._lazy import lazy_exports

if TYPE_CHECKING:
    from bagspace.models._explain import Explanation, explain_bags
    from bagspace.models._file import ModelInfo, load_model, model_info, save_model
    from bagspace.models._plot import plot_explanations
    from bagspace.models._predict import predict_bags

__all__ = [
    "Explanation",
    "ModelInfo",
    "explain_bags",
    "load_model",
    "model_info",
    "plot_explanations",
    "predict_bags",
    "save_model",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "Explanation": "_explain",
        "ModelInfo": "_file",
        "explain_bags": "_explain",
        "load_model": "_file",
        "model_info": "_file",
        "plot_explanations": "_plot",
        "predict_bags": "_predict",
        "save_model": "_file",
    },
)
