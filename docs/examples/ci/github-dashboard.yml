# When the gate closes, the run gets the dashboard as one HTML file to download.
# The file holds the captured values, and anyone who can read the repository can download it.
name: nightward
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # It names the wheel of nightward-gate by URL and hash.
      - run: pip install -r requirements.txt
      - id: nightward
        uses: your-org/nightward/hosts/action@main
      - if: ${{ failure() && steps.nightward.outputs.boundary == 'breached' }}
        run: nightward view --single-file "$RUNNER_TEMP/nightward.html"
      - if: ${{ failure() && steps.nightward.outputs.boundary == 'breached' }}
        uses: actions/upload-artifact@v6
        with:
          name: nightward-dashboard
          path: ${{ runner.temp }}/nightward.html
          retention-days: 7
