"""`python -m bagspace`."""

import sys

from bagspace.cli import main

if __name__ == "__main__":
    sys.exit(main())
