# A GitHub Actions workflow: copy it to .github/workflows/ to use it.
# The Linux steps have been run by hand. The workflow itself, and the macOS and Windows builds, are untested.
name: Release

on:
  push:
    tags: ["v*"]

jobs:
  build:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.os }}
    continue-on-error: ${{ matrix.untested }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: Linux, os: ubuntu-22.04, untested: false }
          - { name: macOS (untested), os: macos-latest, untested: true }
          - { name: Windows (untested), os: windows-latest, untested: true }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - if: runner.os == 'Linux'
        run: |
          .ci/run
          xvfb-run -a python packaging/freeze.py
      - if: runner.os != 'Linux'
        run: python packaging/freeze.py
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ runner.os }}
          path: |
            dist/tare-*
            dist/*.whl

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          shopt -s nullglob
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft \
            --notes "The macOS and Windows builds are untested and unsigned." Linux/*.whl */tare-*
