//! Link options for `live-hook` and `live-gate`, which an agent starts for every event and every call.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=scripts/no-unwind.ld");
    let is = |name: &str, wanted: &str| env::var(name).is_ok_and(|value| value == wanted);
    // Not every linker that a person may have chosen reads scripts.
    let has_own_linker = env::var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("-fuse-ld"))
        || env::var_os("RUSTC_LINKER").is_some();
    if !is("CARGO_CFG_TARGET_OS", "linux") || !is("PROFILE", "release") || has_own_linker {
        return;
    }
    let script = env::var("CARGO_MANIFEST_DIR").expect("Cargo sets it") + "/scripts/no-unwind.ld";
    for executable in ["live-hook", "live-gate"] {
        let link = |option: &str| println!("cargo::rustc-link-arg-bin={executable}={option}");
        ["-T", &script, "-Wl,--no-eh-frame-hdr"].into_iter().for_each(link);
        if is("CARGO_CFG_TARGET_ENV", "gnu") {
            // With the unwinder linked in, there is one library less to load at each start.
            link("-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive");
        }
    }
}
