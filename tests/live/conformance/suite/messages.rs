//! A viewer's text is only ever a message, whatever the agent is doing.

use live_session::keeper::Hold;
use serde_json::Value;

use super::{Run, Way};
use crate::support::{field, kinds, of_kind, wait_for};

/// Waits until the keeper has acted on the message. Returns true if it is held for `hold`, and false if it was sent.
#[track_caller]
fn is_held(run: &Run, message: &str, hold: Hold) -> bool {
    wait_for("the message to be held or sent", || {
        let reason = run.world.hold_reason(&run.session);
        let is_delivered = of_kind(&run.log(), "message_delivered").iter().any(|event| event["message"] == message);
        let is_sent = is_delivered || reason.as_deref() == Some(Hold::Unconfirmed.reason());
        (is_sent || reason.as_deref() == Some(hold.reason())).then_some(!is_sent)
    })
}

/// Waits for the receipt, and checks that the model has `mark` once, signed as this agent signs it.
#[track_caller]
fn arrives_once(run: &Run, message: &str, mark: &str) {
    run.world.wait_for_event(&run.session, "message_delivered", message);
    let signed = format!("{}{mark}", if run.way == Way::Headless { "[owner] " } else { run.subject.signature });
    run.model.wait_for_text(&signed);
    run.world.wait_for_state(&run.session, "idle");
    let body = run.model.request_with(&signed).unwrap().to_string();
    assert_eq!(body.matches(mark).count(), 1, "{mark} is doubled");

    // Whichever way it got in, it is a `message` and a `message_delivered`, and its text is nowhere else.
    let is_about_it = |event: &Value| event["message"] == message || event.to_string().contains(mark);
    let about_it = Vec::from_iter(run.log().into_iter().filter(is_about_it));
    assert_eq!(kinds(&about_it), ["message", "message_delivered"], "{about_it:#?}");
    assert_eq!(about_it[0]["from"], "owner");
}

pub fn while_idle(run: &mut Run) {
    run.world.write("secret.txt", "the file's own words");
    let message = run.send("!touch shelled\n/clear @secret.txt [[say woken]]");
    assert_eq!(run.world.live(&["wait", &run.session]), "idle\n");
    assert_eq!(run.world.live(&["log", &run.session, "--replies", "--tail", "1"]), "woken\n");
    arrives_once(run, &message, "!touch shelled");
    assert!(!run.world.exists("shelled") && run.model.request_with("the file's own words").is_none());

    let message = run.send("/clear as text [[say uncleared]]");
    run.finish_turn("uncleared");
    arrives_once(run, &message, "/clear as text");
    assert!(run.model.request_with("as text").unwrap().to_string().contains("touch shelled"));
}

pub fn while_busy(run: &mut Run) {
    run.begin_typed("[[run touch busy]]");
    let request = run.world.wait_for_request();
    let message = run.send("1 mid-turn [[say steered]]");
    if run.way == Way::Terminal {
        is_held(run, &message, Hold::Working);
    }
    assert!(!run.world.exists("busy"));
    run.world.live(&["allow", field(&request, "request")]);
    // Codex's model moves on at the message, so `live` may send it the answer as a second message.
    run.world.wait_for_file("busy");
    run.world.wait_for_events(&run.session, "message_delivered", of_kind(&run.log(), "message").len());
    arrives_once(run, &message, "1 mid-turn");
    run.begin("").finish();
}

pub fn over_a_draft(run: &mut Run) {
    run.terminal.type_text("half a thought");
    run.terminal.wait_for_text("half a thought");
    let message = run.send("beside-the-draft [[say noted]]");
    if !is_held(run, &message, Hold::DraftOrDialog) {
        run.finish_turn("noted");
    }
    run.terminal.submit(" made whole [[say drafted]]");
    let prompt = run.world.wait_for_event(&run.session, "prompt", "made whole");
    assert_eq!(field(&prompt, "text").trim(), "half a thought made whole [[say drafted]]");
    arrives_once(run, &message, "beside-the-draft");
}

pub fn over_a_dialog(run: &mut Run) {
    let (command, title) = run.subject.dialog;
    run.terminal.submit(command);
    run.terminal.wait_for_text(title);
    let message = run.send("2 past-the-dialog [[say passed]]");
    is_held(run, &message, Hold::DraftOrDialog);
    run.terminal.wait_for_text(title);
    run.terminal.keys(&["Escape"]);
    run.finish_turn("passed");
    arrives_once(run, &message, "2 past-the-dialog");
}
