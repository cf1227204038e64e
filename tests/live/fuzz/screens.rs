//! Command lines, and what a terminal shows.

use std::cell::RefCell;

use live_agents::Shown;
use live_terminal::typing::{Keyboard, Prompt, Typist};
use live_terminal::{Line, Screen};

use super::*;

#[test]
fn every_agent_reads_any_arguments_and_terminal_lines() {
    let (arguments, screen) = ("run -c a=b --model m -p --settings={} resume -- x", capture("ollama/run.txt"));
    for agent in live_agents::ALL {
        let mut changes = Vec::new();
        let mut transcriber = live_agents::transcriber(agent.profile().name, &["run".into(), "model".into()]);
        for mut random in rounds() {
            agent.purpose(&Vec::from_iter(garble(&mut random, arguments).split(' ').map(String::from)));
            for text in garble(&mut random, &screen).lines() {
                transcriber.read(Shown::Line(Line { text: text.into(), spans: Vec::new() }), 40, &mut changes);
            }
            transcriber.read(Shown::Prompt, 40, &mut changes);
            changes.truncate(1);
        }
        assert!(!changes.is_empty(), "{}", agent.profile().name);
    }
}

/// Shows one screen after another under the same version, so that each counts as standing still.
struct Slides(RefCell<Screen>);

impl Keyboard for Slides {
    fn screen(&self) -> anyhow::Result<Screen> {
        Ok(self.0.borrow().clone())
    }

    fn type_if_unchanged(&self, _: &Screen, _: &str) -> anyhow::Result<bool> {
        Ok(false)
    }
}

#[test]
fn no_screen_whose_prompt_asks_for_a_password_is_typed_into() {
    let (slides, mut typist) = (Slides(RefCell::default()), Typist::default());
    let mut takes_text = || matches!(typist.prompt(&slides).unwrap(), Prompt::Empty(_));
    wait_until("the screen to stand still", &mut takes_text);
    for mut random in rounds() {
        let shown = garble(&mut random, "❯ 1. Yes 日本\nDeploy? [y/N]\n> ");
        let mut lines = Vec::from_iter(shown.lines().map(|text| Line { text: text.into(), spans: Vec::new() }));
        let anywhere = (random.usize(..20), random.usize(..5));
        slides.0.replace(Screen { lines: lines.clone(), cursor: anywhere, ..Screen::default() });
        takes_text();
        lines.push(Line { text: "Password:".into(), spans: Vec::new() });
        slides.0.replace(Screen { cursor: (10, lines.len() - 1), lines, ..Screen::default() });
        assert!(!takes_text(), "{shown:?}");
    }
}
