# The hub alone. docs/reference/hub.md says how to run it.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --bin live-hub

FROM debian:bookworm-slim
RUN useradd --system live && install -d -o live -m 700 /var/lib/live-hub
COPY --from=build /source/target/release/live-hub /usr/local/bin/
USER live
ENV LIVE_HUB_DIR=/var/lib/live-hub
VOLUME /var/lib/live-hub
EXPOSE 8700
ENTRYPOINT ["live-hub"]
CMD ["serve", "--listen", "0.0.0.0:8700"]
