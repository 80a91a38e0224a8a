# The tests in three jobs, and one verdict for them all. Make `gate` the required check.
name: nightward
on: pull_request
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # It names pytest-split, and the wheel of nightward-gate by URL and hash.
      - run: pip install -r requirements.txt
      - env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: >-
          nightward run --shard "$SHARD/$SHARDS" --shard-out "$RUNNER_TEMP/export/$SHARD"
          -- --splits "$SHARDS" --group "$SHARD"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: nightward-shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/export
          overwrite: true

  gate:
    needs: test
    # GitHub counts a skipped check as passed, so this job runs whatever became of the others.
    if: ${{ always() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install -r requirements.txt
      - uses: actions/download-artifact@v7
        with:
          pattern: nightward-shard-*
          path: ${{ runner.temp }}/shards
          merge-multiple: true
      - uses: your-org/nightward/hosts/action@main
        with:
          shards: ${{ runner.temp }}/shards
