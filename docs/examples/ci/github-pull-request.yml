# The gate on every pull request, with one comment. Copy it to .github/workflows/.
name: nightward
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
# An older run must not finish last and overwrite the comment.
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
jobs:
  gate:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # It names the wheel of nightward-gate by URL and hash.
      - run: pip install -r requirements.txt
      - uses: your-org/nightward/hosts/action@main
        with:
          base: ${{ github.event.pull_request.base.sha }}
          comment: true
