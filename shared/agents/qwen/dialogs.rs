//! Qwen's dialogs for questions and plans. No hook can answer them, so an answer from `live` is typed.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::screen;
use crate::own_dialog::{self, Request};
use live_capture::SessionLog;
use live_capture::claude::tools::questions;
use live_capture::qwen::{FORMAT, tools};
use live_model::event::Question;
use live_model::json::text_of;
use live_session::gate::Ask;
use live_session::keeper::Context;
use live_terminal::{Screen, Terminal, typing};

/// How long a key gets to take effect.
const SETTLING: Duration = Duration::from_millis(500);
/// These are as [`screen::confirmation`] gives them.
const QUESTION_HINT: &str = "↑/↓:Navigate";
const PLAN_CHOICE: &str = "No,keepplanning";
const REVIEW: &str = "1.Submitanswers";
const EMPTY_FIELD: &str = ">Typesomething";

/// The request for the dialog that is open.
pub struct Dialog {
    call: String,
    request: Request,
    /// Empty for a plan.
    questions: Vec<Question>,
    /// How many questions have their answer.
    typed: usize,
    last_key: Option<Instant>,
    is_done: bool,
}

/// Opens a request for the dialog on the screen, and types the next step of its answer.
pub fn follow(dialog: &mut Option<Dialog>, context: &Context) -> Result<()> {
    let steps = FORMAT.steps(SessionLog::new(&context.store, &context.session));
    dialog.take_if(|dialog| steps.open_call(&dialog.call).is_none());
    let Some(open) = steps.open.iter().find(|open| tools::is_dialog(&open.tool)) else { return Ok(()) };
    let Some(seen) = context.screen() else { return Ok(()) };
    let is_plan = open.tool == tools::PLAN;
    let mark = if is_plan { PLAN_CHOICE } else { QUESTION_HINT };
    let Some(shown) = screen::confirmation(&seen).filter(|shown| shown.contains(mark)) else { return Ok(()) };
    if let Some(dialog) = dialog {
        return dialog.answer(context, &seen, &shown);
    }
    let (call, questions) = (steps.call(&open.id, &open.tool, &open.detail, None), questions(&open.detail));
    let ask = if is_plan { Ask::Plan(text_of(&open.detail["plan"]).into()) } else { Ask::Questions(questions.clone()) };
    let request = Request::open(context, call, ask)?;
    *dialog = Some(Dialog { call: open.id.clone(), request, questions, typed: 0, last_key: None, is_done: false });
    Ok(())
}

impl Dialog {
    fn answer(&mut self, context: &Context, seen: &Screen, shown: &str) -> Result<()> {
        let is_ready = !self.is_done && self.last_key.is_none_or(|at| at.elapsed() > SETTLING);
        let Some(answer) = self.request.answer().filter(|_| is_ready).cloned() else { return Ok(()) };
        let terminal = context.terminal()?;
        if !answer.answer.allows() {
            self.is_done = terminal.type_if_unchanged(seen, "\x1b")?;
            return if self.is_done {
                own_dialog::send_reason(&context.store, &context.session, &answer)
            } else {
                Ok(())
            };
        }
        if self.questions.is_empty() {
            // The first choice returns to the mode that Qwen had before.
            self.is_done = terminal.type_if_unchanged(seen, "1")?;
        } else if self.fill_in(&terminal, seen, shown, &answer.answers)? {
            self.last_key = Some(Instant::now());
        }
        Ok(())
    }

    /// Takes one step, and says whether it did. Each answer goes into its question's free field.
    fn fill_in(&mut self, terminal: &Terminal, seen: &Screen, shown: &str, answers: &[String]) -> Result<bool> {
        let press = |keys: &str| terminal.type_if_unchanged(seen, keys);
        let Some((question, answer)) = self.questions.iter().zip(answers).nth(self.typed) else {
            self.is_done = shown.contains(REVIEW) && press("\r")?;
            return Ok(self.is_done);
        };
        // Enter in a free field can skip the next question.
        if self.typed > 0 && (shown.contains(REVIEW) || !self.is_shown(question, shown)) {
            return press("\x1b[D");
        }
        if !shown.contains(EMPTY_FIELD) {
            return press(&(question.options.len() + 1).to_string());
        }
        let is_filled = |now: &Screen| {
            screen::confirmation(now).is_some_and(|now| now.contains(QUESTION_HINT) && !now.contains(EMPTY_FIELD))
        };
        let entered = typing::enter(terminal, seen, &typing::one_line(answer), is_filled)?;
        self.typed += usize::from(entered);
        Ok(entered)
    }

    /// With several questions, a mark stands before the header of the one that is shown.
    fn is_shown(&self, question: &Question, shown: &str) -> bool {
        shown.contains(&format!("▸{}", screen::squeeze(&question.header)))
    }
}
