"""Where pickles of 0.1.0 look for AutoMIL's parts."""

import sys
from types import ModuleType

import bagspace.learners.auto  # noqa: F401  (fills PARTS)
from bagspace.learners.parts import PARTS

_parts = ModuleType(__name__)
vars(_parts).update({cls.__name__: cls for cls in PARTS.values()})
for _name in ("bag_views", "features", "heads", "instance_views", "stack"):
    sys.modules[f"{__name__}.{_name}"] = _parts
