//! Memory, CPU and wake-ups of our own processes, from Linux's `/proc`.

use std::fs;
use std::time::Duration;

use crate::support::{Agent, World, wait_for, wait_until};
use crate::terminal::{on_terminal, read_until};

const WATCH: Duration = Duration::from_secs(30);

fn ours(world: &World) -> Vec<i32> {
    let all = world.processes().into_iter();
    all.filter(|found| found.name.starts_with("live") || found.name.starts_with("tmux")).map(|found| found.id).collect()
}

pub fn number_after(path: impl AsRef<std::path::Path>, label: &str) -> f64 {
    let content = fs::read_to_string(path).unwrap_or_default();
    content.lines().find_map(|line| line.strip_prefix(label)?.split_whitespace().next()?.parse().ok()).unwrap_or(0.0)
}

/// Proportional set size: shared pages count once.
pub fn mebibytes(world: &World) -> f64 {
    ours(world).iter().map(|id| number_after(format!("/proc/{id}/smaps_rollup"), "Pss:")).sum::<f64>() / 1024.0
}

fn over_threads(id: i32, file: &str, label: &str) -> f64 {
    let threads = fs::read_dir(format!("/proc/{id}/task")).unwrap().flatten();
    threads.map(|thread| number_after(thread.path().join(file), label)).sum()
}

pub fn idle() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Claude);
    let start = |_| {
        let (mut pty, launcher) = on_terminal(&world, &["live", "claude"]);
        read_until(&mut pty, Agent::Claude.ready_text());
        std::thread::spawn(move || std::io::copy(&mut pty, &mut std::io::sink()));
        launcher
    };
    let _launchers: Vec<_> = (0..5).map(start).collect();
    std::thread::sleep(WATCH / 2);
    let ids = ours(&world);
    let sample = || {
        ids.iter()
            .map(|&id| [over_threads(id, "schedstat", ""), over_threads(id, "status", "voluntary_ctxt_switches:")])
            .collect()
    };
    let before: Vec<_> = sample();
    std::thread::sleep(WATCH);
    let after: Vec<_> = sample();
    let grown = |index: usize| before.iter().zip(&after).map(move |(before, after)| after[index] - before[index]);
    let (memory, cpu) = (mebibytes(&world), 100.0 * grown(0).sum::<f64>() / WATCH.as_nanos() as f64);
    let verdict = if memory <= 20.0 { "met" } else { "MISSED" };
    println!("{:<52} {memory:.1} MiB  target 20 MiB: {verdict}", "Five idle sessions of Claude Code (PSS)");
    let wakes = grown(1).fold(0.0, f64::max);
    println!("Idle, all five: {cpu:.3}% of a core; the busiest process woke {wakes} times in {WATCH:?}");
}

/// One session prints a million lines in ten parts, and a viewer reads them all.
pub fn growth() {
    const PART: i64 = 100_000;
    let world = World::new();
    let script = format!("while read part; do seq -f 'line %080.0f' {PART}; done");
    let mut command = world.command("live");
    let mut launcher = command
        .args(["--", "sh", "-c", &script])
        .stdin(std::process::Stdio::piped())
        .stdout(std::process::Stdio::null())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let (session, owner) = (world.session(), world.owner());
    let mut seq = 0;
    let mut play = |part: i64| {
        std::io::Write::write_all(launcher.stdin.as_mut().unwrap(), b"\n").unwrap();
        wait_until("the part to be stored", || world.ls()[0]["last_seq"].as_i64() > Some(part * PART));
        while seq < part * PART {
            let page = owner.get(&format!("/api/sessions/{session}/events?after={seq}"));
            seq = wait_for("a page", || page["events"].as_array()?.last()?["seq"].as_i64());
        }
        format!("{:.1}", mebibytes(&world))
    };
    println!("MiB after each 100,000 of a million events: {}", (1..=10).map(&mut play).collect::<Vec<_>>().join(" "));
    launcher.wait().unwrap();
}

pub fn size() {
    let of = |name: &str| crate::support::bin(name).metadata().unwrap().len() as f64 / 1e6;
    let all = "live live-hook live-gate live-pty live-serve live-front live-typer live-channel live-tail-rollout";
    for (name, megabytes, target) in [
        ("live-hook", of("live-hook"), 3.0),
        ("live-gate", of("live-gate"), 5.0),
        ("All executables but the hub", all.split(' ').map(of).sum(), 30.0),
    ] {
        let verdict = if megabytes <= target { "met" } else { "MISSED" };
        println!("{name:<52} {megabytes:>5.2} MB  target {target} MB: {verdict}");
    }
}
