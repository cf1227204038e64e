//! Every command of `live` that can be repeated. The others are in `steering`.

use super::cost::{self, Costs};
use super::history::{History, RARE_WORD};
use crate::latency::payload;
use crate::start_session;
use crate::support::field;

/// `AGENT` and `ROWS` are the longest sessions of an agent and of a plain command, and `SHORT` is a usual one.
/// `RUNNING` is a plain command that runs. `SPARE`, `REQUEST` and `DOOMED` are new for each try.
const COMMANDS: &[&str] = &[
    "ls",
    "ls --json",
    "status",
    "info",
    "info AGENT",
    "log SHORT",
    "log AGENT",
    "log AGENT --json",
    "log AGENT --tail 20",
    "log AGENT --replies --tail 1",
    "log ROWS",
    "log ROWS --replies --tail 1",
    "search WORD",
    "search error",
    "export SHORT",
    "export AGENT",
    "export AGENT --format html",
    "export ROWS --format jsonl",
    "handoff AGENT",
    "handoff ROWS",
    "watch AGENT",
    "join ROWS",
    "diff CHANGED",
    "rm SPARE",
    "worktrees",
    "pending",
    "allow REQUEST",
    "always REQUEST",
    "deny REQUEST",
    "extend REQUEST",
    "trust",
    "trust ask --project",
    "rules",
    "check -- git status",
    "send RUNNING hello",
    "wait AGENT",
    "interrupt DOOMED",
    "stop DOOMED",
    "url AGENT",
    "token",
    "share AGENT",
    "share --list",
    "phone --list",
    "hub status",
    "agents",
    "models",
    "notify",
    "hooks claude",
    "completions bash",
    "complete-words -- log 0",
    "doctor",
    "-- true",
    "-- sh -c date>>changed.txt",
];

pub fn measure(history: &History) -> Costs {
    let world = &history.world;
    let changed = history.add_checkpoints();
    let (_launcher, running) = start_session(world);
    let (mut spare, mut children, mut costs) = (history.spare_sessions(), Vec::new(), Costs::new());
    let short = history.spare_sessions().last().unwrap();
    for line in COMMANDS {
        let cost = cost::typical(|| {
            let word = |word: &str| match word {
                "AGENT" => history.sessions[0].clone(),
                "ROWS" => history.sessions[1].clone(),
                "SHORT" => short.clone(),
                "WORD" => RARE_WORD.into(),
                "RUNNING" => running.clone(),
                "CHANGED" => changed.clone(),
                "SPARE" => spare.next().unwrap(),
                "REQUEST" => {
                    world.allow_pending();
                    children.push(world.gated(&running, &["true", &children.len().to_string()]));
                    field(&world.wait_for_request(), "request").into()
                }
                "DOOMED" => {
                    let (launcher, id) = start_session(world);
                    children.push(launcher);
                    id
                }
                other => other.into(),
            };
            let words = Vec::from_iter(["live"].into_iter().chain(line.split(' ')).map(word));
            cost::of(world, &Vec::from_iter(words.iter().map(String::as_str)), None, None)
        });
        if line.starts_with("always") {
            let rules = world.try_live(&["rules", "--json"]).json();
            rules.iter().for_each(|rule| drop(world.live(&["rules", "rm", field(rule, "id")])));
        }
        costs.push((format!("live {line}"), cost));
    }
    world.allow_pending();
    world.live(&["trust", "read", "--session", &running]);
    let notice = || r#"{"kind": "notice", "text": "hello"}"#.to_owned();
    let fed: [(&str, &dyn Fn() -> String); 3] = [
        ("live emit", &notice),
        ("live-hook claude", &|| payload("PostToolUse", "ls")),
        ("live-gate claude", &|| payload("PreToolUse", "ls")),
    ];
    for (line, input) in fed {
        let words = Vec::from_iter(line.split(' '));
        let once = || cost::of(world, &words, Some(&running), Some(&world.write(world.root.join("input"), input())));
        costs.push((line.into(), cost::typical(once)));
    }
    costs
}
