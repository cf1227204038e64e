//! `live agents`. The conformance suite checks what it claims.

use crate::support::{World, field, repository};

#[test]
fn each_tested_version_is_one_that_the_tests_install_and_the_rest_are_marked() {
    let world = World::new();
    let pins = std::fs::read_to_string(repository().join("scripts/install-test-tools")).unwrap();
    let mut untried = Vec::new();
    for agent in world.try_live(&["agents", "--json"]).json() {
        let versions: Vec<_> =
            [&agent, &agent["headless"]].iter().filter_map(|row| row["tested_on"].as_str()).collect();
        assert!(versions.iter().all(|version| pins.contains(version)), "{agent}");
        untried.extend(versions.is_empty().then(|| field(&agent, "name").to_owned()));
    }
    assert_eq!(untried, ["agy", "cursor-agent", "terminal"]);
    let overview = world.live(&["agents"]);
    assert!(overview.lines().all(|line| line.chars().count() <= 80), "{overview}");
    let rows = overview.lines().filter(|line| line.starts_with("agy "));
    assert_eq!(rows.filter(|line| line.contains("not run")).count(), 2, "{overview}");
    assert!(world.live(&["agents", "antigravity"]).contains("only against a stand-in"));
    world.try_live(&["agents", "nobody"]).refused("no agent is named nobody");
    assert!(!world.live_home.exists());
}
