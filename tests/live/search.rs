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
        for query in ["--force", "\"a*b\"", "EFFECT push", "code", "#", r#"d:\tmp\"οδοσ""#] {
            assert_eq!(titles(&world, query), ["code"], "{query}");
        }
        for query in ["ärger", "NOT", "over:", "连接", "库连接", "again", r#"\"istanbul""#, "kelvin"] {
            assert_eq!(titles(&world, query), ["prose"], "{query}");
        }
        assert_eq!(titles(&world, "push"), ["prose", "code"]);
        for query in
            ["push OR absent", "pu*", "command", "kind", "output", "d:|tmp", "force ärger", "\"\"\"", "NEAR(", "'; --"]
        {
            assert_eq!(titles(&world, query), [""; 0], "{query}");
        }
    };
    prose.add([json!({"kind": "output", "text": "C:\\tmp\\\"İstanbul\" 5 \u{212a}elvin"})]);
    code.add([json!({"kind": "reply", "text": "D:\\tmp\\\"ΟΔΟΣ\""})]);
    check();
    // An ended session is packed to its last event.
    code.end();
    prose.end();
    check();
    world.try_live(&["search", " "]).refused("nothing to search for");
    world.try_live(&["search", &"x".repeat(1001)]).refused("at most 1000 bytes");
}

#[test]
fn every_event_of_a_growing_session_is_found_whether_packed_or_not() {
    let world = World::new();
    let (scene, store, mut random) = (world.scene("growing"), world.store(), fastrand::Rng::with_seed(1));
    let mut count = 0;
    for _ in 0..6 {
        let row = |number| json!({"kind": "output", "text": format!("row<{number}> {}", "filler ".repeat(50))});
        let more = random.i64(50..200);
        scene.add((count..count + more).map(row));
        count += more;
        store.compact().unwrap();
        for number in (0..count).rev().step_by(7) {
            let hit = store.search(&format!("row<{number}>")).unwrap().find(&store.session(&scene.id).unwrap());
            assert_eq!(hit.unwrap().unwrap().seq, Some(number + 2));
        }
    }
    assert!(world.count("events WHERE pack NOT NULL") > 1 && world.count("events WHERE pack IS NULL") > 0);
    assert!(world.live(&["search", "row<7>"]).contains("\n          row<7> filler"));
}
