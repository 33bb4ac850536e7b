# The image of every part: podman build -t fairlead .   (docker needs -f Containerfile)
# `npm run image` builds the same with no container engine.
ARG BASE=node:22-trixie-slim
# Any image with Helm 4 at /usr/local/bin/helm.
ARG HELM=helm-release

FROM $BASE AS helm-release
ARG TARGETARCH
ADD https://get.helm.sh/helm-v4.2.0-linux-$TARGETARCH.tar.gz /helm.tar.gz
RUN tar -xf /helm.tar.gz -C /usr/local/bin --strip-components=1 linux-$TARGETARCH/helm

FROM $HELM AS helm

FROM $BASE AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN node scripts/image/stage.js /stage

FROM $BASE
COPY --from=helm /usr/local/bin/helm /usr/local/bin/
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
