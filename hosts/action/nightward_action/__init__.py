"""The steps of the GitHub Action. The verdict and the reports come from `nightward`."""
