# For `snakemake --sdm conda`.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python =3.11
