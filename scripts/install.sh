#!/bin/sh
# Downloads `live` for this machine, checks its SHA-256, and installs it under ~/.local. It needs no root.
#   PREFIX              installs somewhere else
#   LIVE_DOWNLOAD_URL   names another folder of release files, such as a mirror or file:///…/dist

# The shell reads up to the closing brace before it runs anything, so a download of this script that is cut off does nothing.
{
  set -eu
  # `make dist` fills this in when it knows the project's address.
  released_at=''
  base=${LIVE_DOWNLOAD_URL:-$released_at}

  fail() { echo "install.sh: $*" >&2; exit 1; }
  download() {
    curl --fail --silent --show-error --location --proto-redir =https --connect-timeout 30 --speed-time 60 \
      --output "$scratch/$1" --url "${base%/}/$1" || fail "cannot download ${base%/}/$1; nothing was installed"
  }

  [ -n "$base" ] || fail "this copy has no download address: set LIVE_DOWNLOAD_URL to the folder of the release's files"
  command -v curl >/dev/null || fail "curl is missing"
  case $(uname -m) in
    x86_64 | amd64) processor=x86_64 ;;
    aarch64 | arm64) processor=aarch64 ;;
    *) fail "there is no build for the processor $(uname -m); build from source with \`make install\`" ;;
  esac
  case $(uname -s) in
    Linux) target=$processor-unknown-linux-musl sha256='sha256sum' ;;
    Darwin) target=$processor-apple-darwin sha256='shasum -a 256' ;;
    *) fail "live runs on Linux and macOS, and this is $(uname -s)" ;;
  esac

  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  trap 'exit 1' HUP INT TERM

  download SHA256SUMS
  listed=$(grep -E "^[0-9a-f]{64}  live-[0-9A-Za-z.+-]+-$target\.tar\.gz\$" "$scratch/SHA256SUMS" | tail -n 1)
  [ -n "$listed" ] || fail "$base has no build for $target; nothing was installed"
  archive=${listed##* }
  echo "Downloading $archive"
  download "$archive"
  [ "$(cd "$scratch" && $sha256 "$archive")" = "$listed" ] ||
    fail "the checksum of $archive is not the one in SHA256SUMS; nothing was installed"

  tar -xzf "$scratch/$archive" -C "$scratch"
  sh "$scratch/${archive%.tar.gz}/install" "${PREFIX:-$HOME/.local}"
}
