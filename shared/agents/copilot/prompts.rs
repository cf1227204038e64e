//! Copilot's own permission prompts. No extension may answer them, so an answer from `live` is typed.
//!
//! They show for a path outside the project, for any call if the user has deny rules, and under `--agent-rules`.

use std::collections::hash_map::{Entry, HashMap};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::gate;
use crate::own_dialog::{self, Request};
use live_capture::SessionLog;
use live_capture::copilot::FORMAT;
use live_capture::copilot::transcript::PROMPTS;
use live_session::gate::{Ask, Facts};
use live_session::keeper::Context;
use live_terminal::Screen;

/// How long a key gets to take effect, if the transcript does not show it sooner.
const SETTLING: Duration = Duration::from_secs(2);
/// The choices of a prompt fit in this many lines.
const CHOICE_LINES: usize = 12;

#[derive(Default)]
pub struct Prompts {
    /// By the name of the prompt's note. A prompt that is about no call has no request.
    open: HashMap<String, Option<Request>>,
    last_key: Option<Instant>,
}

/// Whether the screen ends in a box whose first choice allows one call.
fn is_shown(screen: &Screen) -> bool {
    let mut lines = screen.lines_upwards().take(CHOICE_LINES).peekable();
    lines.peek().is_some_and(|last| last.starts_with('╰'))
        && lines.any(|line| line.trim_matches(['│', '❯', ' ']) == "1. Yes")
}

impl Prompts {
    /// Says whether any prompt is open.
    pub fn follow(&mut self, context: &Context) -> Result<bool> {
        let log = SessionLog::new(&context.store, &context.session);
        let noted = log.notes(PROMPTS);
        if self.open.extract_if(|name, _| noted.iter().all(|(open, _)| open != name)).count() > 0 {
            self.last_key = None;
        }
        let Some(seen) = (!noted.is_empty()).then(|| context.screen().filter(is_shown)).flatten() else {
            return Ok(!noted.is_empty());
        };
        for (name, call) in noted {
            if let Entry::Vacant(slot) = self.open.entry(name) {
                // A call that the gate has allowed gets that answer again.
                let ask = |call| {
                    Ask::Permission(Facts { is_repeat_of: Facts::second_check().is_repeat_of, ..gate::facts(call) })
                };
                let call = FORMAT.steps(log).open_call(&call);
                slot.insert(call.as_ref().map(|call| Request::open(context, call.clone(), ask(call))).transpose()?);
            }
        }
        if self.last_key.is_some_and(|at| at.elapsed() < SETTLING) {
            return Ok(true);
        }
        // Of several prompts only one is drawn, so a yes is typed only once all have one.
        let answers = Vec::from_iter(self.open.values().filter_map(|request| request.as_ref()?.answer()));
        let refusal = answers.iter().find(|answer| !answer.answer.allows());
        let keys = if refusal.is_some() { "\x1b" } else { "1" };
        if (refusal.is_some() || answers.len() == self.open.len())
            && context.terminal()?.type_if_unchanged(&seen, keys)?
        {
            self.last_key = Some(Instant::now());
            refusal.map_or(Ok(()), |answer| own_dialog::send_reason(&context.store, &context.session, answer))?;
        }
        Ok(true)
    }
}
