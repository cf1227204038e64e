//! Any command that `live` does not know.

use std::time::Duration;

use anyhow::{Context as _, Result};

use super::{Agent, Capabilities, Launch, Profile, Support};
use live_model::event::Body;
use live_model::need::Need;
use live_os::config::AgentEntry;
use live_os::{env, lock, signals};
use live_session::keeper::{Context, Delivery, Driver, Hold};
use live_store::{Gating, Message};
use live_terminal::InputMode;
use live_terminal::dialog;
use live_terminal::typing::{self, Prompt, Typist};

pub struct Plain;

impl Agent for Plain {
    fn profile(&self) -> &'static Profile {
        &Profile {
            name: "terminal",
            label: "Any other command",
            commands: &[],
            terminal: Capabilities {
                tested_on: None,
                source: "terminal rows",
                approvals: Support::No("the command's own prompts"),
                messages: Support::Partly("shown as a [live] line; typed with type_comments"),
                interrupt: Support::Yes("Ctrl-C"),
                model_switch: Support::No("only at the start, with model_flag"),
                plan: Support::No(""),
                resume: Support::No(""),
                handoff: Support::No("the briefing is only printed"),
                gaps: &["What a full-screen program draws can be watched, but is not stored."],
            },
        }
    }

    /// What an unknown command makes of its arguments cannot be known.
    fn prompt_argument(&self, _args: &[String]) -> Option<usize> {
        None
    }

    fn wire(&self, launch: &mut Launch) -> Result<Box<dyn Driver>> {
        record_only(launch);
        if let Some(model) = &launch.model {
            let flag = launch.entry.as_ref().and_then(|entry| Some((entry.model_flag.clone()?, entry.args.len())));
            let (flag, at) = flag.context("--model needs a model_flag for this command in agents.json")?;
            let words = if flag.ends_with('=') { vec![flag + model] } else { vec![flag, model.clone()] };
            launch.args.splice(at..at, words.into_iter().map(Into::into));
        }
        Ok(Box::new(PlainDriver { model: launch.model.clone(), ..PlainDriver::new(launch.entry.as_ref()) }))
    }
}

/// Sets up the run of a command that has no hooks.
pub(super) fn record_only(launch: &mut Launch) {
    launch.gating = Gating::Off;
    launch.record_rows = true;
    if launch.plan {
        launch.notices.push("--plan has no effect: this command has no plan mode that live knows".into());
    }
}

pub fn driver(entry: Option<&AgentEntry>) -> Box<dyn Driver> {
    Box::new(PlainDriver::new(entry))
}

/// Does what Ctrl-C does, also for a command that has no terminal.
pub(super) fn press_ctrl_c(context: &Context) -> Result<()> {
    let terminal = context.terminal()?;
    if terminal.screen()?.reading != InputMode::Never {
        return terminal.type_keys("\x03");
    }
    let leader = context.store.session(&context.session)?.agent_pid.context("the command has not started yet")?;
    signals::send(leader, libc::SIGINT);
    Ok(())
}

struct PlainDriver {
    /// Present if messages are typed.
    typist: Option<Typist>,
    prompt: Prompt,
    /// The model to record.
    model: Option<String>,
}

impl PlainDriver {
    fn new(entry: Option<&AgentEntry>) -> Self {
        let types = env::type_comments().unwrap_or(entry.is_some_and(|entry| entry.type_comments));
        Self { typist: types.then(Typist::default), prompt: Prompt::Missing, model: None }
    }
}

impl Driver for PlainDriver {
    fn follow(&mut self, context: &Context) -> Result<Option<Duration>> {
        context.record(self.model.take().map(|model| Body::Model { model }.into()).into_iter().collect())?;
        Ok(None)
    }

    fn dialog(&mut self, context: &Context) -> Option<Need> {
        dialog::of_any_program(&context.screen()?)
    }

    fn hold(&mut self, context: &Context) -> Result<Option<Hold>> {
        // A `live-channel` inside the command fetches the messages.
        if lock::is_held(&context.store.home().channel_lock(&context.session)) {
            return Ok(Some(Hold::UntilFetched));
        }
        let terminal = context.terminal()?;
        let prompt = match &mut self.typist {
            Some(typist) => typist.prompt(&terminal),
            None => terminal.screen().map(|_| Prompt::Missing),
        };
        // The terminal is out of reach while the command starts and ends.
        let Ok(prompt) = prompt else { return Ok(Some(Hold::Starting)) };
        self.prompt = prompt;
        Ok(if let Prompt::Busy(obstacle) = self.prompt { Some(Hold::Terminal(obstacle)) } else { None })
    }

    fn deliver(&mut self, context: &Context, message: &Message) -> Result<Delivery> {
        let terminal = context.terminal()?;
        let (Some(typist), Prompt::Empty(seen)) = (&mut self.typist, &self.prompt) else {
            terminal.notice(&format!("{}: {}", message.from.name, message.text.trim_end()))?;
            return Ok(Delivery::Shown);
        };
        let typed = typist.send(&terminal, seen, &typing::escape_mentions(&message.signed()))?;
        Ok(if typed { Delivery::Delivered } else { Delivery::Later })
    }

    fn interrupt(&mut self, context: &Context) -> Result<()> {
        press_ctrl_c(context)
    }
}
