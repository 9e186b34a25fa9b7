"""What MILD's two classifiers share."""

from typing import Any

from bagspace.learners._base import BagClassifier
from bagspace.learners._checks import check_positive
from bagspace.learners.disambiguation import MILDDisambiguation


class MILDClassifier(BagClassifier):
    """An RBF SVM that builds on the disambiguation."""

    C: float
    gamma: float | None
    criterion: str
    n_jobs: int | None
    source: Any

    def _start(self) -> MILDDisambiguation:
        """Check the SVM's parameters, and return the disambiguation that is to be fitted."""
        check_positive("C", self.C)
        if self.gamma is not None:
            check_positive("gamma", self.gamma)
        self.disambiguation_ = MILDDisambiguation(
            self.criterion, scale=None, n_jobs=self.n_jobs, source=self.source
        )
        return self.disambiguation_
