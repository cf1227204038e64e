//! `make bench`: each figure beside what it is measured against, in the same run. It needs Linux.

#[path = "../../tests/live/support/mod.rs"]
mod support;

mod asks;
mod checkpoints;
mod footprint;
mod hub;
mod large;
mod latency;
mod scale;
mod terminal;

use std::time::{Duration, Instant};

use support::{Running, World};

fn main() {
    if let [flag, words @ ..] = &Vec::from_iter(std::env::args().skip(1))[..]
        && flag == large::RUN_FLAG
    {
        return large::run_and_report(words);
    }
    let only = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    // Its agents need micromamba, so it runs only when it is named.
    if only == "extra" {
        return terminal::extra_first_screen();
    }
    let groups: &[(&str, fn())] = &[
        ("asks", asks::measure),
        ("latency", latency::measure),
        ("first-screen", terminal::first_screen),
        ("throughput", terminal::throughput),
        ("history", scale::history),
        ("log", large::log),
        ("everything", large::everything),
        ("inputs", large::inputs),
        ("crowd", scale::crowd),
        ("hub-latency", hub::latency),
        ("hub-crowd", hub::crowd),
        ("checkpoints", checkpoints::measure),
        ("size", footprint::size),
        ("idle", footprint::idle),
        ("growth", footprint::growth),
    ];
    groups.iter().filter(|(name, _)| name.starts_with(&only)).for_each(|(_, measure)| measure());
}

fn timed(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

/// Measures each of `work` in turn, `rounds` times, so that all meet the same conditions.
fn interleaved<const N: usize>(rounds: usize, mut work: [&mut dyn FnMut() -> Duration; N]) -> [Vec<Duration>; N] {
    let mut samples = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        work.iter_mut().zip(&mut samples).for_each(|(measure, samples)| samples.push(measure()));
    }
    samples
}

fn percentile(samples: &[Duration], percent: usize) -> Duration {
    let mut sorted = samples.to_vec();
    sorted.sort();
    sorted[(sorted.len() - 1) * percent / 100]
}

fn report_ratio(what: &str, [ours, theirs]: [&[Duration]; 2], percent: usize, target: f64) {
    let (ours, theirs) = (percentile(ours, percent), percentile(theirs, percent));
    let ratio = ours.as_secs_f64() / theirs.as_secs_f64();
    let verdict = if ratio <= target { "met" } else { "MISSED" };
    println!("{what:<52} {ratio:>5.2}x  ({ours:.2?} against {theirs:.2?})  target {target}x: {verdict}");
}

/// A running session of a plain command, and its id.
fn start_session(world: &World) -> (Running, String) {
    let launcher = world.spawn(&["live", "--", "sh", "-c", "echo $LIVE_SESSION; exec sleep 86400"]);
    let id = support::wait_for("a session", || launcher.stdout().lines().next().map(str::to_owned));
    // Its one line is stored a moment later, and must not fall into a measurement.
    world.wait_for_events(&id, "output", 1);
    (launcher, id)
}
