//! Starting, moving and carrying on a session.

use super::run::{EARLIER_GOAL, FIRST_PROMPT, SECRET};
use super::turn::WORD;
use super::{Run, Setup, Way};
use crate::support::{World, field, of_kind, texts, wait_until};

pub fn handoff(run: &mut Run) {
    let turn = run.begin("");
    // An agent may first take a turn of its own on the briefing.
    wait_until("the model to have the briefing", || {
        run.answer_pending(|_| false);
        run.model.request_with_all(&[EARLIER_GOAL, &turn.word]).is_some()
    });
    turn.answer(|_| false);
    assert!(run.summary()["handoff_from"].is_string());
}

pub fn first_prompt(run: &mut Run) {
    let log = run.log();
    assert_eq!((texts(&log, "prompt"), texts(&log, "reply")), (vec![FIRST_PROMPT], vec!["prompted"]));
    assert_eq!(of_kind(&log, "turn_end").len(), 1);
}

pub fn model_switch(run: &mut Run) {
    let (name, seen) = run.subject.other_model;
    run.world.live(&["model", &run.session, name]);
    run.world.wait_for_event(&run.session, "model", seen);
    if run.way == Way::Terminal {
        run.terminal.wait_for_text(run.subject.ready);
    }
    let turn = run.begin("");
    turn.finish();
    assert!(run.model.was_asked_as(seen, &turn.word), "no request went to {seen}");
}

fn offered(run: &Run, list: &str) -> String {
    run.world.owner().get(&format!("/api/sessions/{}/{list}", run.session))[list].to_string()
}

pub fn models(run: &mut Run) {
    wait_until("the other model", || offered(run, "models").contains(run.subject.other_model.0));
}

pub fn commands(run: &mut Run) {
    wait_until("/clear", || offered(run, "commands").contains(r#""name":"clear""#));
}

/// Ends the session, and has `line` carry it on. The run is then as `setup` says, for the next scenarios.
fn is_carried_on(run: &mut Run, line: &str, setup: Setup) {
    let before = run.begin("").answer(|_| false);
    let before = texts(&before, "reply").pop().unwrap();
    let (session, count) = (run.session.clone(), run.world.ls().len());
    run.stop();
    run.launch_as(setup, line);
    assert_eq!((&run.session, run.world.ls().len()), (&session, count), "there is a second session");
    let after = run.begin("");
    after.finish();
    assert!(run.model.request_with_all(&[before, &after.word]).is_some(), "the conversation began anew");
    assert_eq!(run.state().wired_gating, live_store::Gating::Every);
    run.assert_none_is_doubled(|reply| reply.starts_with(WORD));
}

pub fn own_continue(run: &mut Run) {
    is_carried_on(run, &format!("live {} {}", run.subject.command, run.subject.continues), Setup::Hurried);
}

pub fn resume(run: &mut Run) {
    let setup = if run.keeps("allow-all") { Setup::AllowAll } else { Setup::Usual };
    is_carried_on(run, &format!("live resume {} {}", run.way_option(), &run.session[..8]), setup);
}

pub fn drop_in(run: &mut Run) {
    run.stop();
    run.setup = Setup::Spent;
    run.world.live(&["hooks", run.subject.command, "--install"]);
    run.accept_settings();
    let (world, read) = (&run.world, run.subject.read);
    world.live(&["trust", "read"]);
    let open = world.write("open.txt", "for-the-plain-agent");
    gates(world, run.subject.one_shot, &format!("{} {}", read(&run.path("vault/key.txt")), read(&open)));
    assert!(run.model.request_with("for-the-plain-agent").is_some() && run.model.request_with(SECRET).is_none());
}

/// `command` is the plain agent, short of the one prompt that it answers.
pub fn drop_in_hooks_gate_a_plain_run(world: &World, command: &[&str]) {
    gates(world, command, "");
}

/// `unasked` is played first, and nobody is to be asked about it.
fn gates(world: &World, command: &[&str], unasked: &str) {
    let earlier = world.ls().len();
    let script = format!("{unasked} [[run touch plain-refused]] [[run touch plain-made]] [[say plain]]");
    let mut plain = world.spawn(&[command, &[script.trim()]].concat());
    let session = field(&world.answer_next("deny"), "session").to_owned();
    world.answer_next("allow");
    plain.wait().ok();
    world.wait_for_state(&session, "ended");
    assert!(world.ls().len() == earlier + 1 && world.exists("plain-made") && !world.exists("plain-refused"));
    let log = world.log(&session);
    assert_eq!((texts(&log, "reply"), of_kind(&log, "turn_end").len()), (vec!["plain"], 1));
}

impl Run {
    /// Gives the order `/clear`, after which the model no longer sees the `earlier` text.
    pub fn assert_clear_starts_a_gated_conversation(&self, earlier: &str) {
        let conversation = || self.world.store().note(&self.session, live_store::CONVERSATION).unwrap();
        let (before, path) = (conversation(), format!("/api/sessions/{}/commands", self.session));
        self.world.owner().post(&path, serde_json::json!({"text": "/clear"}));
        let turn = self.begin("[[run touch cleared]]");
        self.world.answer_next("allow");
        turn.finish();
        assert!(self.world.exists("cleared") && self.summary()["gated"] == true && conversation() != before);
        assert!(self.model.request_with_all(&[earlier, &turn.word]).is_none());
    }
}
