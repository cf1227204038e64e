//! With real Claude Code.

use serde_json::json;

use super::*;
use crate::support::{Agent, ScriptedModel, of_kind};

fn start(terminal: fn(&World) -> Tmux, command: &str) -> (World, ScriptedModel, Tmux) {
    let mut world = world();
    let model = world.set_up(Agent::Claude);
    let terminal = terminal(&world);
    terminal.run(command);
    terminal.wait_for_text(Agent::Claude.ready_text());
    (world, model, terminal)
}

fn allows_always_allows_and_denies(terminal: fn(&World) -> Tmux) {
    let (world, model, terminal) = start(terminal, "live claude");
    let twice = "[[run echo >> twice]]".repeat(2);
    terminal.submit(&format!("[[write once.txt hello]] {twice} [[run touch never]] [[say finished]]"));

    // Every word starts with a letter that is no key of the popup, so no stall of this machine can make one count.
    let mut draft = String::new();
    let mut type_a_word = || {
        let word = format!("{} ", ["say", "many", "only", "day"][draft.len() % 4]);
        terminal.type_text(&word);
        draft += &word;
    };
    world.wait_for_event(&world.session(), "prompt", "once.txt");
    wait_until("the popup", || {
        type_a_word();
        terminal.screen().contains("+hello")
    });
    type_a_word();
    terminal.wait_for_text("Your typing");
    press_when(&terminal, READY, "y");
    wait_until("the file to be written", || world.read("once.txt").is_some_and(|text| text.trim() == "hello"));

    terminal.wait_for_text("│ echo >> twice");
    press_when(&terminal, READY, "a");
    terminal.wait_for_text("❯ the command `echo >> twice` in the project");
    press_when(&terminal, "y confirm", "y");
    wait_until("the rule to allow the second call", || world.read("twice").as_deref() == Some("\n\n"));
    terminal.wait_for_text("│ touch never");
    press_when(&terminal, READY, "n");
    model.wait_for_text("Denied by owner");
    assert!(!world.exists("never"));

    world.wait_for_state(&world.session(), "idle");
    terminal.submit("end of the draft");
    model.wait_for_text(&format!("\"{draft}end of the draft"));
}

#[test]
fn in_a_bare_terminal() {
    allows_always_allows_and_denies(Tmux::bare);
}

#[test]
fn in_the_users_tmux() {
    allows_always_allows_and_denies(Tmux::inside);
}

#[test]
fn questions_plans_and_claudes_own_prompts() {
    let (world, model, terminal) = start(Tmux::bare, "live --agent-rules claude --permission-mode manual");
    let session = world.session();
    let options = json!([{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cool"}]);
    let question = json!({"question": "Which colour?", "header": "Colour", "multiSelect": false, "options": options});
    terminal.submit(&format!("[[tool AskUserQuestion {}]]", json!({"questions": [question]})));

    terminal.wait_for_text("1-9 choose");
    terminal.type_text("see 1\r");
    terminal.wait_for_text("kept for the draft");
    press_when(&terminal, "1-9 choose", "2");
    assert_eq!(world.wait_for_event(&session, "permission_answer", "")["answers"], json!(["Blue"]));

    // With a draft open, Claude's own prompt takes no keys, so the draft is sent with the next prompt.
    world.wait_for_events(&session, "turn_end", 1);
    terminal.wait_for_text("see 1");
    terminal.submit("[[run touch made]]");
    press_when(&terminal, READY, "Escape");
    terminal.wait_until_gone("wants to run");
    assert!(!world.exists("made"));
    // Claude ignores a key that comes just as its prompt opens. One too many only adds to the draft.
    wait_until("Claude to take the answer", || {
        if terminal.screen().contains("Do you want to proceed") {
            terminal.keys(&["1"]);
        }
        world.exists("made")
    });
    let events = world.wait_for_events(&session, "turn_end", 2);
    assert_eq!(of_kind(&events, "permission_answer")[1]["by"], "terminal");

    terminal.submit("[[tool EnterPlanMode {} ]] [[tool ExitPlanMode {} ]] [[tool ExitPlanMode {} ]]");
    press_when(&terminal, "n send back", "n");
    terminal.wait_for_text("What should change");
    terminal.type_text("two coats\r");
    model.wait_for_text("two coats");
    press_when(&terminal, "y approve", "y");
    assert_eq!(of_kind(&world.wait_for_events(&session, "turn_end", 3), "permission_answer")[3]["answer"], "allow");
}
