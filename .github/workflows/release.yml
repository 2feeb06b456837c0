name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes valgrind debootstrap debian-archive-keyring
      - run: .ci/release
      - if: runner.os == 'Linux'
        run: sudo .ci/try-release
      - uses: actions/upload-artifact@v4
        with:
          name: git-upkeep-${{ matrix.os }}
          path: target/dist/*
          if-no-files-found: error
