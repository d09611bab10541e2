# Written for the classic builder as well as BuildKit. The classic one builds every stage above the last,
# so a variant is chosen with TARGET (sandbox, browser or space) and not with --target.
ARG BASE=debian:trixie-slim
ARG TARGET=sandbox

# The launcher adds host/ to the context: the mirrors and certificates that this machine downloads with.
FROM ${BASE} AS python
COPY image/steps/packages host* /build/
RUN sh /build/packages ca-certificates fonts-wqy-microhei libseccomp2 libstdc++6 python3 tzdata

FROM python AS system
ARG TARGET
COPY image/steps/system /build/
RUN sh /build/system "${TARGET}"

FROM python AS venv
COPY image/steps/venv image/locks/sandbox.txt image/matplotlibrc /build/
RUN sh /build/venv sandbox
ARG TARGET
COPY image/locks/${TARGET}.txt /build/
RUN [ "${TARGET}" = sandbox ] || sh /build/venv "${TARGET}"

FROM python AS source
ARG TARGET
COPY . /context
RUN PYTHONPATH=/context python3 -P /context/image/steps/source.py "${TARGET}"

FROM scratch AS sandbox-settings
LABEL org.opencontainers.image.title="quill-sandbox" \
      org.opencontainers.image.description="A smolagents team that turns tables into a cited report with charts" \
      org.opencontainers.image.version="0.2.0" \
      org.opencontainers.image.licenses="Apache-2.0" \
      quill.network-allowlist="/opt/quill/network-allowlist.yaml"
ENV PATH=/opt/smolagents/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    SMOLAGENTS_VENV=/opt/smolagents \
    SMOLAGENTS_PYTHON=/opt/smolagents/bin/python \
    MPLCONFIGDIR=/opt/smolagents/share/matplotlib \
    HOME=/tmp \
    TMPDIR=/scratch \
    LANG=C.UTF-8
USER 65534:65534
ENTRYPOINT ["quill-sandbox"]

FROM sandbox-settings AS browser-settings
LABEL org.opencontainers.image.title="quill-sandbox-browser"

FROM sandbox-settings AS space-settings
LABEL org.opencontainers.image.title="quill-sandbox-space"
USER 1000:1000
EXPOSE 7860

# Only finished files are copied in, so no layer or history line holds anything from host/.
FROM ${TARGET}-settings
COPY --from=system / /
COPY --from=venv /opt/smolagents /opt/smolagents
COPY --from=source /opt/quill /opt/quill
