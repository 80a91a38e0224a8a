name: CI
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      # With micromamba on the PATH, ./x installs the other programs that the tests need.
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Choose the Rust that the project is tested with
        run: |
          rustup toolchain install 1.95.0 --profile default \
            --target wasm32-unknown-unknown,aarch64-apple-darwin,x86_64-pc-windows-msvc
          rustup default 1.95.0
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cache/nightward/target
            ~/.cargo/registry
          key: ${{ runner.os }}-${{ hashFiles('Cargo.lock') }}
          restore-keys: ${{ runner.os }}-
      - run: .ci/run

  # These jobs have never run, so a release does not wait for them.
  # On Windows the quick tests are only those in Rust: the Python tests need a POSIX system.
  quick:
    name: Quick tests on ${{ matrix.runner }}
    if: ${{ github.ref_type != 'tag' }}
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep the line ends of files that tests compare byte for byte
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Choose the Rust that the project is tested with
        run: |
          rustup toolchain install 1.95.0 --profile minimal --target wasm32-unknown-unknown
          rustup default 1.95.0
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cache/nightward/target
            ~/.cargo/registry
          key: ${{ runner.os }}-${{ hashFiles('Cargo.lock') }}
          restore-keys: ${{ runner.os }}-
      - run: python x test --quick
