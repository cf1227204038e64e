//! Reading a large change, and several requests, in a terminal of 80 by 24.

use serde_json::json;

use super::*;
use crate::conformance::Run;
use crate::conformance::subjects::{CLAUDE, CODEX};

fn small(world: &World) -> Tmux {
    let terminal = Tmux::bare(world);
    terminal.resize(80, 24);
    terminal
}

fn cart(word: &str, sign: &str) -> String {
    (1..=120).map(|line| format!("{sign}total += {word}[{line}];\n")).collect()
}

fn start(subject: &'static crate::conformance::Subject, line: &str) -> Run {
    let run =
        Run::start_with(subject, line, |world| _ = world.unset("LIVE_TMUX").write("src/cart.js", cart("price", "")));
    run.terminal.resize(80, 24);
    run
}

/// The popup for the change of one word on 120 lines.
fn pages_through_pairs_and_allows(run: &Run) {
    let terminal = &run.terminal;
    terminal.wait_for_text("wants to edit src/cart.js +120 −120");
    let screen = terminal.wait_for_text(READY);
    let row = |text| screen.lines().position(|row| row.contains(text)).unwrap();
    assert_eq!(row("+total += cost[1];"), row("-total += price[1];") + 1);
    assert!(screen.contains("Space/b page") && !screen.contains("eplace"), "{screen}");
    assert!(terminal.styled_screen().contains("\x1b[7mcost"));
    let pending = run.world.live(&["pending"]);
    assert!(pending.contains("edit src/cart.js +120 −120") && pending.contains("│ src/cart.js +120"), "{pending}");
    terminal.keys(&["Space"]);
    terminal.wait_until_gone("price[1];");
    press_when(terminal, READY, "G");
    terminal.wait_for_text("cost[120]");
    press_when(terminal, READY, "y");
    run.finish_turn("renamed");
    assert_eq!(run.world.read("src/cart.js").unwrap(), cart("cost", ""));
}

#[test]
fn claude_renames_a_word() {
    let run = start(&CLAUDE, "live claude");
    let path = run.world.project.join("src/cart.js");
    let edit = json!({"file_path": path, "old_string": "price", "new_string": "cost", "replace_all": true});
    let script = format!("[[tool Read {}]] [[tool Edit {edit}]] [[say renamed]]", json!({"file_path": path}));
    run.world.live(&["send", &run.session, &script]);
    run.terminal.wait_for_text("wants to read src/cart.js");
    press_when(&run.terminal, READY, "y");
    pages_through_pairs_and_allows(&run);
}

#[test]
fn codex_renames_a_word() {
    let run = start(&CODEX, "live --model gpt-5.5 codex");
    let patch = format!(
        "*** Begin Patch\n*** Update File: src/cart.js\n@@\n{}{}*** End Patch",
        cart("price", "-"),
        cart("cost", "+")
    );
    run.world.live(&["send", &run.session, &format!("[[tool apply_patch {}]] [[say renamed]]", json!(patch))]);
    pages_through_pairs_and_allows(&run);
}

#[test]
fn waiting_requests_are_listed_and_only_those_shown_are_answered_together() {
    let world = world();
    let terminal = small(&world);
    let session = launch(&world, &terminal, KEEPS_INPUT);
    let mut count = 0;
    let mut ask = |command: &str| {
        let gate = ask(&world, &session, command);
        count += 1;
        world.wait_for_requests(count);
        gate
    };
    let long: String = (1..=40).map(|line| format!(": line {line}.\n")).collect();
    let [mut first, mut second, _risky] =
        ["touch first", &format!("{long}touch second"), "git push --force"].map(&mut ask);
    terminal.wait_for_text("High risk · run sh -c 'git push");
    press_when(&terminal, "Tab next", "Tab");
    terminal.wait_for_text("│ : line 2.");
    press_when(&terminal, "Tab next", "BTab");
    terminal.wait_for_text("❯ run sh -c 'touch first'");
    press_when(&terminal, "t all 2 together", "t");
    press_when(&terminal, "read them all to answer", "End");
    terminal.wait_for_text("touch second");
    let _late = ask("touch late");
    terminal.wait_for_text("2 more waiting");
    // The jump left the middle unread, and `y` goes there.
    press_when(&terminal, "read them all to answer", "y");
    terminal.wait_for_text("line 20.");
    press_when(&terminal, "read them all to answer", "y");
    press_when(&terminal, "y allow these 2", "y");
    first.wait().ok();
    second.wait().ok();
    assert_eq!(world.pending().len(), 2);
    assert_eq!(world.read("typed").unwrap(), "");
}

#[test]
fn a_time_out_is_announced_and_can_be_put_off() {
    let mut world = world();
    world.set("LIVE_APPROVAL_TIMEOUT", "100");
    let terminal = small(&world);
    let session = launch(&world, &terminal, KEEPS_INPUT);
    let _gate = ask(&world, &session, "touch made");
    terminal.wait_for_text("unless you answer. + gives 30 more minutes");
    press_when(&terminal, READY, "+");
    terminal.wait_until_gone("unless you answer");
    world.wait_for_event(&session, "request_extended", "");
}

#[test]
fn a_reason_outlives_its_call() {
    let world = world();
    let terminal = small(&world);
    let session = launch(&world, &terminal, KEEPS_INPUT);
    let _gate = ask(&world, &session, "touch made");
    press_when(&terminal, READY, "r");
    terminal.wait_for_text("Reason:");
    terminal.type_text("the staging\x03");
    terminal.wait_for_text("Kept: the staging");
    press_when(&terminal, READY, "r");
    terminal.wait_for_text("Reason: the staging");
    let request = world.wait_for_request();
    world.store().write(|tx| tx.time_out(&session, field(&request, "request"), "too late", true)).unwrap();
    terminal.wait_for_text("Your text is still here");
    terminal.type_text(" folder\x01use \r");
    world.wait_for_event(&session, "message", "use the staging folder");
    assert!(!world.read("typed").unwrap().contains('\x03'));
}

#[test]
fn one_key_sets_the_offered_level_and_arrows_choose_a_rule() {
    let world = world();
    let terminal = small(&world);
    let session = launch(&world, &terminal, KEEPS_INPUT);
    let first = world.bookkeeping(&session, "Plan");
    assert!(terminal.wait_for_text("p for this project").contains("stop asking about reads in the project"));
    terminal.type_text("see pe");
    wait_for_input(&world, "see pe");
    press_when(&terminal, "p for this project", "p");
    assert!(first.join().unwrap());
    assert_eq!(world.wait_for_event(&session, "permission_answer", "")["scope"], "project");
    assert!(world.bookkeeping(&session, "Tasks").join().unwrap());

    let _second = world.gated(&session, &["npm", "test"]);
    let screen = terminal.wait_for_text("│ npm test");
    assert!(screen.contains("trust read") && !screen.contains("stop asking"), "{screen}");
    press_when(&terminal, READY, "a");
    terminal.wait_for_text("[for this session]");
    terminal.keys(&["Down", "Right", "Right"]);
    press_when(&terminal, "[everywhere]", "y");
    wait_until("the rule", || !world.try_live(&["rules", "--json"]).json().is_empty());
    let rule = world.try_live(&["rules", "--json"]).json().remove(0);
    assert!(rule["session"].is_null() && rule["project"].is_null() && rule["rule"]["type"] != "command", "{rule}");
}
