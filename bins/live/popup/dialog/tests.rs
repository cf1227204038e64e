use live_terminal::keys;
use serde_json::json;

use super::*;

fn command(high_risk: bool) -> Body {
    let offer = |tool| json!({"label": tool, "rule": {"type": "any_input", "tool": tool}});
    let request = json!({"kind": "permission_request", "request": "r", "call": "c", "tool": "Bash", "summary": "ls",
        "input": {}, "action": {"type": "command", "command": "ls", "unsandboxed": false}, "cwd": "/",
        "high_risk": high_risk, "risks": [], "level": "read", "offers": [offer("narrow"), offer("wide")], "expires_at": 0});
    serde_json::from_value(request).unwrap()
}

fn questions() -> Body {
    let options = json!([{"label": "red"}, {"label": "green"}, {"label": "blue"}]);
    let questions = json!([{"question": "One?", "options": options},
        {"question": "Many?", "options": options, "multiple": true}]);
    serde_json::from_value(json!({"kind": "question", "request": "r", "call": "c", "questions": questions})).unwrap()
}

fn plan() -> Body {
    Body::Plan { request: "r".into(), call: "c".into(), text: "Do it".into() }
}

#[derive(Default)]
struct Outcome {
    draft: String,
    decision: Option<Decision>,
    dismissed: bool,
    /// The remaining effects, as text.
    others: Vec<String>,
}

impl Outcome {
    fn answer(&self) -> Option<Answer> {
        self.decision.as_ref().map(|decision| decision.answer)
    }
}

/// Plays bursts of input, each after a pause, and then waits.
fn play_on(mut dialog: Dialog, script: &[(Millis, &str)]) -> Outcome {
    let (mut now, mut effects) = (0, Vec::new());
    for (pause, input) in script.iter().chain(&[(5000, "")]) {
        now += pause;
        effects.extend(dialog.tick(now));
        for press in keys::decode(input.as_bytes(), true).0 {
            effects.extend(dialog.press(press, now));
        }
    }
    let mut outcome = Outcome::default();
    for effect in effects {
        match effect {
            Effect::Draft(press) => outcome.draft += &press.raw,
            Effect::Answer(decision) => assert!(outcome.decision.replace(decision).is_none()),
            Effect::Dismiss | Effect::Suspend => outcome.dismissed = true,
            other => outcome.others.push(format!("{other:?}")),
        }
    }
    outcome
}

fn play(request: Body, script: &[(Millis, &str)]) -> Outcome {
    play_on(Dialog::new(request, 0), script)
}

#[test]
fn a_key_counts_only_when_it_stands_alone() {
    for (script, answer, draft) in [
        (&[(400, "y")][..], Some(Answer::Allow), ""),
        (&[(400, "n")], Some(Answer::Deny), ""),
        (&[(399, "y")], None, "y"),
        (&[(900, "y"), (399, "e")], None, "ye"),
        (&[(900, "e"), (799, "y")], None, "ey"),
        (&[(900, "e"), (800, "y")], Some(Answer::Allow), "e"),
        (&[(900, "\x1b[200~y\x1b[201~")], None, "\x1b[200~y\x1b[201~"),
        (&[(900, "\r"), (900, "1")], None, "\r1"),
        (&[(900, "\x1b[B"), (10, "y"), (50, "\x1b[121;1:3u")], Some(Answer::Allow), "\x1b[121;1:3u"),
    ] {
        let outcome = play(command(false), script);
        assert_eq!((outcome.answer(), outcome.draft.as_str()), (answer, draft), "{script:?}");
    }
}

#[test]
fn typing_at_any_ordinary_pace_arrives_whole_and_answers_nothing() {
    let mut random = fastrand::Rng::with_seed(7);
    let keys = [
        "y",
        "a",
        "n",
        "r",
        "t",
        "s",
        "p",
        "e",
        "j",
        "b",
        "+",
        "1",
        "2",
        " ",
        "\r",
        "é",
        "\x7f",
        "\t",
        "\x1b[200~y\r\x1b[201~",
    ];
    for round in 0..600 {
        let mut script: Vec<_> = (0..20).map(|_| (random.i64(0..PAUSE), keys[random.usize(..keys.len())])).collect();
        script[0].0 = random.i64(0..3000);
        // A line that is only an answer, such as `y`, has a test of its own.
        script = script
            .into_iter()
            .flat_map(|step| (step.1 == "\r").then_some((step.0, "é")).into_iter().chain([step]))
            .collect();
        let mut dialog = Dialog::new([command(false), command(true), questions(), plan()][round % 4].clone(), 0);
        dialog.over_own_prompt = random.bool();
        (dialog.sight.scrolls, dialog.sight.offers_level, dialog.together) = (random.bool(), true, 2);
        let outcome = play_on(dialog, &script);
        assert_eq!(outcome.draft, script.iter().map(|(_, key)| *key).collect::<String>());
        assert!(outcome.decision.is_none() && !outcome.dismissed, "{script:?}");
    }
}

#[test]
fn enter_never_sends_the_agent_a_bare_answer() {
    for (high_risk, script, answer, draft) in [
        (false, &[(900, "y"), (80, "\r")][..], Some(Answer::Allow), ""),
        (false, &[(900, "n\r\r")], Some(Answer::Deny), ""),
        (false, &[(900, "a\r"), (900, "y\r")], Some(Answer::Always), ""),
        (true, &[(900, "y\r"), (900, "\r")], None, ""),
        (true, &[(900, "y\r"), (900, "y\r")], Some(Answer::Allow), ""),
        (false, &[(900, "yes\r")], None, "yes\x7f\x7f\x7f"),
        // So early, it may be the end of a longer word, which has to stay.
        (false, &[(100, "y\r"), (100, "y\r\r")], None, "yy"),
        (false, &[(900, "yes, but later\r")], None, "yes, but later\r"),
    ] {
        let outcome = play(command(high_risk), script);
        assert_eq!((outcome.answer(), outcome.draft.as_str()), (answer, draft), "{script:?}");
    }
}

#[test]
fn always_and_high_risk_need_a_second_key() {
    assert_eq!(play(command(false), &[(900, "a")]).answer(), None);
    assert_eq!(play(command(true), &[(900, "y")]).answer(), None);
    assert_eq!(play(command(true), &[(900, "y"), (900, "y")]).answer(), Some(Answer::Allow));
    assert_eq!(play(command(true), &[(900, "n")]).answer(), Some(Answer::Deny));
    let slow = play(command(true), &[(900, "y"), (900, "\r"), (900, "y"), (100, "e")]);
    assert_eq!((slow.answer(), slow.draft.as_str()), (None, "yye"));
    let back = play(command(false), &[(900, "a"), (900, "n")]);
    assert_eq!((back.answer(), back.draft.as_str()), (None, ""));
}

#[test]
fn the_rule_is_the_narrow_one_until_tab_widens_it() {
    for (tabs, offer, scope) in [("", 0, Scope::Session), ("\t", 1, Scope::Session), ("\t\t", 0, Scope::Project)] {
        let made = play(command(false), &[(900, "a"), (900, tabs), (900, "y")]).decision.unwrap();
        assert_eq!((made.answer, made.offer, made.scope), (Answer::Always, offer, scope));
    }
}

#[test]
fn esc_closes_unanswered_and_never_reaches_the_agent() {
    let outcome = play(command(false), &[(900, "y"), (100, "\x1b")]);
    assert_eq!((outcome.answer(), outcome.dismissed, outcome.draft.as_str()), (None, true, "y"));
}

#[test]
fn a_lone_enter_uncovers_the_agents_prompt_without_answering_it() {
    let dialog = Dialog { over_own_prompt: true, ..Dialog::new(command(false), 0) };
    let outcome = play_on(dialog, &[(900, "\r")]);
    assert_eq!((outcome.answer(), outcome.dismissed, outcome.draft.as_str()), (None, true, ""));
}

#[test]
fn questions_take_options_several_options_and_own_words() {
    let answers = |script| play(questions(), script).decision.map(|decision| decision.answers);
    assert_eq!(answers(&[(900, "2"), (900, "3"), (900, "1\r")]).unwrap(), ["green", "red, blue"]);
    assert_eq!(answers(&[(900, "\x1b[B\x1b[B\r"), (900, "\x1b[B \r")]).unwrap(), ["green", "red"]);
    let own = [(900, "t"), (900, "\rteax\x7fl\r"), (900, "1"), (900, "t"), (900, "any\r")];
    assert_eq!(answers(&own).unwrap(), ["teal", "red, any"]);
    assert_eq!(answers(&[(900, "\r"), (900, "\r"), (900, "4")]), None);
}

#[test]
fn a_plan_is_approved_or_sent_back_and_a_denial_can_give_a_reason() {
    assert_eq!(play(plan(), &[(900, "y")]).answer(), Some(Answer::Allow));
    for (request, key) in [(plan(), "n"), (command(false), "r")] {
        let denied = play(request, &[(900, key), (900, "not yet\r")]).decision.unwrap();
        assert_eq!((denied.answer, denied.reason.as_deref()), (Answer::Deny, Some("not yet")));
    }
}

fn seeing(sight: Sight) -> Dialog {
    Dialog { sight, ..Dialog::new(command(false), 0) }
}

#[test]
fn arrows_choose_a_rule_and_where_it_holds_and_a_suggestion_is_chosen_at_first() {
    let made = |dialog, keys| {
        let made = play_on(dialog, &[(900, "a"), (900, keys), (900, "y")]).decision.unwrap();
        (made.offer, made.scope)
    };
    assert_eq!(made(Dialog::new(command(false), 0), "\x1b[B\x1b[B\x1b[C\x1b[C\x1b[C"), (1, Scope::Everywhere));
    assert_eq!(made(Dialog { in_project: false, ..Dialog::new(command(false), 0) }, "\x1b[C"), (0, Scope::Everywhere));
    let Body::PermissionRequest(mut asked) = command(false) else { unreachable!() };
    asked.suggested = Some(1);
    assert_eq!(made(Dialog::new(Body::PermissionRequest(asked), 0), ""), (1, Scope::Session));
}

#[test]
fn one_key_sets_the_level_that_is_on_screen() {
    let offered = Sight { offers_level: true, ..Sight::default() };
    for (key, scope) in LEVEL_KEYS {
        let key = &key.to_string();
        let set = play_on(seeing(offered), &[(900, key)]).decision.unwrap();
        assert_eq!((set.answer, set.trust, set.scope), (Answer::Allow, Some(live_model::trust::Trust::Read), scope));
        assert_eq!(play_on(seeing(Sight::default()), &[(900, key)]).draft, *key);
        assert_eq!(play_on(seeing(Sight { unread: true, ..offered }), &[(900, key)]).others, ["ReadOn"]);
        assert_eq!(play_on(seeing(offered), &[(900, "a"), (900, key)]).answer(), None);
    }
}

#[test]
fn a_pagers_keys_repeat_but_a_word_that_starts_with_one_reaches_the_draft() {
    let scrolls = || seeing(Sight { scrolls: true, ..Sight::default() });
    let paged = play_on(scrolls(), &[(900, " "), (50, " "), (50, "G"), (900, "y")]);
    assert_eq!((paged.answer(), paged.draft.as_str()), (Some(Answer::Allow), ""));
    assert_eq!(paged.others, ["Scroll(PageDown)", "Scroll(PageDown)", "Scroll(End)"]);
    assert_eq!(play_on(scrolls(), &[(900, "b"), (90, "y")]).draft, "by");
    assert_eq!(play(command(false), &[(900, " ")]).draft, " ");
}

#[test]
fn calls_are_answered_together_only_once_all_are_read() {
    let waiting = |unread| Dialog { others: 1, together: 2, ..seeing(Sight { unread, ..Sight::default() }) };
    for key in ["y", "n"] {
        assert!(play_on(waiting(false), &[(900, "t"), (900, key)]).decision.is_some());
        assert!(play_on(waiting(true), &[(900, "t"), (900, key)]).decision.is_none());
    }
    assert_eq!(play_on(waiting(false), &[(900, "\x1b[Z")]).others, ["Move { forward: false }"]);
    assert_eq!(play_on(waiting(false), &[(900, "x\t")]).draft, "x\t");
}

#[test]
fn the_field_edits_as_a_shell_does() {
    for (typed, reason) in [
        ("use yarn\x01please \x05.", "please use yarn."),
        ("e\u{301}界x\x1b[D\x1b[D\x7f\x1b[3~", "x"),
        ("one two three\x17\x1bb\x19 ", "one three two"),
        ("one two\x1b[1;5D\x0b\x15a\x1b[200~b\rc\x1b[201~", "ab\nc"),
    ] {
        let denied = play(command(false), &[(900, "r"), (900, typed), (0, "\r")]);
        assert_eq!((denied.decision.unwrap().reason.as_deref(), denied.draft.as_str()), (Some(reason), ""));
    }
}

#[test]
fn ctrl_c_leaves_the_field_and_keeps_its_text() {
    let resumed = play(command(false), &[(900, "r"), (900, "not\x03"), (900, "r"), (900, " yet\r")]);
    assert_eq!((resumed.decision.unwrap().reason.as_deref(), resumed.draft.as_str()), (Some("not yet"), ""));
    let late = play_on(Dialog { timed_out: true, ..Dialog::new(command(false), 0) }, &[(900, "r"), (900, "wait\r")]);
    assert_eq!((late.answer(), late.others), (None, vec![r#"Message("wait")"#.to_owned()]));
}

#[test]
fn an_earlier_question_can_be_answered_again() {
    let answers = |script| play(questions(), script).decision.unwrap().answers;
    assert_eq!(
        answers(&[(900, "2"), (900, "1"), (900, "\x1b[D"), (900, "3"), (900, "2"), (900, "\r")]),
        ["blue", "green"]
    );
    let own = [(900, "t"), (900, "tea\r"), (900, "\x1b[D"), (900, "t"), (900, "l\r"), (900, "1"), (900, "\r")];
    assert_eq!(answers(&own), ["teal", "red"]);
}
