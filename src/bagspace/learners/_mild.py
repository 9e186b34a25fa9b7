"""What MILD's two classifiers share."""

from dataclasses import dataclass
from typing import Any

from bagspace.learners._base import BagClassifier
from bagspace.learners._checks import check_positive
from bagspace.learners.disambiguation import MILDDisambiguation


@dataclass(eq=False, repr=False, kw_only=True)
class MILDClassifier(BagClassifier):
    """An RBF SVM that builds on the disambiguation."""

    C: float = 10.0
    gamma: float | None = None
    criterion: str = "accuracy"
    n_jobs: int | None = None
    source: Any = None

    def _start(self) -> MILDDisambiguation:
        """Check the SVM's parameters, and return the disambiguation that is to be fitted."""
        check_positive("C", self.C)
        if self.gamma is not None:
            check_positive("gamma", self.gamma)
        self.disambiguation_ = MILDDisambiguation(
            self.criterion, scale=None, n_jobs=self.n_jobs, source=self.source
        )
        return self.disambiguation_
