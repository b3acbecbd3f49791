name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # Instruction counts follow the compiler and the C library, so both are pinned.
    container: rust:1.95.0-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update -qq && apt-get install -y -qq python3-venv && rustup component add clippy rustfmt
      - run: .ci/run
      - name: Keep the performance results
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: performance
          path: target/track
          retention-days: 90

  install:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: python3 scripts/check_install.py --debug
