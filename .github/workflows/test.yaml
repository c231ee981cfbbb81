name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  clusters:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with: { node-version: 26, cache: npm }
      # Test hosts need root. The runner's conda supplies the Kubernetes programs.
      - run: sudo env "PATH=$PATH:$CONDA/bin" bash .ci/run

  workstation:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with: { node-version: 26, cache: npm }
      - run: npm ci
      - run: npx vitest run --project unit src/config src/check src/render src/platform src/releases
      - run: node dist/keelson.cjs check scripts/warm-up
