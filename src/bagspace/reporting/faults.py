"""Which errors cost only one table or figure, and not the whole report."""

import os
import traceback


def forgive(error: Exception) -> None:
    """Print the error's traceback, or raise it again if it must stop the job.

    A lack of disk or memory must, since the job may succeed next time. So must every error under
    BAGSPACE_STRICT, which the tests set.
    """
    if isinstance(error, OSError | MemoryError) or os.environ.get("BAGSPACE_STRICT"):
        raise error
    traceback.print_exception(error)
