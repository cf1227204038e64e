//! How often each level asks about the calls in the file that `CALLS` names. None of them is run.
//!
//! Each line has `agent`, `tool`, `input` and `cwd`, as for `live check`, and may name its project in `source`.

use std::collections::HashMap;

use live_model::json::text_of;
use live_model::trust::Trust;
use live_session::gate::{Grounds, Ruling};
use serde_json::Value;

use crate::support::{World, json_lines};

pub fn measure() {
    let Some(path) = std::env::var_os("CALLS") else {
        return println!("Asks per 100 calls: not measured, since CALLS names no file of calls");
    };
    let (world, text) = (World::new(), std::fs::read_to_string(path).unwrap());
    let mut counts = HashMap::<_, usize>::new();
    json_lines(&text).iter().for_each(|line| *counts.entry(text_of(&line["cwd"]).to_owned()).or_default() += 1);
    // An empty repository takes the place of the commonest folder.
    let (recorded, _) = counts.into_iter().max_by_key(|(_, count)| *count).unwrap();
    world.shell("git init -q").ok();
    // The home folder above it, `/home/NAME` or `/Users/NAME`, becomes ours, so an agent's own files are known as such.
    let recorded_home: std::path::PathBuf = std::path::Path::new(&recorded).iter().take(3).collect();
    let (recorded_home, home) = (format!("{}/", recorded_home.display()), std::env::var("HOME").unwrap() + "/");
    let lines = json_lines(&text.replace(&recorded, &world.project.to_string_lossy()).replace(&recorded_home, &home));
    for (what, trust, learns, target) in [
        ("at level read", Trust::Read, false, 53.0),
        ("at level edit", Trust::Edit, false, 39.0),
        ("at level edit, with the widest Always", Trust::Edit, true, 20.0),
    ] {
        let rate = 100.0 * count_asks(&world, &lines, trust, learns) as f64 / lines.len() as f64;
        let verdict = if rate <= target { "met" } else { "MISSED" };
        println!(
            "{:<56} {rate:>5.1}  (of {})  target {target}: {verdict}",
            format!("Asks per 100 calls {what}"),
            lines.len()
        );
    }
}

fn count_asks(world: &World, lines: &[Value], trust: Trust, learns: bool) -> usize {
    let (store, mut by_source, mut asks) = (world.store(), HashMap::new(), 0);
    for line in lines {
        let [source, agent, tool, cwd] = ["source", "agent", "tool", "cwd"].map(|name| text_of(&line[name]));
        let grounds =
            by_source.entry(source).or_insert_with(|| Grounds::of_folder(&store, &world.project, Some(trust)).unwrap());
        let (call, facts) = live_agents::describe(agent, tool, &line["input"], cwd.as_ref()).unwrap();
        let Ruling::Ask(mut question) = grounds.decide(&call, facts) else { continue };
        asks += 1;
        if std::env::var_os("SHOW_ASKS").is_some() {
            println!("{trust}\t{learns}\t{}\t{tool}\t{}", question.why, call.summary());
        }
        grounds.rules.extend(question.offers.pop().filter(|_| learns && question.risks.is_empty()));
    }
    asks
}
