//! Gemini's own dialogs. Each is also a request in the log, and whichever is answered first wins.
//!
//! Gemini asks here about questions and plans, about MCP tools and build files even after the gate has
//! allowed them, and under `--agent-rules` about all that its own rules do not settle.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::screen;
use crate::own_dialog::{self, Request};
use live_capture::SessionLog;
use live_capture::gemini::tools::{ASK_USER, EXIT_PLAN};
use live_capture::gemini::turn::{self, Dialog};
use live_model::event::{Answer, PermissionAnswer};
use live_session::gate::{self, Ask, Facts};
use live_session::keeper::Context;
use live_store::Change;
use live_terminal::{Screen, Terminal};

/// How long a dialog must be gone to count as answered, and how long a key gets to take effect.
const SETTLING: Duration = Duration::from_millis(700);
/// How long after a dialog has closed Gemini may take to report that its call ran or was refused.
const OUTCOME_TIMEOUT: Duration = Duration::from_secs(5);
/// A dialog's first line has room for at least this much of a command or name.
const SHOWN_CHARS: usize = 12;

#[derive(Default)]
pub struct Dialogs {
    asked: HashMap<String, Asked>,
    last_seen: Option<Instant>,
    last_key: Option<Instant>,
}

#[derive(Default)]
struct Asked {
    request: Option<Request>,
    /// How many steps of the answer have been typed.
    typed: usize,
    /// When its dialog left the screen. No key is typed for it after that.
    closed_at: Option<Instant>,
}

impl Dialogs {
    /// Says whether any dialog is open.
    pub fn follow(&mut self, context: &Context, gated: bool) -> Result<bool> {
        let log = SessionLog::new(&context.store, &context.session);
        if turn::dialogs(log).is_empty() {
            *self = Self { last_key: self.last_key, ..Self::default() };
            return Ok(false);
        }
        // In this order: a dialog is noted before it is drawn, so none on the screen can be unknown.
        let terminal = context.terminal()?;
        let (screen, open) = (terminal.screen()?, turn::dialogs(log));
        for dialog in &open {
            if !self.asked.contains_key(&dialog.id) {
                self.asked.insert(dialog.id.clone(), ask(context, dialog, gated)?);
                self.last_seen = None;
            }
        }
        let closed_at = |dialog: &Dialog| self.asked.get(&dialog.id).and_then(|asked| asked.closed_at);
        let (closed, open): (Vec<_>, Vec<_>) = open.into_iter().partition(|dialog| closed_at(dialog).is_some());
        // The screen does not show what the person chose. If no hook or transcript has reported it, the request is withdrawn.
        let unreported =
            closed.iter().filter(|dialog| closed_at(dialog).is_some_and(|at| at.elapsed() > OUTCOME_TIMEOUT));
        let withdrawn = unreported.flat_map(|Dialog { id, .. }| {
            let answer = Change::AnsweredInTerminal { call: id.clone(), answer: Answer::Withdrawn, answers: vec![] };
            [answer, turn::dialog_closed(id)]
        });
        context.record(withdrawn.collect())?;
        match screen::dialog(&screen) {
            Some(shown) => {
                self.last_seen = Some(Instant::now());
                if self.last_key.is_none_or(|at| at.elapsed() > SETTLING)
                    && self.answer(context, &screen, &shown, &open)?
                {
                    self.last_key = Some(Instant::now());
                }
            }
            None if self.last_seen.is_some_and(|at| at.elapsed() > SETTLING) => {
                for dialog in open.iter().filter(|dialog| !is_question_or_plan(dialog)) {
                    self.asked.entry(dialog.id.clone()).or_default().closed_at = Some(Instant::now());
                }
            }
            None => {}
        }
        Ok(true)
    }

    /// Types the next step of an answer, and says whether it did. Of several dialogs only one is drawn, and
    /// none of their calls runs until all are answered, so an allow is typed only once all have one.
    fn answer(&mut self, context: &Context, screen: &Screen, shown: &str, open: &[Dialog]) -> Result<bool> {
        let terminal = context.terminal()?;
        let answer_of =
            |dialog: &Dialog| self.asked.get(&dialog.id).and_then(|asked| asked.request.as_ref()?.answer().cloned());
        let answers: Vec<_> = open.iter().filter_map(|dialog| Some((dialog, answer_of(dialog)?))).collect();
        let is_refusal = |dialog: &Dialog, answer: &PermissionAnswer| match answer.answer {
            Answer::Deny => !is_tool(dialog, EXIT_PLAN),
            other => other == Answer::Timeout,
        };
        if let Some((dialog, answer)) = answers.iter().find(|(dialog, answer)| is_refusal(dialog, answer)) {
            return refuse(context, &terminal, screen, dialog, answer);
        }
        let is_drawn = |dialog: &Dialog| {
            shown.contains(&screen::squeeze(&dialog.shows).chars().take(SHOWN_CHARS).collect::<String>())
        };
        let all_answered = answers.len() == open.len();
        let Some((dialog, answer)) = answers.iter().find(|(dialog, _)| all_answered && is_drawn(dialog)) else {
            return Ok(false);
        };
        let Some(Asked { typed, .. }) = self.asked.get_mut(&dialog.id) else { return Ok(false) };
        let press = |key: &str| terminal.type_if_unchanged(screen, key);
        let enter = |text: &str| screen::enter(&terminal, screen, text);
        let (done, is_last) = if is_tool(dialog, ASK_USER) && shown.contains("AnswerQuestions") {
            // Pasted text goes into the free field of any kind of question. Several end in a review.
            match answer.answers.get(*typed) {
                Some(text) => (enter(text)?, answer.answers.len() == 1),
                None => (shown.contains("Reviewyouranswers") && press("\r")?, true),
            }
        } else if is_tool(dialog, EXIT_PLAN) && shown.contains("2.Yes,manually") {
            match (answer.answer.allows(), *typed) {
                (true, _) => (press("2")?, true),
                (false, 0) => (press("3")?, false),
                (false, _) => (enter(&gate::denial(answer))?, true),
            }
        } else {
            (!is_question_or_plan(dialog) && shown.contains("1.Allowonce") && press("1")?, true)
        };
        *typed += usize::from(done);
        if done && is_last {
            context.record(vec![turn::dialog_closed(&dialog.id)])?;
        }
        Ok(done)
    }
}

fn is_tool(dialog: &Dialog, tool: &str) -> bool {
    dialog.call.as_ref().is_some_and(|call| call.tool == tool)
}

fn is_question_or_plan(dialog: &Dialog) -> bool {
    is_tool(dialog, ASK_USER) || is_tool(dialog, EXIT_PLAN)
}

/// Gemini's "No" ends the turn and takes no reason, so a reason follows as a message.
fn refuse(
    context: &Context,
    terminal: &Terminal,
    screen: &Screen,
    dialog: &Dialog,
    answer: &PermissionAnswer,
) -> Result<bool> {
    if !terminal.type_if_unchanged(screen, "\x1b")? {
        return Ok(false);
    }
    context.record(vec![turn::dialog_closed(&dialog.id)])?;
    own_dialog::send_reason(&context.store, &context.session, answer).map(|()| true)
}

/// Opens a request for a dialog, unless the gate has allowed its call already.
fn ask(context: &Context, dialog: &Dialog, gated: bool) -> Result<Asked> {
    let asked = Asked::default();
    let Some(tool_use) = dialog.call.clone().filter(|_| gated || is_question_or_plan(dialog)) else { return Ok(asked) };
    let call = tool_use.call();
    let ask = match tool_use.tool.as_str() {
        ASK_USER => Ask::Questions(tool_use.questions()),
        EXIT_PLAN => Ask::Plan(dialog.plan.clone().unwrap_or_else(|| call.summary())),
        // Gemini is asking, so even a tool that is otherwise not gated needs an answer.
        _ => {
            let Facts { bookkeeping, known_as, .. } = super::facts::of(&call, || super::settings::user_dir(None).ok());
            Ask::Permission(Facts { bookkeeping, known_as, ..Facts::second_check() })
        }
    };
    Ok(Asked { request: Some(Request::open(context, call, ask)?), ..asked })
}
