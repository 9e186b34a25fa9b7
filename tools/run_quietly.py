"""What `make` runs: Snakemake with these arguments, showing its progress and not its log."""

import sys
from pathlib import Path

from bagspace.launch.process import run, snakemake_command

if __name__ == "__main__":
    sys.exit(run(snakemake_command(*sys.argv[1:]), Path(".snakemake/make.log")))
