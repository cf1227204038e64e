//! Every route against every role. The routes come from the server's own table, so none can be left out.

use serde_json::json;

use super::*;

/// Every route that is not here must be the owner's alone.
const NOT_ONLY_FOR_THE_OWNER: &[&str] = &[
    "POST /api/sign-in anyone",
    "POST /api/proof anyone",
    "POST /api/pass viewer",
    "GET /api/me viewer",
    "GET /api/changes viewer",
    "GET /api/pending viewer",
    "GET /api/sessions viewer",
    "GET /api/sessions/{session}/events viewer",
    "POST /api/sessions/{session}/presence viewer",
    "GET /api/sessions/{session}/turns viewer",
    "GET /api/sessions/{session}/diff viewer",
    "GET /api/sessions/{session}/diff/file viewer",
    "POST /api/sessions/{session}/messages commenter",
    "DELETE /api/sessions/{session}/messages/{message} commenter",
    "POST /api/requests/{request}/answer commenter",
    "POST /api/requests/{request}/extend commenter",
    "POST /api/sessions/{session}/retry commenter",
];

#[test]
fn every_route_holds_against_every_role() {
    let world = World::new();
    // Only a daemon lets even the owner start and resume sessions.
    let (_daemon, owner) = world.daemon();
    let (mut shared, other) = (ask(&world, "true"), ask(&world, "echo other"));
    let (revoked, share) = guest(&world, &shared.session, "commenter");
    world.live(&["share", "--revoke", &share]);
    let [viewer, commenter] = ["viewer", "commenter"].map(|role| guest(&world, &shared.session, role).0);
    let (stranger, nobody) = (guest(&world, &other.session, "commenter").0, owner.with_token(None));
    // Ended, so that the owner's calls change nothing that a later row needs.
    world.live(&["deny", &shared.request]);
    shared.gate.wait();

    let table = world.run(&["live-serve", "--routes"]).ok();
    let mut routes: Vec<&str> = table.lines().collect();
    assert_eq!(
        Vec::from_iter(routes.iter().copied().filter(|route| !route.ends_with(" owner"))),
        NOT_ONLY_FOR_THE_OWNER
    );
    routes.sort_by_key(|route| route.starts_with("DELETE /api/sessions/{session} "));
    for route in routes {
        let [method, pattern, least] = Vec::from_iter(route.split(' '))[..] else { panic!("{route}") };
        let path = pattern.replace("{session}", &shared.session).replace("{request}", &shared.request);
        let (path, names_session) = (path.replace(['{', '}'], "x"), path != pattern);
        let without_token = (least != "anyone").then_some(401);
        let expected = [
            ("none", &nobody, without_token),
            ("revoked", &revoked, without_token),
            ("viewer", &viewer, matches!(least, "commenter" | "owner").then_some(403)),
            ("commenter", &commenter, (least == "owner").then_some(403)),
            ("guest of another session", &stranger, (least == "owner" || names_session).then_some(403)),
            ("owner", &owner, None),
        ];
        for (role, client, refusal) in expected {
            let reply = client.send(method, &path, json!({}));
            let found = Some(reply.status).filter(|status| matches!(status, 401 | 403 | 405 | 429 | 500..));
            assert_eq!(found, refusal, "{route} as {role}: {}", reply.text());
            if client.token == stranger.token {
                assert!(!reply.text().contains(&shared.session), "{route} as {role}: {}", reply.text());
            }
        }
    }
}

#[test]
fn a_gated_agent_cannot_hand_out_access() {
    let mut world = World::new();
    let asking = ask(&world, "true");
    world.set("LIVE_SESSION", &asking.session);
    let commands: [&[&str]; 8] = [
        &["hub", "token"],
        &["hub", "allow", "all"],
        &["url"],
        &["open"],
        &["token"],
        &["share", &asking.session],
        &["phone", "--listen", "127.0.0.1"],
        &["daemon"],
    ];
    for command in commands {
        assert_eq!(world.try_live(command).refused("inside a gated session").stdout, "");
    }
    world.run(&["live-serve"]).refused("inside a gated session");
    assert!(world.run(&["live-front", "wifi", "127.0.0.1"]).stdout.contains("inside a gated session"));
    assert_eq!(world.store().access_list().unwrap().len(), 0);
}
