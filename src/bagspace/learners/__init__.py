"""Multiple instance learners and transformers, as scikit-learn estimators."""

from typing import TYPE_CHECKING

from bagspace._lazy import lazy_exports

if TYPE_CHECKING:
    from bagspace.learners.apr import APR
    from bagspace.learners.auto import AutoMIL
    from bagspace.learners.bag_dissimilarity import BagDissimilarity
    from bagspace.learners.bag_scaler import BagScaler
    from bagspace.learners.citation_knn import CitationKNN
    from bagspace.learners.disambiguation import MILDDisambiguation
    from bagspace.learners.diverse_density import DiverseDensity
    from bagspace.learners.em_dd import EMDD
    from bagspace.learners.mi_svm import MiSVM
    from bagspace.learners.migraph import MiGraph
    from bagspace.learners.milboost import MILBoost
    from bagspace.learners.mild_bag import MILDBag
    from bagspace.learners.mild_instance import MILDInstance
    from bagspace.learners.miles import MILES
    from bagspace.learners.mind import MInD
    from bagspace.learners.minimax import Minimax
    from bagspace.learners.one_norm_svm import OneNormSVM
    from bagspace.learners.set_kernel import SetKernelSVM
    from bagspace.learners.simple_mil import SimpleMIL

__all__ = [
    "APR",
    "EMDD",
    "MILES",
    "AutoMIL",
    "BagDissimilarity",
    "BagScaler",
    "CitationKNN",
    "DiverseDensity",
    "MILBoost",
    "MILDBag",
    "MILDDisambiguation",
    "MILDInstance",
    "MInD",
    "MiGraph",
    "MiSVM",
    "Minimax",
    "OneNormSVM",
    "SetKernelSVM",
    "SimpleMIL",
]

_HOMES = {
    "APR": "apr",
    "AutoMIL": "auto",
    "BagDissimilarity": "bag_dissimilarity",
    "BagScaler": "bag_scaler",
    "CitationKNN": "citation_knn",
    "DiverseDensity": "diverse_density",
    "EMDD": "em_dd",
    "MILBoost": "milboost",
    "MILDBag": "mild_bag",
    "MILDDisambiguation": "disambiguation",
    "MILDInstance": "mild_instance",
    "MILES": "miles",
    "MInD": "mind",
    "MiGraph": "migraph",
    "MiSVM": "mi_svm",
    "Minimax": "minimax",
    "OneNormSVM": "one_norm_svm",
    "SetKernelSVM": "set_kernel",
    "SimpleMIL": "simple_mil",
}

__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
