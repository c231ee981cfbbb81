name: release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, built: keelson, name: keelson-linux-amd64 }
          - { os: ubuntu-24.04-arm, built: keelson, name: keelson-linux-arm64 }
          - { os: macos-latest, built: keelson, name: keelson-darwin-arm64 }
          - { os: windows-latest, built: keelson.exe, name: keelson-windows-amd64.exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run: { shell: bash }
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with: { node-version: 26, cache: npm }
      - run: npm ci
      - run: npm run build:binary
      - run: release/${{ matrix.built }} version && mv release/${{ matrix.built }} release/${{ matrix.name }}
      - run: npm pack --pack-destination release && cp dist/NOTICES.txt release/keelson-NOTICES.txt
        if: matrix.os == 'ubuntu-24.04'
      - uses: actions/upload-artifact@v7
        with: { name: '${{ matrix.name }}', path: release }

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with: { merge-multiple: true }
      - run: sha256sum keelson-* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes keelson-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
