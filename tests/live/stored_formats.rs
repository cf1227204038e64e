//! A log of each released format must open whole. Beside each is what its own version printed from it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::*;

/// Later versions may add fields.
#[track_caller]
fn assert_holds(found: Vec<Value>, printed: &Path) {
    let printed = json_lines(&std::fs::read_to_string(printed).unwrap());
    assert_eq!(found.len(), printed.len());
    for (found, printed) in found.iter().zip(&printed) {
        assert_has_fields(found, printed);
    }
}

#[track_caller]
fn assert_has_fields(found: &Value, printed: &Value) {
    for (name, value) in printed.as_object().unwrap() {
        if name == "update" {
            assert_has_fields(&found[name], value);
        } else {
            assert_eq!(&found[name], value, "{name}");
        }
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

#[test]
fn format_3_opens_whole_and_takes_more() {
    opens_whole_and_takes_more("format-3");
}

#[test]
fn format_4_opens_whole_and_takes_more() {
    opens_whole_and_takes_more("format-4");
}

fn fixture(format: &str) -> PathBuf {
    repository().join("tests/fixtures").join(format)
}

fn world_with(format: &str) -> World {
    let world = World::new();
    world.write(world.live_home.join("live.db"), std::fs::read(fixture(format).join("live.db")).unwrap());
    world
}

#[track_caller]
fn assert_whole(world: &World, format: &str) {
    let (sessions, fixture) = (world.ls(), fixture(format));
    assert_holds(sessions.iter().flat_map(|found| world.log(field(found, "id"))).collect(), &fixture.join("log.jsonl"));
    assert_holds(sessions, &fixture.join("ls.jsonl"));
    assert_holds(world.try_live(&["rules", "--json"]).json(), &fixture.join("rules.jsonl"));
    assert_holds(world.try_live(&["share", "--list", "--json"]).json(), &fixture.join("shares.jsonl"));
    world.assert_summaries_follow_from_events();
}

fn opens_whole_and_takes_more(format: &str) {
    let world = world_with(format);
    assert_whole(&world, format);
    let found = world.try_live(&["search", "--json", "marmalade"]).json();
    world.store().compact().unwrap();
    assert_eq!(world.count("events WHERE pack IS NULL"), 0);
    assert_whole(&world, format);
    assert_eq!(world.try_live(&["search", "--json", "marmalade"]).json(), found);
    let new = World::new();
    assert_eq!(layout(&world), layout(&new));
    world.live(&["--", "echo", "more marmalade"]);
    assert_eq!(world.try_live(&["search", "--json", "marmalade"]).json().len(), 2);
    let share = world.try_live(&["share", "--list", "--json"]).json().remove(0);
    world.live(&["share", "--revoke", field(&share, "id")]);
    world.assert_summaries_follow_from_events();
}

/// Each table and index, with its columns and foreign keys.
fn layout(world: &World) -> Vec<String> {
    assert_eq!(world.store().find_damage().unwrap(), None);
    let sql = world.sql();
    let mut statement = sql
        .prepare(
            r#"SELECT concat_ws(' ', name,
                (SELECT group_concat(concat_ws(' ', name, type, "notnull", dflt_value, pk)) FROM pragma_table_info(s.name)),
                (SELECT group_concat(concat_ws(' ', "from", "table", on_delete) ORDER BY "from")
                    FROM pragma_foreign_key_list(s.name)),
                iif(type = 'index', sql, NULL)) FROM sqlite_schema AS s ORDER BY name"#,
        )
        .unwrap();
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

/// Runs a command that is killed at an exact point in its writes, by a limit on the size of files. Says whether it was.
fn is_killed_after(world: &World, pages: u64, command: &str) -> bool {
    // SQLite's shared memory file needs 32 KiB, so the WAL is first filled past that.
    let sql = world.sql();
    sql.execute_batch("CREATE TABLE filler AS SELECT zeroblob(40000); DROP TABLE filler").unwrap();
    let kib = world.live_home.join("live.db-wal").metadata().unwrap().len() / 1024 + 4 * pages;
    world.shell(&format!("bash -c 'ulimit -c 0 -f {kib}; exec {command} >/dev/null'; kill -l $?")).stdout.trim()
        == "XFSZ"
}

#[test]
fn a_migration_that_is_killed_starts_again() {
    let mut stops = Vec::new();
    for pages in 0.. {
        let world = world_with("format-1");
        let was_killed = is_killed_after(&world, pages, "live ls");
        let version: i64 = world.sql().pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
        assert_whole(&world, "format-1");
        if version == 4 {
            break;
        }
        assert!(was_killed);
        stops.push(version);
    }
    for version in 1..=3 {
        assert!(stops.iter().filter(|stop| **stop == version).count() > 2, "killed only in these formats: {stops:?}");
    }
}

#[test]
fn the_old_search_index_goes_with_the_first_deletion_even_if_that_is_killed() {
    const WORD: &str = "a piece of an indexed text";
    for pages in (0..).step_by(12) {
        let world = world_with("format-3");
        world.sql().execute("INSERT INTO search_index_data VALUES (1 << 40, ?1)", [WORD]).unwrap();
        let doomed = field(&world.ls()[0], "id").to_owned();
        let was_killed = is_killed_after(&world, pages, &format!("live rm {doomed}"));
        match world.ls().iter().any(|session| session["id"] == doomed) {
            true => world.live(&["rm", &doomed]),
            false => world.live(&["rm", "--older-than", "1000y"]),
        };
        assert_eq!(world.shell(&format!("grep -rl -e '{WORD}' -e {doomed} \"$LIVE_HOME\"")).stdout, "");
        world.assert_summaries_follow_from_events();
        if !was_killed {
            return assert!(pages > 12);
        }
    }
}

#[test]
fn format_1_keeps_a_doubted_gate_and_whose_a_guests_rule_and_message_are() {
    let world = world_with("format-1");
    let running_with_a_guest = r#"
        DELETE FROM events WHERE id = (1 << 32) + 34;
        UPDATE sessions SET ended_at = NULL, exit_code = NULL, last_seq = 34, working = 1 WHERE number = 1;
        INSERT INTO events VALUES ((1 << 32) + 34, 1, '{"kind":"message","message":"m","from":"reviewer","text":"hi"}');
        INSERT INTO messages VALUES (1, 'm', (1 << 32) + 34, 'queued');
        INSERT INTO notes VALUES (1, 'gate_doubt', 'bypassed');
        UPDATE rules SET session = 1, project = NULL, made_by = 'reviewer'"#;
    world.sql().execute_batch(running_with_a_guest).unwrap();
    let store = world.store();
    let (session, link) = (store.running_sessions().unwrap().remove(0), store.access_list().unwrap().remove(0));
    assert_eq!((session.gated, session.state), (false, live_store::State::Working));
    assert_eq!(store.rules().unwrap()[0].by_id, link.id);
    store.revoke(&link.id).unwrap();
    assert!(store.rules().unwrap().is_empty() && store.queued_messages(&session.id).unwrap().is_empty());
    world.assert_summaries_follow_from_events();
}

#[test]
fn format_1_keeps_its_place_in_a_codex_rollout() {
    let world = world_with("format-1");
    world.sql().execute_batch("INSERT INTO notes VALUES (1, 'codex.rollout:/logs/a.jsonl', '42')").unwrap();
    let store = world.store();
    let first = store.all_sessions().unwrap().pop().unwrap().id;
    assert_eq!(store.note(&first, "cursor:/logs/a.jsonl").unwrap().as_deref(), Some("42"));
    assert_eq!(store.notes(&first, "codex.rollout:").unwrap(), []);
}

#[test]
fn resumable_and_headless_move_from_notes_into_events() {
    for (format, resumable, headless) in
        [("format-1", true, false), ("format-2", false, true), ("format-2", true, true)]
    {
        let world = world_with(format);
        let notes = format!(
            r#"DELETE FROM notes WHERE name IN ('conversation', 'start');
               INSERT INTO notes SELECT 1, 'conversation', 'c' WHERE {resumable};
               INSERT INTO notes VALUES (1, 'start', '{{"headless": {headless}, "acp": false}}')"#
        );
        world.sql().execute_batch(&notes).unwrap();
        let mut sessions = world.store().all_sessions().unwrap();
        let first = sessions.pop().unwrap();
        assert_eq!((first.resumable, first.headless), (resumable, headless));
        assert!(sessions.iter().all(|other| !other.resumable && !other.headless));
        world.assert_summaries_follow_from_events();
    }
}
