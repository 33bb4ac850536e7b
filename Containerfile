# The image of every part: podman build -t fairlead .   (docker needs -f Containerfile)
# `npm run image` builds the same with no container engine.
ARG BASE=node:22-trixie-slim

FROM $BASE AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN node scripts/image/stage.js /stage

FROM $BASE
COPY image/packages image/prepare.sh /tmp/image/
RUN apt-get update -qq \
  && DEBIAN_FRONTEND=noninteractive xargs apt-get install -qq --no-install-recommends </tmp/image/packages \
  && sh /tmp/image/prepare.sh \
  && rm -r /tmp/image
COPY --from=build /stage/ /
LABEL app.kubernetes.io/name=fairlead org.opencontainers.image.title=Fairlead
USER 65532:65532
ENTRYPOINT ["fairlead"]
CMD ["--help"]
