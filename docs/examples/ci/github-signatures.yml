# Checks who signed each edit of the store, and runs none of the branch's code. Copy it to .github/workflows/.
name: signatures
on: pull_request
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      # Before the checkout, so that the branch has no say in what is installed.
      - run: pipx install 'nightward-gate @ https://example.com/WHEEL.whl#sha256=HASH'
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: nightward verify --base "$BASE" --require-signers
