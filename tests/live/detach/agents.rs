//! Real agents that start with no terminal, or lose theirs.

use super::*;

fn start_detached(world: &World, args: &[&str]) -> String {
    world.live(&[&["--detach"], args].concat()).trim().into()
}

fn wait_for_hidden_screen(world: &World, session: &str, text: &str) {
    let terminal = live_terminal::Terminal::of(world.store().home(), session).unwrap();
    wait_until(&format!("{text:?} with no terminal"), || terminal.screen().is_ok_and(|screen| screen.contains(text)));
}

#[test]
fn codex_starts_detached_stays_gated_and_draws_in_the_terminal_that_attaches() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Codex);
    let session = start_detached(&world, &["codex"]);
    wait_for_hidden_screen(&world, &session, Agent::Codex.ready_text());
    let first = attach(&world, &session, Agent::Codex.ready_text());
    first.submit("[[run sh -c 'touch made']] [[say first-reply]]");
    world.wait_for_request();
    first.close();
    wait_until_detached(&world, &session);
    assert!(!world.exists("made"));
    world.answer_next("allow");
    world.finish_turn(&session, "first-reply");

    let second = attach(&world, &session, "• first-reply");
    second.submit("[[say second-reply]]");
    second.wait_for_text("• second-reply");
    second.keys(&[DETACH]);
    second.wait_for_text("status 0");
    assert!(world.exists("made") && world.summary(&session)["gated"] == true);
}

#[test]
fn gemini_and_opencode_get_to_their_prompts_with_no_terminal() {
    for agent in [Agent::Gemini, Agent::OpenCode] {
        let mut world = World::new();
        let _model = world.set_up(agent);
        let session = start_detached(&world, &[agent.name()]);
        wait_for_hidden_screen(&world, &session, agent.ready_text());
        let terminal = attach(&world, &session, agent.ready_text());
        terminal.type_text("a draft");
        terminal.wait_for_text("a draft");
    }
}

#[test]
fn a_headless_agent_outlives_its_terminal_and_is_resumed_after_its_idle_end() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Claude);
    let config = world.write(world.live_home.join("config.json"), r#"{"detached_idle_hours": 0.001}"#);
    let terminal = Tmux::bare(&world);
    terminal.run("live --headless claude");
    terminal.wait_for_text("agent connected");
    let session = world.session();
    world.live(&["send", &session, "[[run sh -c 'touch made']] [[say first-reply]]"]);
    world.wait_for_request();
    terminal.close();
    wait_until_detached(&world, &session);
    world.try_live(&["attach", &session]).refused("headless");
    world.answer_next("allow");
    world.wait_for_event(&session, "reply", "first-reply");
    world.wait_for_state(&session, "ended");
    world.wait_for_event(&session, "notice", "`live resume ");

    world.write(config, "{}");
    assert_eq!(world.live(&["resume", "--detach", &session]).trim(), session);
    let resumed = world.summary(&session);
    assert!(resumed["detached"] == true && resumed["end_reason"].is_null(), "{resumed}");
    attach(&world, &session, "first-reply");
}
