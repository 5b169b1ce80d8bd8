# For .github/workflows/, in a project that has Stackyard among its devDependencies.
name: Templates
on: [push, pull_request]
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci
      - run: npx --no -- stackyard check templates/*.yaml
      - uses: ./node_modules/stackyard
        with:
          templates: templates
          # A pull request is tested as an update of its base. A push has none, and is tested as a creation.
          from: ${{ github.event.pull_request.base.sha }}
