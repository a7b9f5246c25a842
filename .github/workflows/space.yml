name: Static Space

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: space

jobs:
  upload:
    # Set the repository variable SPACE_ID to OWNER/NAME, and the secret HF_TOKEN to a token that may write there.
    if: vars.SPACE_ID != ''
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install . --constraint requirements.txt
      - run: python app.py fetch
      - run: python app.py space site --static
      # Most files are named by their content, so those of the last upload are deleted.
      - run: hf upload "$SPACE_ID" site . --repo-type space --delete "data/*" --delete "model-*" --delete "python-*"
        env:
          SPACE_ID: ${{ vars.SPACE_ID }}
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
