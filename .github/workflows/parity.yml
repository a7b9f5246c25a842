name: Parity with jacobian-lens

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  parity:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install -r tests/requirements.txt ".[jacobian-lens]"
      # Without the library the test would skip, and so pass.
      - run: python -c "import jlens"
      - run: pytest tests/live/test_readout.py::test_parity_with_jacobian_lens
