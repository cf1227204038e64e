//! The real Ollama client, against a scripted server.

use crate::conformance::Way;
use crate::conformance::results::Results;
use crate::support::*;

const PLACEHOLDER: &str = "Send a message";

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn reply_from(model: &str) -> String {
    format!(
        "This reply comes from {model} and is deliberately long enough that an eighty column terminal has to wrap it \
         somewhere in the middle of a word, and afterwards wrap it once more. A short second paragraph ends it."
    )
}

#[test]
fn a_chat_is_recorded_and_steered() {
    let mut world = World::new();
    let server = ScriptedModel::start_ollama(world.with_extra_programs());
    let terminal = Tmux::bare(&world);
    terminal.resize(80, 24);
    terminal.run("live ollama run llama3");
    terminal.wait_for_text(PLACEHOLDER);
    let session = world.session();

    // A message waits for the draft, and an interrupt leaves that alone.
    let long = "Why is the sky blue, and why does a question this long have to go on in a second row of the screen?";
    terminal.type_text(long);
    terminal.wait_for_text("screen?");
    world.live(&["send", &session, "hi\n/bye\x04 /tmp/a.png"]);
    world.live(&["interrupt", &session]);
    terminal.keys(&["Enter"]);
    let log = world.wait_for_events(&session, "turn_end", 2);
    assert_eq!(texts(&log, "prompt"), [long, "[owner] hi /bye /tmp/a\u{2024}png"]);
    assert!(texts(&log, "reply").into_iter().map(words).eq([reply_from("llama3"), reply_from("llama3")]));
    assert_eq!(of_kind(&log, "message_delivered").len(), 1);

    world.try_live(&["model", &session, "missing"]).refused("find model");
    assert_eq!(world.ls()[0]["model"], "llama3");
    world.live(&["model", &session, "qwen3"]);
    world.wait_for_event(&session, "model", "qwen3");

    terminal.type_text("thrown away");
    terminal.wait_for_text("thrown away");
    terminal.keys(&["C-c"]);
    world.live(&["send", &session, "slow please"]);
    assert_eq!(server.wait_for_text("slow please")["model"], "qwen3");
    let store = world.store();
    wait_until("the reply so far", || {
        store.note(&session, live_store::STREAMING).unwrap().is_some_and(|text| text.starts_with("This reply"))
    });
    assert_eq!(world.ls()[0]["state"], "working");
    world.live(&["interrupt", &session]);
    world.wait_for_events(&session, "turn_end", 3);
    terminal.run("/bye");
    world.wait_for_state(&session, "ended");
    let log = world.log(&session);
    assert_eq!(texts(&log, "prompt")[2..], ["[owner] slow please"]);
    let cut = words(texts(&log, "reply")[2]);
    assert!(reply_from("qwen3").starts_with(&cut) && !cut.ends_with("ends it."), "{cut}");
    assert_eq!(texts(&log, "output").last(), Some(&">>> /bye"));
    assert_eq!(world.ls()[0]["exit_code"], 0);
    let shown = ["interrupt", "message-idle", "message-busy", "message-draft", "model"];
    Results::kept(&shown).assert_stored("ollama", Way::Terminal);
}

#[test]
fn a_one_shot_run_has_its_prompt_and_reply() {
    let mut world = World::new();
    let _server = ScriptedModel::start_ollama(world.with_extra_programs());
    assert!(world.live(&["ollama", "run", "--keepalive", "1m", "llama3", "say", "it"]).contains("ends it."));
    let log = world.log(&world.session());
    assert_eq!(kinds(&log), ["session_start", "model", "prompt", "reply", "turn_end", "session_end"]);
    assert_eq!(texts(&log, "prompt"), ["say it"]);
    assert_eq!(words(texts(&log, "reply")[0]), reply_from("llama3"));

    world.run_with_input(&["live", "ollama", "run", "llama3"], "from a pipe").ok();
    assert_eq!(words(&texts(&world.log(&world.session()), "output").join(" ")), reply_from("llama3"));
    world.live(&["ollama", "--version"]);
    assert_eq!(world.ls().len(), 2);
}
