# The web client is committed, so Go alone builds the image, for any platform.
FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /source
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=unreleased
RUN deploy/build "$VERSION" "$TARGETOS/$TARGETARCH" /countersign && mkdir -m 700 /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /data /data
COPY --from=build --chown=65532:65532 /data /key
COPY --from=build --chown=65532:65532 /data /tmp
COPY --from=build /countersign /countersign
USER 65532:65532
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/countersign"]
CMD ["serve", "--listen", ":8080", "--data", "/data"]
