# Boots the examples on the official images of Amazon Linux 2023 and Ubuntu, which needs the internet.
name: Real images
on:
  workflow_dispatch:
  schedule:
    - cron: 17 4 * * 1
permissions:
  contents: read

jobs:
  boot:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      STACKYARD_EGRESS: open
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci
      - run: scripts/test-real-images.sh
