name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    name: Everything, on Node ${{ matrix.node }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      - name: Install tmux, for the tests of the terminal
        run: sudo apt-get update && sudo apt-get install --yes tmux
      - name: Let Codex's sandbox use namespaces
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  readme:
    name: The README's commands, in ${{ matrix.shell }} on ${{ matrix.os }} with Node ${{ matrix.node }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-latest, shell: sh, node: 20 }
          - { os: macos-latest, shell: sh, node: 24 }
          - { os: windows-latest, shell: cmd, node: 20 }
          - { os: windows-latest, shell: powershell, node: 24 }
    defaults:
      run:
        shell: ${{ matrix.shell }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      # One command a step, because cmd.exe ends a step at the first batch file, and npm is one.
      - run: npm start demo
      - run: npm start install
      - run: codex-bridge setup zed
      - run: codex-bridge migrate --yes
      - run: npm run test:unit
      - run: npm test main-job
