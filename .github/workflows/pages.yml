name: Pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read
  pages: write
  id-token: write

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - id: pages
        uses: actions/configure-pages@v6
      - run: pip install . --constraint requirements.txt
      - run: python app.py fetch
      - run: python app.py export site --base-url "$BASE_URL" --app-url "$APP_URL" ${WITH_MODEL:+--with-model}
        env:
          BASE_URL: ${{ steps.pages.outputs.base_url }}
          APP_URL: ${{ vars.APP_URL }}
          WITH_MODEL: ${{ vars.WITH_MODEL }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  deploy:
    needs: build
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
