"""Where pickles of 0.1.0 look for AutoMIL's parts."""

import sys

from bagspace.learners.auto import bag_views, features, heads, instance_views, stack

for module in (bag_views, features, heads, instance_views, stack):
    sys.modules[module.__name__.replace(".auto.", "._auto.")] = module
