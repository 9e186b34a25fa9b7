"""What a fitted model knows of how its training data was read."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bagspace.io.recipe import Recipe
from bagspace.learners.parts import final_estimator


def recipe_of(model: Any, read_options: Mapping[str, Any] | None = None) -> Recipe:
    """The `read_options` replace those that the training bags carried."""
    names = getattr(model, "feature_names_in_", None)
    encoder = getattr(final_estimator(model), "_encoder", None)
    recipe = Recipe(
        **getattr(_first_step(model), "reading_", {}),
        features=None if names is None else list(names),
        n_features=getattr(model, "n_features_in_", None),
        covariates={n: encoder.categories.get(n) for n in encoder.names} if encoder else {},
    )
    return recipe if read_options is None else replace(recipe, options=dict(read_options))


def _first_step(model: Any) -> Any:
    """The estimator that was given the bags as they were read."""
    if hasattr(model, "best_estimator_"):
        return _first_step(model.best_estimator_)
    steps = [step for _, step in getattr(model, "steps", ()) if hasattr(step, "fit")]
    return _first_step(steps[0]) if steps else model
