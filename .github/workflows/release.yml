# This workflow has never been run. The scripts that it calls have.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # The archive and the wheel need a glibc as new as the runner's.
          - { runner: ubuntu-22.04, arch: amd64 }
          - { runner: ubuntu-22.04-arm, arch: arm64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Build the archive and the wheel
        run: |
          scripts/image-root target/flow
          scripts/package dist
          scripts/wheel dist
          cp --archive target/flow target/airbyte
          scripts/airbyte-root target/airbyte
      - uses: actions/upload-artifact@v4
        with: { name: "dist-${{ matrix.arch }}", path: dist }
      - uses: docker/login-action@v3
        with: { registry: "${{ vars.IMAGE_REGISTRY }}", username: "${{ github.actor }}", password: "${{ github.token }}" }
      - name: Build and push the images
        env:
          PREFIX: ${{ vars.IMAGE_REGISTRY }}/${{ github.repository_owner }}
          TAG: ${{ github.ref_name }}-${{ matrix.arch }}
        run: |
          publish() {
            docker build --file Dockerfile --build-arg ROOT=prebuilt --target "$1" --tag "${PREFIX,,}/$2:$TAG" --push "$3"
          }
          for engine in postgres mysql sqlserver; do
            publish "$engine" "sql-discover-$engine" target/flow
            publish "airbyte-$engine" "source-sql-discover-$engine" target/airbyte
          done

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with: { path: dist, merge-multiple: true }
      - uses: docker/login-action@v3
        with: { registry: "${{ vars.IMAGE_REGISTRY }}", username: "${{ github.actor }}", password: "${{ github.token }}" }
      - name: Join each image's two architectures
        env:
          PREFIX: ${{ vars.IMAGE_REGISTRY }}/${{ github.repository_owner }}
        run: |
          for name in {,source-}sql-discover-{postgres,mysql,sqlserver}; do
            image=${PREFIX,,}/$name:$GITHUB_REF_NAME
            docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          done
      - name: Attach the archives and wheels to a release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes dist/*
      - run: mkdir wheels && mv dist/*.whl wheels
      - uses: pypa/gh-action-pypi-publish@release/v1
        with: { packages-dir: wheels }
