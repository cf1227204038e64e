PREFIX ?= $(HOME)/.local
# The Cargo profile of `run`, `install` and `dist`: release or dev.
PROFILE ?= release
# Where the tests' agents and programs are installed.
AGENTS_DIR ?= $(HOME)/.cache/live-agents

# The tests spend much of their time waiting for agents, so they get more threads than there are cores.
RUST_TEST_THREADS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 2)

export AGENTS_DIR RUST_TEST_THREADS
TARGET := $(or $(CARGO_TARGET_DIR),target)
BUILT := $(TARGET)/$(patsubst dev,debug,$(PROFILE))
# zsh and dash do not expand the tilde in `PREFIX=~/tools`.
DESTINATION := $(DESTDIR)$(subst ~/,$(HOME)/,$(PREFIX))
WITH_TOOLS := PATH="$$PATH:/usr/sbin:$(AGENTS_DIR)/bin"

.PHONY: help build run install uninstall dist tools lint test test-rust test-browser test-webkit test-extra test-latest test-install soak bench pictures
.NOTPARALLEL:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' Makefile

build: ## Build the executables
	cargo build --locked --profile $(PROFILE)

run: build ## Start `live claude`, or `live $(CMD)`, or with no agent installed a demo
	@scripts/run "$(BUILT)" $(CMD)

install: build ## Install executables, completions, man pages and the manual under PREFIX (~/.local)
	scripts/install "$(BUILT)" "$(DESTINATION)"

uninstall: ## Remove what `make install` put under PREFIX
	scripts/uninstall "$(DESTINATION)"

dist: ## Make an archive, a Debian package, install.sh and checksums in dist/; static on Linux
	scripts/dist $(PROFILE) dist

test: lint test-rust test-browser ## Install what the tests need, then run the linters and the tests

tools:
	scripts/install-test-tools

lint: tools ## Check formatting, lints and types
	cargo fmt --all --check
	cargo clippy --locked --all-targets --test extra -- -D warnings
	npx eslint --max-warnings 0
	npx tsc

test-rust: tools ## Run the Rust tests, or those whose name holds ONLY
	$(WITH_TOOLS) cargo test --locked --no-fail-fast $(ONLY)

test-browser: tools ## Run the page's tests in headless Chromium
	cargo build --locked --test live
	$(WITH_TOOLS) node --test --test-concurrency=2 tests/browser/*.test.js

test-webkit: tools ## Run the page's main flows in WebKit, on Linux
	scripts/install-test-tools webkit
	cargo build --locked --test live
	$(WITH_TOOLS) xvfb-run --auto-servernum node --test tests/browser/webkit/*.test.js

test-extra: tools ## Test against Ollama, Qwen Code, Pi, Goose and ntfy; needs micromamba
	scripts/install-test-tools extra
	$(WITH_TOOLS) cargo test --locked --test extra $(ONLY)

test-latest: ## Run the conformance suite on the agents' newest releases, or those in ONLY, and list what is new
	scripts/install-test-tools >&2
	scripts/install-test-tools extra >&2
	$(WITH_TOOLS) scripts/test-latest $(ONLY)

soak: ## Run the long fuzz and fault suites, with 10,000 gated calls
	scripts/soak $(PROFILE)

bench: tools ## Measure speed and memory on a release build, or the figures whose name starts with ONLY
	$(if $(filter extra,$(ONLY)),scripts/install-test-tools extra)
	$(WITH_TOOLS) cargo bench --locked --bench figures -- $(ONLY)

test-install: tools ## Try each way of installing outside the checkout, or the ways in ONLY
	$(WITH_TOOLS) scripts/check-install $(PROFILE) $(ONLY)

pictures: tools ## Remake the pictures in docs/pictures
	cargo build --locked --test live
	$(WITH_TOOLS) node tests/browser/pictures.js
