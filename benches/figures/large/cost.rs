//! The time and peak memory of one command.

use std::fmt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::World;

/// Makes this executable run the command that follows. A child's peak memory starts at its parent's, and the
/// benchmark itself is large by then.
pub const RUN_FLAG: &str = "--run-and-report";

#[derive(Clone, Copy)]
pub struct Cost {
    pub time: Duration,
    pub mebibytes: f64,
    /// An exit status or an HTTP status that is not a success.
    pub failure: Option<i32>,
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&format!("{:.1} ms {:>5.0} MiB", self.time.as_secs_f64() * 1000.0, self.mebibytes))
    }
}

pub type Costs = Vec<(String, Cost)>;

pub fn print_table([small, large]: [Costs; 2]) {
    for ((name, small), (_, large)) in small.iter().zip(&large) {
        let refused = large.failure.map(|status| format!("  (status {status})")).unwrap_or_default();
        println!("{name:<58} {small:>22} {large:>22}{refused}");
    }
}

pub fn run_and_report(words: &[String]) {
    let started = Instant::now();
    let status =
        Command::new(&words[0]).args(&words[1..]).stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    let time = started.elapsed();
    // SAFETY: the struct is plain numbers, and `getrusage` only fills it in.
    let usage = unsafe {
        let mut usage = std::mem::zeroed::<libc::rusage>();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    println!("{} {} {}", time.as_nanos(), usage.ru_maxrss, live_os::program::status_code(status));
}

/// Runs a command with its output thrown away, inside `session` if one is given.
pub fn of(world: &World, words: &[&str], session: Option<&str>, input: Option<&Path>) -> Cost {
    let mut command = world.quick_command(std::env::current_exe().unwrap());
    command.arg(RUN_FLAG).args(words).envs(session.map(|id| ("LIVE_SESSION", id)));
    command.stdin(input.map_or(Stdio::null(), |path| std::fs::File::open(path).unwrap().into()));
    let printed = String::from_utf8(command.stderr(Stdio::inherit()).output().unwrap().stdout).unwrap();
    let numbers = Vec::from_iter(printed.split_whitespace().map(|number| number.parse::<u64>().unwrap()));
    let failure = Some(numbers[2] as i32).filter(|status| *status != 0);
    Cost { time: Duration::from_nanos(numbers[0]), mebibytes: numbers[1] as f64 / 1024.0, failure }
}

/// The middle one of three tries. What takes long is tried once.
pub fn typical(mut once: impl FnMut() -> Cost) -> Cost {
    let first = once();
    if first.time > Duration::from_millis(300) {
        return first;
    }
    let mut costs = [first, once(), once()];
    costs.sort_by_key(|cost| cost.time);
    costs[1]
}

/// The time of `work`, and the server's peak memory during it.
pub fn in_server(world: &World, work: impl FnOnce() -> u16) -> Cost {
    let server = format!("/proc/{}", live_session::server::Server::recorded(world.store().home()).unwrap().pid);
    // Resets the peak.
    std::fs::write(format!("{server}/clear_refs"), "5").unwrap();
    let started = Instant::now();
    let failure = Some(i32::from(work())).filter(|status| *status != 200);
    let time = started.elapsed();
    Cost { time, mebibytes: crate::footprint::number_after(format!("{server}/status"), "VmHWM:") / 1024.0, failure }
}
