# The image of `goal run --sandbox podman|docker`. Add what your project's checks need.
#   docker build -t mission-control-sandbox - < Dockerfile
FROM docker.io/library/node:24-bookworm-slim

RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git procps ripgrep \
  && rm -rf /var/lib/apt/lists/*

RUN npm install -g @earendil-works/pi-coding-agent@1.10.0 @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 \
    opencode-ai@1.19.5 \
  && npm cache clean --force

ENV LANG=C.UTF-8 DISABLE_AUTOUPDATER=1
