# The environment of every job under `snakemake --sdm conda`.
channels:
  - conda-forge
dependencies:
  - python =3.12
  - beautifulsoup4 >=4.13.5
  - catboost =1.2
  - jinja2 >=3.1
  - jpype1 =1.7
  - jsonschema >=4.18
  - lightgbm >=4.6
  - matplotlib-base >=3.9
  - numba =0.68
  - onnx >=1.17
  - onnxruntime >=1.20
  - openpyxl >=3.1.5
  - pandas =3.0
  - psutil >=6
  - pyarrow =25
  - pydantic >=2.11
  - pyyaml >=6
  - requests >=2.32
  - scikit-learn =1.9.1
  - seaborn-base >=0.13
  - skl2onnx >=1.19
  - statsmodels =0.15
  - xlrd >=2.0.2
  - pip
  - pip:
      - scikit-posthocs==0.19.0  # conda-forge's 0.12 does not import with this statsmodels
