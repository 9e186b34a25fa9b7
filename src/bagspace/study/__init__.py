"""What the Snakemake workflow runs: its config, its plan and its steps. Private to it."""
