//! A log of each released format must open whole. Beside each is what its own version printed from it.

use std::path::Path;

use serde_json::Value;

use crate::support::*;

/// Later versions may add fields.
#[track_caller]
fn assert_holds(found: Vec<Value>, printed: &Path) {
    let printed = json_lines(&std::fs::read_to_string(printed).unwrap());
    assert_eq!(found.len(), printed.len());
    for (found, printed) in found.iter().zip(&printed) {
        printed.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(&found[name], value, "{name}"));
    }
}

#[test]
fn format_1_opens_whole_and_takes_more() {
    opens_whole_and_takes_more("format-1");
}

#[test]
fn format_2_opens_whole_and_takes_more() {
    opens_whole_and_takes_more("format-2");
}

fn opens_whole_and_takes_more(format: &str) {
    let (world, fixture) = (World::new(), repository().join("tests/fixtures").join(format));
    world.write(world.live_home.join("live.db"), std::fs::read(fixture.join("live.db")).unwrap());
    let sessions = world.ls();
    assert_holds(sessions.iter().flat_map(|found| world.log(field(found, "id"))).collect(), &fixture.join("log.jsonl"));
    assert_holds(sessions, &fixture.join("ls.jsonl"));
    assert_holds(world.try_live(&["rules", "--json"]).json(), &fixture.join("rules.jsonl"));
    assert_holds(world.try_live(&["share", "--list", "--json"]).json(), &fixture.join("shares.jsonl"));
    world.live(&["--", "echo", "more marmalade"]);
    assert_eq!(world.try_live(&["search", "--json", "marmalade"]).json().len(), 2);
    let share = world.try_live(&["share", "--list", "--json"]).json().remove(0);
    world.live(&["share", "--revoke", field(&share, "id")]);
}
