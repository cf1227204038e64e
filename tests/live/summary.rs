//! A session's summary follows from its events alone.

use live_model::event::{Body, NewEvent};
use live_store::{Change, Gating, Message, NewSession, Person};
use serde_json::json;

use crate::support::*;

fn random_change(random: &mut fastrand::Rng) -> Change {
    let text = ["", "one", "two\nlines"][random.usize(..3)].to_owned();
    let subagent = (random.u8(..4) == 0).then(|| "helper".to_owned());
    let body = match random.u8(..14) {
        0 => return Change::Working(random.bool()),
        1 => return Change::PermissionMode(text),
        2 => return Change::Gating([Gating::Every, Gating::AgentRules, Gating::Off][random.usize(..3)]),
        3 => return Change::GateWorks,
        4 => return Change::Bypassed { shown: text },
        5 => return Change::Abandoned { subagent, reason: text },
        6 => return Change::Ended { exit_code: Some(random.i32(0..3)) },
        7 => Body::Prompt { text },
        8 => Body::TurnEnd,
        9 => Body::Model { model: text },
        10 => Body::Usage { input_tokens: random.i64(0..), output_tokens: 1 },
        11 => Body::Plan { request: random.u64(..).to_string(), call: "call".into(), text },
        12 => Body::Message { message: random.u8(..9).to_string(), from: "ann".into(), from_id: "1".into(), text },
        _ => Body::Reply { text },
    };
    NewEvent::new(body).subagent(subagent).into()
}

fn new_session(world: &World, takes_prompts: bool) -> NewSession {
    let (agent, command, cwd) = ("script".into(), vec!["script".into()], world.project.clone());
    NewSession { title: None, agent, command, cwd, gating: Gating::AgentRules, takes_prompts }
}

#[test]
fn folding_the_events_gives_the_stored_summary() {
    let (world, mut random) = (World::new(), fastrand::Rng::with_seed(1));
    let earlier = world.scene("earlier").end();
    let scenes = [(); 8].map(|()| world.scene(""));
    for scene in &scenes {
        for _ in 0..60 {
            let written = scene.store.write(|tx| match random.u8(..10) {
                0 => tx.rename_session(&scene.id, ["", "named"][random.usize(..2)]),
                1 => tx.start_session(&scene.id, &new_session(&world, random.bool()), None),
                2 => tx.link_handoff(&earlier, &scene.id),
                count => tx.apply(&scene.id, Vec::from_iter((2..count).map(|_| random_change(&mut random)))),
            });
            written.unwrap();
        }
    }
    world.assert_summaries_follow_from_events();
    world.live(&["rm", &earlier]);
    world.assert_summaries_follow_from_events();
}

#[test]
fn an_update_is_stored_only_for_a_change_and_is_not_news() {
    let world = World::new();
    let scene = world.scene("first");
    let (store, id) = (&scene.store, &scene.id[..]);
    store.write(|tx| tx.mark_seen(id, 1)).unwrap();
    let (before, shown) = (store.session(id).unwrap(), world.live(&["log", id]));
    for _ in 0..2 {
        store.record(id, vec![Change::Working(true), Change::PermissionMode("plan".into())]).unwrap();
        store.write(|tx| tx.rename_session(id, "private words")).unwrap();
    }
    let log = world.log(id);
    assert_eq!((log.len(), field(&log[1], "kind")), (3, "session_update"));
    assert_eq!(log[1]["update"], json!({"working": true, "permission_mode": "plan"}));
    assert_eq!(log[2]["update"], json!({"title": "private words"}));
    let after = store.session(id).unwrap();
    assert_eq!((after.seen_seq, after.updated_at), (after.last_seq, before.updated_at));
    assert_eq!(world.live(&["log", id]), shown);
    assert!(!world.live(&["export", id, "--json"]).contains("private"));

    store.record(id, vec![Change::Working(false), NewEvent::notice("news").into()]).unwrap();
    let log = world.log(id);
    assert_eq!((log.len(), &log[3]["update"]), (4, &json!({"working": false})));
    assert_eq!(store.session(id).unwrap().seen_seq, 3);
}

#[test]
fn a_first_message_titles_an_agent_but_not_a_plain_command() {
    let world = World::new();
    for (takes_prompts, title) in [(true, "fix it"), (false, "script")] {
        let scene = world.scene("");
        scene.store.write(|tx| tx.start_session(&scene.id, &new_session(&world, takes_prompts), None)).unwrap();
        for text in ["fix\nit", "and more"] {
            scene
                .store
                .send(&scene.id, Message { id: text.into(), from: Person::owner("me"), text: text.into() })
                .unwrap();
        }
        assert_eq!(world.summary(&scene.id)["title"], title);
    }
}

#[test]
fn a_namesake_cannot_withdraw_a_message() {
    let world = World::new();
    let scene = world.scene("shared");
    let ann = |id: &str| Person { id: id.into(), name: "ann".into() };
    scene.store.send(&scene.id, Message { id: "m".into(), from: ann("first"), text: "hi".into() }).unwrap();
    let refusal = scene.store.withdraw_message(&scene.id, "m", &ann("second")).unwrap_err();
    assert!(refusal.to_string().contains("only your own"), "{refusal}");
    scene.store.withdraw_message(&scene.id, "m", &ann("first")).unwrap();
    assert_eq!(world.wait_for_event(&scene.id, "message", "")["from_id"], "first");
}
