# One image for the server, the workers and the CLI. From the repository's root:
#   docker build -f deploy/Dockerfile -t browser-recording-farm:0.1.0 .

FROM debian:bookworm-slim AS base
# Baselines depend on the browser, the fonts and the libraries that draw them, and Debian's mirrors drop
# a Chromium as soon as there is a newer one. So every package comes from Debian's archive as it was at
# this moment, whose address the base image keeps in a comment. Empty: today's packages.
ARG DEBIAN_SNAPSHOT=20270102T120000Z
RUN if [ -n "$DEBIAN_SNAPSHOT" ]; then \
        sed -i -E -e '/^URIs:/d' \
            -e "s|^# (http.*/)[0-9]{8}T[0-9]{6}Z\$|URIs: \1$DEBIAN_SNAPSHOT\nCheck-Valid-Until: no|" \
            /etc/apt/sources.list.d/debian.sources; \
    fi

FROM base AS build
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates python3-venv
WORKDIR /src
COPY constraints.txt pyproject.toml README.md ./
COPY farm farm
COPY workers workers
RUN python3 -m venv /opt/farm && /opt/farm/bin/pip install --no-cache-dir -c constraints.txt .

FROM base
RUN apt-get update && apt-get install -y --no-install-recommends \
        ca-certificates chromium-headless-shell python3 tini \
        fontconfig fonts-liberation fonts-noto-cjk fonts-noto-color-emoji fonts-noto-core \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /tmp --no-create-home farm
COPY --from=build /opt/farm /opt/farm
COPY deploy/NOTICE /usr/share/doc/farm/NOTICE
LABEL org.opencontainers.image.title="browser-recording-farm" \
      org.opencontainers.image.description="Holds GPL code (x264, x265): see /usr/share/doc/farm/NOTICE"
# Nothing is written outside /tmp and /dev/shm, so the root file system can be read-only.
ENV PATH=/opt/farm/bin:/usr/bin:/bin HOME=/tmp TMPDIR=/tmp LANG=C.UTF-8 PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /tmp
# tini reaps the processes that a crashed browser leaves.
ENTRYPOINT ["tini", "--", "farm"]
CMD ["--help"]
