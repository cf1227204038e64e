//! Tests that need large programs. `make test-extra` installs those and runs these.

#[path = "../live/support/mod.rs"]
mod support;

mod goose;
#[path = "../live/conformance/headless.rs"]
mod headless;
mod ollama;
mod qwen;
