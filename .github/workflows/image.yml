# Publishes the image of a version that .ci/release has tagged.
# Set the variables REGISTRY and IMAGE (the full name, without a tag), and the secrets REGISTRY_USER and
# REGISTRY_TOKEN.
name: image

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  IMAGE: ${{ vars.IMAGE }}

jobs:
  build:
    strategy:
      matrix:
        include:
          - { arch: amd64, runner: ubuntu-24.04 }
          - { arch: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build and audit
        run: |
          ./quill-sandbox build
          ./quill-sandbox audit
          ./quill-sandbox export sbom > "sbom-$ARCH.cdx.json"
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY }}
          username: ${{ secrets.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_TOKEN }}
      - name: Push
        run: |
          docker tag quill-sandbox "$IMAGE:$GITHUB_REF_NAME-$ARCH"
          docker push "$IMAGE:$GITHUB_REF_NAME-$ARCH"
      - uses: actions/upload-artifact@v4
        with:
          name: sbom-${{ matrix.arch }}
          path: sbom-*.cdx.json

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY }}
          username: ${{ secrets.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_TOKEN }}
      - name: Name both architectures as one image
        run: |
          docker buildx imagetools create --tag "$IMAGE:$GITHUB_REF_NAME" --tag "$IMAGE:latest" \
            "$IMAGE:$GITHUB_REF_NAME-amd64" "$IMAGE:$GITHUB_REF_NAME-arm64"
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Attach the SBOMs to the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" sbom-*.cdx.json --repo "$GITHUB_REPOSITORY" --generate-notes
