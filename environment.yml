# conda env create -f environment.yml && conda activate riskkit
#   python -m tools.book     builds the book
#   python -m pytest         runs the tests
#   jupyter lab notebooks    opens the chapters
name: riskkit
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.14  # Binder reads only this form of version
  - pip
  - pip:  # conda-forge lags the lower bounds in pyproject.toml, numba's among them
      - -e .[dask,notebooks]
      - hypothesis>=6.179
      - import-linter>=2.18
      - jupyter-book>=1.0.4.post1,<2
      - jupyterlab>=4.7
      - openpyxl>=3.1.5
      - pytest>=9.2
      - ruff>=0.17
      - sphinx-mathjax-offline>=0.0.2
