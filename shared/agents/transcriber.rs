//! Turning a terminal's lines into events, for an agent that has no hooks.

use live_model::event::Body;
use live_store::Change;
use live_terminal::Line;

pub enum Shown {
    /// A line that is final.
    Line(Line),
    /// The agent has drawn its empty prompt, after the lines so far.
    Prompt,
}

pub trait Transcriber: Send {
    /// The start of the placeholder text in the agent's empty prompt.
    fn placeholder(&self) -> Option<&'static str> {
        None
    }

    /// `cols` is the terminal's width.
    fn read(&mut self, shown: Shown, cols: usize, changes: &mut Vec<Change>);

    /// Takes what the screen shows after the last final line, or `None` once the command has ended.
    /// Gives the unfinished text for viewers.
    fn catch_up(&mut self, rest: Option<String>, _changes: &mut Vec<Change>) -> String {
        rest.unwrap_or_default()
    }
}

/// Every line is an `output` event.
pub struct Verbatim;

impl Transcriber for Verbatim {
    fn read(&mut self, shown: Shown, _cols: usize, changes: &mut Vec<Change>) {
        if let Shown::Line(Line { text, spans }) = shown {
            changes.push(Body::Output { text, spans }.into());
        }
    }
}
