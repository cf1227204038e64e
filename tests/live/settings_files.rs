//! `config.json` and `agents.json`, as people write them.

use crate::support::*;

#[test]
fn comments_trailing_commas_a_bom_and_a_tilde_are_read() {
    let world = World::new();
    world.write_executable(world.home.join("my tools/greet"), "#!/bin/sh\necho \"hello $*\"\n");
    let agents = "\u{FEFF}// mine\r\n[\r\n  { \"name\": \"greet\", /* why */ \"command\": \"~/my tools/greet\",\r\n    \
        \"args\": [\"~/x\", \"a//b\",], },\r\n]";
    world.write(world.live_home.join("agents.json"), agents);
    world.write(world.live_home.join("config.json"), "// nothing yet\n");
    assert_eq!(world.live(&["greet", "you"]), format!("hello {}/x a//b you\n", world.home.display()));
}

#[test]
fn a_mistake_is_reported_with_its_file_and_line() {
    let world = World::new();
    let huge = " ".repeat(2 << 20);
    let deep = format!("{{\"accounts\": {}", "[".repeat(100_000));
    let mistakes: [(&str, &[u8], &str); 13] = [
        (
            "config.json",
            b"{\"endpoints\": [\n{\"name\": \"lab \", \"url\": \"u\"}]}",
            ":2: the name \"lab \" is empty, or",
        ),
        ("agents.json", b"[{\"name\": null}]", ":1: invalid type: null"),
        ("config.json", b"{\n\n  \"agent_rule\": true\n}", ":3: unknown field `agent_rule`"),
        ("config.json", b"{\n  \"agent_rules\": \"yes\"\n}", ":2: invalid type"),
        ("config.json", b"{\n  // caf\xe9\n}", ":2: save this file as UTF-8"),
        ("config.json", b"[true]", ":1: "),
        ("config.json", huge.as_bytes(), " is larger than 1 MiB"),
        ("config.json", deep.as_bytes(), ":1: "),
        ("agents.json", b"[\n  {\"name\": \"a\"},\n  {\"name\" \"b\"}\n]", ":3: "),
        ("agents.json", b"[\n  {\"name\": \"a\"},\n  {\"command\": \"b\"}\n]", ":3: missing field `name`"),
        ("agents.json", b"[\n  {\"name\": \"a\",\n   \"args\": \"-x\"}\n]", ":3: invalid type"),
        ("agents.json", b"[\n  {\"name\": \"a\"},\n  {\"name\": \"a\"}\n]", ":3: there is an agent named a already"),
        ("agents.json", b"{\"name\": \"a\"}", ":1: invalid type"),
    ];
    for (name, content, cause) in mistakes {
        let path = world.write(world.live_home.join(name), content);
        world.try_live(&["--", "touch", "ran"]).refused(&format!("{}{cause}", path.display()));
        std::fs::remove_file(path).unwrap();
    }
    assert!(!world.exists("ran"));
}
