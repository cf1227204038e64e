//! What every headless harness must do, written once. An agent joins with a [`Harness`] and a test that calls [`conform`].

use std::path::PathBuf;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Running, ScriptedModel, World, field, of_kind, texts, wait_for, wait_until};

pub struct Harness {
    pub command: &'static str,
    /// Makes it talk to the model that this gives. Its own rules allow
    /// `touch` but deny `touch forbidden`.
    pub set_up: fn(&mut World) -> ScriptedModel,
    /// A stand-in has no rules of its own, and sends its replies whole.
    pub is_real: bool,
    /// Another model: its name, and what the model's API then sees.
    pub other_model: (&'static str, &'static str),
    /// The script with which the model puts `the-plan` forward. It is followed by `[[say the-plan]]`.
    pub plan: fn(&Session) -> String,
    /// The user's own settings, from the home folder.
    pub settings: &'static [&'static str],
}

pub struct Session {
    pub launcher: Running,
    pub model: ScriptedModel,
    pub world: World,
    pub id: String,
}

impl Session {
    pub fn start(world: World, model: ScriptedModel, words: &[&str]) -> Self {
        let launcher = world.spawn(words);
        launcher.wait_for_text("agent connected");
        Self { id: field(&world.ls()[0], "id").into(), launcher, model, world }
    }

    /// Ends the session, and carries it on with another launcher.
    pub fn resume(&mut self) {
        self.world.live(&["stop", &self.id]);
        self.launcher.wait().ok();
        self.launcher = self.world.spawn(&["live", "resume", &self.id[..8]]);
        self.launcher.wait_for_text("agent connected");
    }

    pub fn log(&self) -> Vec<Value> {
        self.world.log(&self.id)
    }

    pub fn send(&self, text: &str) {
        self.world.live(&["send", &self.id, text]);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.world.project.join(name)
    }

    #[track_caller]
    pub fn finish_turn(&self, last_word: &str) {
        self.world.finish_turn(&self.id, last_word);
    }

    fn summary(&self) -> Value {
        self.world.summary(&self.id)
    }
}

pub fn conform(harness: &Harness) {
    let mut world = World::new();
    let model = (harness.set_up)(&mut world);
    let mut session = Session::start(world, model, &["live", "--headless", "--plan", harness.command]);
    let settings =
        |world: &World| Vec::from_iter(harness.settings.iter().map(|file| world.read(world.home.join(file))));
    let settings_before = settings(&session.world);
    a_plan_holds_until_it_is_approved(&session, harness);
    an_edit_is_shown_and_recorded(&session);
    always_holds_and_deny_stops(&session);
    if harness.is_real {
        the_users_denial_stands(&session);
        a_reply_streams_until_it_is_interrupted(&session);
    }
    a_message_waits_its_turn_and_stays_text(&session);
    an_interrupt_withdraws(&session);
    the_model_is_switched(&session, harness);
    a_resume_carries_on(&mut session);
    nothing_is_doubled(&session);
    a_killed_launcher_takes_the_agent_along(&session);
    assert_eq!(settings(&session.world), settings_before);
}

fn a_plan_holds_until_it_is_approved(session: &Session, harness: &Harness) {
    let world = &session.world;
    assert!(field(&session.summary(), "permission_mode").starts_with("plan"));
    session.send(&format!("{} [[say the-plan]]", (harness.plan)(session)));
    let plan = wait_for("the plan", || {
        let request = world.pending().pop()?;
        // Some agents ask before they write the plan to a file of their own.
        if request["kind"] != "plan" {
            assert!(!field(&request, "summary").contains("too-early"), "{request}");
            world.live(&["allow", field(&request, "request")]);
        }
        (request["kind"] == "plan").then_some(request)
    });
    assert!(field(&plan, "text").contains("the-plan") && !world.exists("too-early"), "{plan}");
    world.live(&["allow", field(&plan, "request")]);
    wait_until("plan mode to end", || !field(&session.summary(), "permission_mode").starts_with("plan"));
    // The approval is a turn of its own, where the agent does not wait for it.
    session.send("[[say planned]]");
    session.finish_turn("planned");
    assert_eq!(session.summary()["gated"], true);
}

fn an_edit_is_shown_and_recorded(session: &Session) {
    let (world, path) = (&session.world, session.path("note.txt"));
    session.send(&format!("[[write {} first line]] [[say written]]", path.display()));
    let request = world.wait_for_request();
    assert!(request["action"].to_string().contains("first line") && !path.exists(), "{request}");
    world.live(&["allow", field(&request, "request")]);
    session.finish_turn("written");
    assert_eq!(world.read(path).unwrap(), "first line\n");
    let diff = world.wait_for_event(&session.id, "file_diff", "+first line");
    assert!(field(&diff, "path").ends_with("note.txt") && diff["call"] == request["call"], "{diff}");
    assert_eq!(world.wait_for_event(&session.id, "tool_result", field(&request, "call"))["ok"], true);
    let summary = session.summary();
    assert!(summary["input_tokens"].as_i64() > Some(0) && summary["model"].is_string(), "{summary}");
}

fn always_holds_and_deny_stops(session: &Session) {
    let world = &session.world;
    session.send("[[run echo x >> tally]] [[run echo x >> tally]] [[run touch refused]]");
    world.answer_next("always");
    let refused = world.wait_for_request();
    assert!(field(&refused, "summary").contains("touch refused"), "{refused}");
    world.live(&["deny", field(&refused, "request"), "--reason", "not on a Friday [[say understood]]"]);
    session.model.wait_for_text("not on a Friday");
    session.send("[[say counted]]");
    session.finish_turn("counted");
    assert_eq!((world.read("tally").as_deref(), world.exists("refused")), (Some("x\nx\n"), false));
    assert_eq!(of_kind(&session.log(), "permission_answer").iter().filter(|answer| answer["by"] == "rule").count(), 1);
}

fn the_users_denial_stands(session: &Session) {
    session.send("[[run touch forbidden]] [[say held]]");
    wait_until("the turn to end", || {
        session.world.allow_pending();
        texts(&session.log(), "reply").contains(&"held")
    });
    assert!(!session.world.exists("forbidden"));
}

fn a_reply_streams_until_it_is_interrupted(session: &Session) {
    let (world, store) = (&session.world, session.world.store());
    let words = String::from_iter((0..500).map(|number| format!("word{number} ")));
    session.send(&format!("[[drip 0.2]] [[say {words}]]"));
    let shown = || store.note(&session.id, live_store::STREAMING).unwrap();
    wait_until("the reply's first words", || shown().is_some_and(|text| text.starts_with("word0")));
    world.live(&["interrupt", &session.id]);
    world.wait_for_state(&session.id, "idle");
    let log = session.log();
    let stored = texts(&log, "reply").into_iter().filter(|reply| reply.starts_with("word")).collect::<Vec<_>>();
    assert!(stored.len() == 1 && shown().is_none(), "{stored:?}");
}

fn a_message_waits_its_turn_and_stays_text(session: &Session) {
    let world = &session.world;
    world.write("secret.txt", "the file's own words");
    session.send("[[run touch busy]]");
    let request = world.wait_for_request();
    session.send("/clear !touch shelled @secret.txt [[say queued]]");
    world.live(&["allow", field(&request, "request")]);
    session.finish_turn("queued");
    let body = session.model.request_with("[owner] /clear !touch shelled").unwrap().to_string();
    assert!(body.contains("touch busy") && world.exists("busy") && !world.exists("shelled"));
    assert!(session.model.request_with("the file's own words").is_none());
}

fn an_interrupt_withdraws(session: &Session) {
    let world = &session.world;
    session.send("[[run touch interrupted]] [[say not-stopped]]");
    let request = world.wait_for_request();
    world.live(&["interrupt", &session.id]);
    assert_eq!(world.answer_to(&request)["answer"], "withdrawn");
    world.wait_for_state(&session.id, "idle");
    assert!(!world.exists("interrupted") && !texts(&session.log(), "reply").contains(&"not-stopped"));
}

fn the_model_is_switched(session: &Session, harness: &Harness) {
    let (name, seen) = harness.other_model;
    session.world.live(&["model", &session.id, name]);
    session.world.wait_for_event(&session.id, "model", seen);
    session.send("on another model [[say switched]]");
    session.finish_turn("switched");
    assert!(session.model.was_asked_as(seen, "on another model"), "no request went to {seen}");
}

fn a_resume_carries_on(session: &mut Session) {
    session.resume();
    session.send("after the resume [[say resumed]]");
    session.finish_turn("resumed");
    let remembers = |request: &Value| {
        ["after the resume", "on another model"].iter().all(|text| request.to_string().contains(text))
    };
    assert!(session.model.requests().iter().any(remembers), "the conversation began anew");
    assert_eq!((session.world.ls().len(), &session.summary()["gated"]), (1, &Value::Bool(true)));
}

/// A message from `live` has no script, so the scripted model answers it by saying its last word again.
pub fn without_replies_to_live(mut log: Vec<Value>) -> Vec<Value> {
    let (mut last_reply, mut may_repeat) = (Value::Null, false);
    log.retain(|event| {
        may_repeat |= event["kind"] == "message" && event["from"] == "live";
        if event["kind"] != "reply" {
            return true;
        }
        let is_repeat = std::mem::replace(&mut last_reply, event["text"].clone()) == event["text"];
        !(is_repeat && std::mem::take(&mut may_repeat))
    });
    log
}

fn nothing_is_doubled(session: &Session) {
    let log = without_replies_to_live(session.log());
    for word in ["planned", "written", "queued", "switched", "resumed"] {
        assert_eq!(texts(&log, "reply").iter().filter(|reply| reply.contains(word)).count(), 1, "{word}");
    }
    let ids = |kind| {
        of_kind(&log, kind).into_iter().map(|event| field(event, "call")).collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(ids("tool_call"), ids("tool_result"));
    assert_eq!(of_kind(&log, "message").len(), of_kind(&log, "message_delivered").len());
    assert!(texts(&log, "prompt").is_empty(), "a message is also a prompt");
}

fn a_killed_launcher_takes_the_agent_along(session: &Session) {
    let world = &session.world;
    session.send("[[run touch orphaned]]");
    let request = world.wait_for_request();
    let agent = world.store().session(&session.id).unwrap().agent_pid.unwrap();
    session.launcher.signal(Signal::KILL);
    wait_until("the agent to end", || live_os::process::describe(agent).is_none());
    assert_eq!(world.answer_to(&request)["answer"], "withdrawn");
    world.wait_for_state(&session.id, "ended");
    assert!(!world.exists("orphaned") && !world.exists("too-early"));
}
