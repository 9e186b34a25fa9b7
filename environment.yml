# conda env create -f environment.yml && conda activate bagspace
# pyproject.toml lists the dependencies and requirements.lock pins them, Snakemake among them.
name: bagspace
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  - make
  - pip:
      - -r requirements.lock
      - -e .
