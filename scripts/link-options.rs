//! The build script. It gives Linux's linker the options that make the executables smaller and quicker to start.

use std::env;
use std::process::Command;

/// They exit on a panic.
const NEVER_UNWIND: [&str; 2] = ["live-hook", "live-gate"];
/// They only start `live`.
const STUBS: [&str; 4] = ["live-channel", "live-serve", "live-tail-rollout", "live-typer"];

fn main() {
    println!("cargo::rerun-if-changed=scripts/no-unwind.ld");
    let value = |name: &str| env::var(name).unwrap_or_default();
    // Not every linker that a person may have chosen takes these options.
    let has_own_linker = value("CARGO_ENCODED_RUSTFLAGS").contains("-fuse-ld") || !value("RUSTC_LINKER").is_empty();
    if value("CARGO_CFG_TARGET_OS") != "linux" || has_own_linker {
        return;
    }
    let uses_glibc = value("CARGO_CFG_TARGET_ENV") == "gnu";
    if value("PROFILE") != "release" {
        // Relocation is two fifths of a debug build's start, and the tests start it many thousand times.
        if uses_glibc {
            println!("cargo::rustc-link-arg-bins=-no-pie");
        }
        return;
    }
    if uses_glibc && value("HOST") == value("TARGET") && glibc_reads_packed_relocations() {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    // LLD keeps Rust's code for panics even where nothing can panic, and that is nearly all of a stub.
    if uses_glibc && value("HOST") == value("TARGET") && Command::new("ld.bfd").arg("--version").output().is_ok() {
        STUBS.into_iter().for_each(|stub| println!("cargo::rustc-link-arg-bin={stub}=-fuse-ld=bfd"));
    }
    let script = value("CARGO_MANIFEST_DIR") + "/scripts/no-unwind.ld";
    for executable in NEVER_UNWIND {
        let link = |option: &str| println!("cargo::rustc-link-arg-bin={executable}={option}");
        ["-T", &script, "-Wl,--no-eh-frame-hdr,--wrap=_Unwind_Backtrace"].into_iter().for_each(link);
        if uses_glibc {
            // With the unwinder linked in, there is one library less to load at each start.
            link("-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive");
        }
    }
}

fn glibc_reads_packed_relocations() -> bool {
    let said = Command::new("getconf").arg("GNU_LIBC_VERSION").output().map(|output| output.stdout).unwrap_or_default();
    let said = String::from_utf8_lossy(&said);
    said.trim().strip_prefix("glibc 2.").and_then(|minor| minor.parse().ok()).is_some_and(|minor: u32| minor >= 36)
}
