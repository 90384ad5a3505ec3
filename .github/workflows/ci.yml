name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep the line endings of the test fixtures
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Install make
        if: runner.os == 'Windows'
        run: choco install make --no-progress
      - name: Install torch without CUDA
        if: runner.os == 'Linux'
        run: |
          python -m venv .venv
          pipx run uv pip install --torch-backend cpu --constraints constraints.txt torch
      - run: make setup PYTHON=python
      - if: runner.os == 'Linux'
        run: make lint docs
      # With CI set, a skipped test fails, and these machines lack the real graphs and torch-cluster.
      - run: CI='' make test
