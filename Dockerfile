# The build image must have Go, CA roots and time zones. The runtime image needs nothing;
# what it has is what the shell tool and stdio MCP servers can use.
ARG BUILD_IMAGE=golang:1.26-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM --platform=$BUILDPLATFORM $BUILD_IMAGE AS build
ARG TARGETARCH
ARG VERSION=dev
# A build argument is a variable of the steps below. If it is not given, Go uses its default module proxy.
ARG GOPROXY
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/gatewayd ./cmd/gatewayd \
    && deploy/package/notices /out/gatewayd >/out/NOTICES \
    && mkdir -p /out/state/gatewayd && chmod 700 /out/state/gatewayd

FROM $RUNTIME_IMAGE
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usr/share/zoneinfo /usr/share/zoneinfo
COPY --from=build /out/gatewayd /usr/local/bin/gatewayd
COPY --from=build /out/NOTICES /usr/share/doc/gatewayd/NOTICES
COPY --from=build --chown=65532:65532 /out/state/ /var/lib/
USER 65532:65532
ENV HOME=/var/lib/gatewayd GATEWAYD_DATA_DIR=/var/lib/gatewayd GATEWAYD_HTTP_LISTEN=:8080
WORKDIR /var/lib/gatewayd
VOLUME /var/lib/gatewayd
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s CMD ["/usr/local/bin/gatewayd", "healthcheck", "--ready"]
ENTRYPOINT ["/usr/local/bin/gatewayd"]
CMD ["serve"]
