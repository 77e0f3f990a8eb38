name: Test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: pip install -e '.[dev]'
      - name: The whole road, and stored data
        run: pytest tests/system/test_anywhere.py tests/vault/test_formats.py
      # Most tests stand in for programs with shell scripts.
      - name: All tests
        if: runner.os != 'Windows'
        run: pytest -n 2 -m ''
      - name: Lint and types
        if: runner.os == 'Linux'
        run: ruff check . && ruff format --check . && mypy && lint-imports
