"""What a study can run and show. Each plain module here declares its `EXPERIMENTS`.

The planner reads them, so they import nothing heavy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
