//! `live-typer`. Its code is in `live`.

fn main() -> std::process::ExitCode {
    live_os::part::run_in_live("live-typer")
}
