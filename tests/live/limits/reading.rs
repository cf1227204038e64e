//! Searching, summing up and joining a session with very long events.

use super::*;

#[test]
fn a_long_event_is_found_without_being_packed_and_fits_in_a_briefing() {
    let (world, mut random) = (World::new(), fastrand::Rng::with_seed(1));
    let scene = world.scene("long");
    // In short words, since a briefing masks a long random one.
    let noise = String::from_iter((0..1_100_000).map(|at| if at % 12 == 0 { ' ' } else { random.alphanumeric() }));
    let replies = ["the first".into(), format!("{noise} needle-in-noise"), "the last".into()];
    scene.add(replies.map(|text: String| json!({"kind": "reply", "text": text})));
    let session = scene.end();
    for (query, found) in [("the first", true), ("needle-in-noise", true), ("the last", true), ("not-there", false)] {
        assert_eq!(capped(&world, &format!("live search --json {query:?}")).ok().contains(&session), found, "{query}");
    }
    assert_eq!(world.count("events WHERE length(content) > 1000000"), 1);
    capped(&world, &format!("live search {}", "x".repeat(1001))).refused("at most 1000 bytes");

    let briefing = capped(&world, &format!("live handoff {session}")).ok();
    assert!(briefing.len() < 7000 && briefing.contains("bytes left out") && briefing.contains("needle-in-noise"));
}

#[test]
fn an_endless_reply_to_join_is_refused() {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let link = format!("http://{}/s/0123#token=any", server.server_addr());
    std::thread::spawn(move || {
        let zeros = std::fs::File::open("/dev/zero").unwrap();
        let endless = tiny_http::Response::new(200.into(), Vec::new(), zeros, Some(1 << 40), None);
        server.recv().unwrap().respond(endless.with_chunked_threshold(usize::MAX))
    });
    // The limit itself is above the usual cap.
    let cap = MEMORY_CAP.replace("512000", "1200000");
    World::new().shell(&format!("{cap}; live watch '{link}'")).refused("sent a reply of more than 512 MiB");
}

#[test]
fn a_page_ends_at_1000_events_or_past_4_mib_of_text_or_of_parsed_input() {
    let world = World::new();
    let page = |event: Value, count: usize| {
        let scene = world.scene("paged");
        scene.add(vec![event; count]).store.events(&scene.id, live_store::Page::After(1)).unwrap().len()
    };
    assert_eq!(page(json!({"kind": "output", "text": ""}), 1001), 1000);
    assert_eq!(page(json!({"kind": "reply", "text": "x".repeat(1 << 20)}), 5), 4);
    let input = vec![json!({"a": 1}); 2000];
    assert_eq!(page(json!({"kind": "tool_call", "call": "c", "tool": "t", "summary": "", "input": input}), 5), 3);
}

#[test]
fn new_session_lists_a_folders_30_newest_conversations() {
    let mut world = World::new();
    stand_in(&mut world, "qwen", "");
    let line = json!({"type": "user", "cwd": world.project, "message": {"parts": [{"text": "hi"}]}});
    for number in 1..=31 {
        let path = world.write(world.home.join(format!(".qwen/projects/shop/chats/{number}.jsonl")), line.to_string());
        let written = std::time::UNIX_EPOCH + std::time::Duration::from_secs(number);
        std::fs::File::open(path).unwrap().set_modified(written).unwrap();
    }
    let (_daemon, owner) = world.daemon();
    let listed = owner.get(&format!("/api/conversations?agent=qwen&folder={}", world.project.display()));
    let ids = listed["conversations"].as_array().unwrap().iter().map(|found| field(found, "id").parse().unwrap());
    assert_eq!(Vec::<u8>::from_iter(ids), Vec::from_iter((2..=31).rev()));
}
