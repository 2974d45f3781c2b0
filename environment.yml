# conda env create -f environment.yml && conda activate hflhfs
# Conda supplies Python. pyproject.toml lists everything else.
name: hflhfs
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - --editable .
