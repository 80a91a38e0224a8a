name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash
env:
  RUST: 1.95.0
jobs:
  test:
    uses: ./.github/workflows/ci.yml

  portable:
    name: What is the same on every platform
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version hosts/js/package.json)"
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup default "$RUST"
      - run: ./x package
      - uses: actions/upload-artifact@v6
        with:
          name: python-sdist
          path: dist/*.tar.gz
      - uses: actions/upload-artifact@v6
        with:
          name: components
          path: dist/*.wasm
      - uses: actions/upload-artifact@v6
        with:
          name: bundled-javascript
          path: |
            hosts/js/LICENSE
            hosts/js/dist
            hosts/js/wasm
      - uses: actions/upload-artifact@v6
        with:
          name: dashboards
          path: hosts/web/dist

  wheel:
    name: Wheel for ${{ matrix.platform }}
    needs: portable
    strategy:
      matrix:
        # `platform` is Node's name for it. A manylinux image has the oldest glibc that we support.
        include:
          - platform: linux-x64
            runner: ubuntu-24.04
            image: quay.io/pypa/manylinux_2_28_x86_64
            addon: libnightward_node.so
          - platform: linux-arm64
            runner: ubuntu-24.04-arm
            image: quay.io/pypa/manylinux_2_28_aarch64
            addon: libnightward_node.so
          - platform: darwin-arm64
            runner: macos-15
            addon: libnightward_node.dylib
          - platform: darwin-x64
            runner: macos-15-intel
            addon: libnightward_node.dylib
          - platform: win32-x64
            runner: windows-2025
            addon: nightward_node.dll
            suffix: .exe
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.image }}
    timeout-minutes: 90
    env:
      MACOSX_DEPLOYMENT_TARGET: "11.0"
      # Or the programs would need Visual C++'s runtime to be installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -Ctarget-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          sparse-checkout: docs/examples/shop
      - uses: actions/download-artifact@v7
        with:
          name: python-sdist
      - if: ${{ !matrix.image }}
        uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: ${{ matrix.image }}
        name: Get rustup, and choose the image's Python
        run: |
          curl -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          printf '%s\n' "$HOME/.cargo/bin" /opt/python/cp311-cp311/bin >> "$GITHUB_PATH"
      - run: rustup default "$RUST"
      - name: Build the sdist, as a user would
        run: CARGO_TARGET_DIR="$GITHUB_WORKSPACE/target" python -m pip wheel -v --no-deps -w dist ./*.tar.gz
      - if: ${{ matrix.image }}
        name: Check the wheel against manylinux, and tag it so
        run: |
          auditwheel repair --wheel-dir dist dist/*.whl
          rm dist/*-linux_*.whl
      - name: Walk the shop to a closed gate, and write a dashboard
        run: |
          python -m pip install dist/*.whl
          python docs/examples/shop/demo.py
          cd docs/examples/shop
          nightward run
          nightward view --single-file
      - uses: actions/upload-artifact@v6
        with:
          name: python-${{ matrix.platform }}
          path: dist/*.whl
      - name: Keep the program and the addon for the npm package
        run: |
          mkdir -p native/${{ matrix.platform }}
          cp target/release/nightward${{ matrix.suffix }} native/${{ matrix.platform }}
          cp target/release/${{ matrix.addon }} native/${{ matrix.platform }}/nightward.node
      - uses: actions/upload-artifact@v6
        with:
          name: native-${{ matrix.platform }}
          path: native

  javascript:
    name: The npm package and the extension, for every platform
    needs: wheel
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/download-artifact@v7
        with:
          name: bundled-javascript
          path: hosts/js
      - uses: actions/download-artifact@v7
        with:
          pattern: native-*
          merge-multiple: true
          path: hosts/js/native
      - uses: actions/download-artifact@v7
        with:
          name: dashboards
          path: hosts/js/native/share/nightward
      # An artifact loses its files' modes, and npm compares `repository` with the provenance.
      - name: Pack
        run: |
          mkdir dist
          npm ci
          cd hosts/js
          chmod +x native/*/* dist/bin.cjs
          npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          npm pack --pack-destination ../../dist
          rm -r native/share
          cd ../vscode
          npm run package -- ../../dist
      - name: Start the packed command
        run: npm exec --yes --package ./dist/*.tgz -- nightward --version
      - uses: actions/upload-artifact@v6
        with:
          name: javascript
          path: dist

  github:
    needs: [test, javascript]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: "{python-*,javascript,components}"
          merge-multiple: true
      - name: Attach everything to a release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- * > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*

  pypi:
    needs: github
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: python-*
          merge-multiple: true
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1

  npm:
    needs: github
    runs-on: ubuntu-latest
    environment: npm
    permissions:
      id-token: write
    steps:
      # Trusted publishing needs npm 11.5.1, which Node 22 lacks.
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v7
        with:
          name: javascript
      - run: npm publish ./*.tgz
