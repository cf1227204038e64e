//! Permissions, questions and plans.

use serde_json::json;

use super::{Claude, MANUAL, allowlist};
use crate::support::{field, of_kind, wait_until};

#[test]
fn answers_decide_what_happens_on_disk_and_no_second_prompt_appears() {
    let claude = Claude::start_after("live claude --settings own.json", |world| {
        let hook = json!([{"hooks": [{"type": "command", "command": "touch own-hook-ran"}]}]);
        world.write(
            "own.json",
            json!({"hooks": {"Stop": hook}, "permissions": {"deny": ["Edit(/locked/**)"]}}).to_string(),
        );
        world.write("a.txt", "keep\nold\n");
    });
    let world = &claude.world;
    claude.prompt(
        "[[run touch allowed]] [[run touch denied]] [[run echo x >> count]] [[run echo x >> count]] [[run rm -r .git]]",
    );
    world.answer_next("allow");
    world.live(&["deny", field(&world.wait_for_request(), "request"), "--reason", "not that one"]);
    world.answer_next("always");
    assert_eq!(world.answer_next("deny")["risks"][0], "recursive delete");
    claude.turns(1);
    claude.model.wait_for_text("not that one");
    assert!(world.exists("allowed") && !world.exists("denied") && world.exists(".git"));
    assert_eq!(world.read("count").unwrap(), "x\nx\n");
    world.wait_for_file("own-hook-ran");

    let file = world.project.join("a.txt");
    let edit = json!({"file_path": file, "old_string": "old", "new_string": "new"});
    claude.prompt(&format!(
        "[[tool Read {} ]] [[tool Edit {edit} ]] [[write .claude/x.md hi]] [[write locked/b no]]",
        json!({"file_path": file})
    ));
    world.answer_next("allow");
    assert!(field(&world.answer_next("allow")["action"]["files"][0], "diff").ends_with(" keep\n-old\n+new\n"));
    world.answer_next("allow");
    wait_until("the turn to end", || {
        world.pending().iter().for_each(|request| drop(world.try_live(&["allow", field(request, "request")])));
        claude.count("turn_end") == 2
    });
    assert_eq!(world.read("a.txt").unwrap(), "keep\nnew\n");
    assert!(world.exists(".claude/x.md") && !world.exists("locked/b"), "the user's deny rule must hold");
    assert_eq!((claude.count("tool_call"), claude.count("tool_result")), (9, 9));

    claude.prompt("[[run env -u LIVE_SESSION live allow 0 2> refusal]]");
    assert_eq!(world.answer_next("allow")["high_risk"], true);
    claude.turns(3);
    assert!(world.read("refusal").unwrap().contains("inside a gated session"));
}

#[test]
fn three_open_requests_get_their_own_answers_and_one_racer_wins() {
    let claude = Claude::start(MANUAL);
    let world = &claude.world;
    world.write("one", "first secret");
    world.write("two", "second secret");
    let task = r#"{"description":"d","subagent_type":"general-purpose","prompt":"\u005b\u005brun touch by-subagent\u005d\u005d"}"#;
    claude.prompt(&format!("[[tool Agent {task} ]] [[run cat one]] [[and]] [[run cat two]]"));
    world.answer_next("allow");
    let open = world.wait_for_requests(3);
    let id = |summary: &str| field(open.iter().find(|request| request["summary"] == summary).unwrap(), "request");
    assert_eq!(open.iter().filter(|request| request["subagent"].is_string()).count(), 1);
    world.live(&["deny", id("cat one")]);
    world.live(&["allow", id("cat two")]);
    let racers = ["allow", "deny"].map(|answer| world.spawn(&["live", answer, id("touch by-subagent")]));
    let [allow, deny] = racers.map(|mut racer| racer.wait().code);
    assert_eq!(allow + deny, 1);
    assert!(claude.event("reply", "subagent")["subagent"].is_string());
    assert_eq!(world.exists("by-subagent"), allow == 0);
    claude.model.wait_for_text("second secret");
    assert!(claude.model.request_with("first secret").is_none());
    assert_eq!(claude.count("permission_answer"), 4);
}

#[test]
fn questions_and_plans_are_answered_from_afar_or_in_claudes_own_dialog() {
    let claude = Claude::start("live --plan claude");
    let (world, terminal) = (&claude.world, &claude.terminal);
    let options = json!([{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cool"}]);
    let ask = format!(
        "[[tool AskUserQuestion {} ]]",
        json!({"questions": [{"question": "Which?", "header": "Colour", "multiSelect": false, "options": options}]})
    );
    claude.prompt(&format!("{ask} {ask}"));
    let question = world.wait_for_request();
    assert_eq!(question["questions"][0]["options"][1]["label"], "Blue");
    world.live(&["answer", field(&question, "request"), "Ultramarine"]);
    claude.model.wait_for_text("Ultramarine");
    world.wait_for_request();
    terminal.wait_for_text("2. Blue");
    press_until_settled(&claude, "2");
    assert_eq!(claude.event("permission_answer", "terminal")["answers"], json!(["Blue"]));
    claude.turns(1);

    claude.prompt("[[tool ExitPlanMode {} ]] [[tool ExitPlanMode {} ]] [[run touch built]]");
    let plan = world.wait_for_request();
    assert_eq!(plan["kind"], "plan");
    world.live(&["deny", field(&plan, "request"), "--reason", "add tests first"]);
    claude.model.wait_for_text("add tests first");
    world.wait_for_request();
    world.live(&["send", &claude.session, "keep it small"]);
    world.answer_next("allow");
    world.wait_for_request();
    assert!(claude.model.request_with("keep it small").is_some(), "it must not miss the first step");
    world.answer_next("allow");
    world.wait_for_file("built");
    assert_ne!(world.ls()[0]["permission_mode"], "plan");
}

#[test]
fn with_agent_rules_only_what_claude_would_ask_is_asked_and_its_prompt_works_too() {
    let claude = Claude::start_after(MANUAL, |world| {
        allowlist(world, "");
        world.write(world.live_home.join("config.json"), r#"{"agent_rules": true}"#);
    });
    let (world, terminal) = (&claude.world, &claude.terminal);
    world.write("wait.sh", "until [ -e go ]; do sleep 0.1; done");
    claude.prompt("[[run touch listed]] [[run mkdir afar]] [[run sh wait.sh]] [[run mkdir refused]]");
    let first = world.answer_next("allow");
    assert_eq!((field(&first, "summary"), world.exists("listed")), ("mkdir afar", true));
    assert_eq!(claude.event("tool_call", "mkdir afar")["call"], first["call"]);

    world.wait_for_request();
    terminal.wait_for_text("1. Yes");
    // The request closes while its command still runs, so that nobody is offered a choice already made.
    press_until_settled(&claude, "1");
    world.write("go", "");
    claude.event("permission_request", "mkdir refused");
    terminal.wait_for_text("1. Yes");
    press_until_settled(&claude, "Escape");
    let events = claude.turns(1);
    let answers: Vec<_> = of_kind(&events, "permission_answer").iter().map(|answer| field(answer, "answer")).collect();
    assert!(matches!(answers[..], ["allow", "allow", "deny" | "withdrawn"]), "{answers:?}");
    assert_eq!(of_kind(&events, "permission_answer")[1]["by"], "terminal");
    assert!(world.exists("afar") && !world.exists("refused"));
}

/// Claude ignores keys in a dialog's first moments.
fn press_until_settled(claude: &Claude, key: &str) {
    let before = claude.count("permission_answer");
    wait_until("the dialog to take the key", || {
        if claude.terminal.screen().contains("❯ 1. ") {
            claude.terminal.keys(&[key]);
        }
        (0..20).any(|_| claude.count("permission_answer") > before)
    });
}
