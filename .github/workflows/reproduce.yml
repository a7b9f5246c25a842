name: Reproduce the gates on the real campaign

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  reproduce:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install . --constraint requirements.txt
      - run: python app.py fetch
      # Exits 1 unless Gate D matches the published figures.
      - run: python app.py reproduce
