//! Help and usage errors.

use crate::support::*;

#[test]
fn a_usage_error_is_one_line() {
    let world = World::new();
    let mistakes: [(&[&str], &str); 4] = [
        (&["send"], "<ID>"),
        (&["ls", "--jsno"], "'--json'"),
        (&["export", "0", "--format", "pdf"], "md, jsonl, html"),
        (&["--title"], "--title"),
    ];
    for (args, cause) in mistakes {
        assert_eq!(world.try_live(args).refused(cause).code, 2);
    }
}

#[test]
fn every_executable_and_command_has_help_with_an_example() {
    let world = World::new();
    let manifest: toml::Table = include_str!("../../Cargo.toml").parse().unwrap();
    let executables = manifest["bin"].as_array().unwrap().iter().map(|bin| vec![bin["name"].as_str().unwrap()]);
    let help = world.live(&["--help"]);
    let listed = help.split_once("Look at sessions:\n").unwrap().1.split_once("Arguments:\n").unwrap().0;
    assert!(listed.lines().all(|line| line.len() <= 80), "{listed}");
    let names = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands = names.map(|name| vec!["live", name]);
    let lacks_example = |words: &Vec<&str>| !world.run(&[words, &["--help"][..]].concat()).ok().contains("Example");
    let lacking: Vec<_> = executables.chain(commands).filter(lacks_example).collect();
    assert!(lacking.is_empty(), "no example in the help of {lacking:?}");
}
