# For `--sdm conda`. The pins are the launcher's, whose versions the content keys record.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
