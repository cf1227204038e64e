//! `live search`

use serde_json::json;

use crate::support::*;

fn titles(world: &World, query: &str) -> Vec<String> {
    let found = world.try_live(&["search", "--json", "--", query]).json();
    found.iter().map(|session| field(session, "title").to_owned()).collect()
}

#[test]
fn a_query_is_plain_text_in_any_case_and_any_script() {
    let world = World::new();
    let (code, prose) = (world.scene("code"), world.scene("prose"));
    let input = json!({"command": "git push --force \"a*b\" # useEffect"});
    code.add([json!({"kind": "tool_call", "call": "c", "tool": "Bash", "summary": "", "input": input})]);
    prose.add([json!({"kind": "reply", "text": "Ärger NOT over:\n数据库连接失败, so push\0 again"})]);
    let check = || {
        for query in ["--force", "\"a*b\"", "EFFECT push", "code", "#"] {
            assert_eq!(titles(&world, query), ["code"], "{query}");
        }
        for query in ["ärger", "NOT", "over:", "连接", "库连接", "again"] {
            assert_eq!(titles(&world, query), ["prose"], "{query}");
        }
        assert_eq!(titles(&world, "push"), ["prose", "code"]);
        for query in ["push OR absent", "pu*", "command", "force ärger", "\"\"\"", "NEAR(", "'; --"] {
            assert_eq!(titles(&world, query), [""; 0], "{query}");
        }
    };
    check();
    // An ended session is indexed to its last event.
    code.end();
    prose.end();
    check();
    world.try_live(&["search", " "]).refused("nothing to search for");
    world.try_live(&["search", &"x".repeat(1001)]).refused("at most 1000 bytes");
}

#[test]
fn every_event_of_a_growing_session_is_found_whether_indexed_or_not() {
    let world = World::new();
    let (scene, store, mut random) = (world.scene("growing"), world.store(), fastrand::Rng::with_seed(1));
    let mut count = 0;
    for _ in 0..6 {
        let row = |number| json!({"kind": "output", "text": format!("row<{number}> {}", "filler ".repeat(200))});
        let more = random.i64(1..30);
        scene.add((count..count + more).map(row));
        count += more;
        for number in 0..count {
            let hit = store.search(&format!("row<{number}>")).unwrap().find(&store.session(&scene.id).unwrap());
            assert_eq!(hit.unwrap().unwrap().seq, Some(number + 2));
        }
    }
    let indexed = world.sql().query_row("SELECT indexed_seq FROM sessions", [], |row| row.get::<_, i64>(0)).unwrap();
    assert!(indexed > count - 12, "{indexed} of {count}");
    assert!(world.live(&["search", "row<7>"]).contains("\n          row<7> filler"));
}
