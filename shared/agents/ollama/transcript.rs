//! Reading prompts, replies and model switches from the lines of `ollama run`.

use super::screen::{CONTINUATION, LOADING, PLACEHOLDER, PROMPT, is_failure};
use crate::{Shown, Transcriber, Verbatim};
use live_model::event::{Body, NewEvent};
use live_store::Change;

/// Follows a draft that Ctrl-C threw away.
const DISCARDED: &str = "Use Ctrl + d or /bye to exit";
/// Encloses input of several lines.
const QUOTES: &str = "\"\"\"";
const THINKING: (&str, &str) = ("Thinking...\n", "...done thinking.");
/// What the client prints by itself before a one-shot reply.
const PULLING: &[&str] = &["pulling ", "verifying sha256", "writing manifest", "success"];
/// A longer reply is stored in parts.
const MAX_REPLY_BYTES: usize = 1 << 20;

pub struct Transcript {
    /// What the command line says, until it is recorded.
    opening: Vec<Change>,
    state: State,
}

enum State {
    /// The start, or the output of a `/command`, which may be loading a model.
    Output {
        loading: Option<String>,
    },
    /// What has been typed, and what joins it to a next line.
    Input {
        text: String,
        joint: &'static str,
    },
    Reply(String),
}

impl Transcript {
    /// `prompt` is that of a one-shot run, or empty.
    pub fn new(model: &str, prompt: &str) -> Self {
        let opening = vec![Body::Model { model: model.into() }.into()];
        let mut transcript = Self { opening, state: State::Output { loading: None } };
        if !prompt.is_empty() {
            transcript.opening.push(Body::Prompt { text: prompt.into() }.into());
            transcript.state = State::Reply(String::new());
        }
        transcript
    }

    /// Ollama has gone on to `next`, so the input is complete.
    fn submit(&mut self, next: &str, changes: &mut Vec<Change>) {
        let State::Input { text, .. } = &self.state else { return };
        let quoted = text.trim().strip_prefix(QUOTES).and_then(|text| text.strip_suffix(QUOTES));
        let text = quoted.unwrap_or(text).trim().replace(&format!("{PLACEHOLDER}? for help)"), "");
        self.state = if text.starts_with('/') {
            changes.push(Body::Output { text: format!("{PROMPT} {text}"), spans: Vec::new() }.into());
            State::Output { loading: None }
        } else if text.is_empty() || next.starts_with(DISCARDED) {
            State::Output { loading: None }
        } else {
            changes.push(Body::Prompt { text }.into());
            State::Reply(String::new())
        };
    }

    fn close(&mut self, changes: &mut Vec<Change>) {
        match std::mem::replace(&mut self.state, State::Input { text: String::new(), joint: "" }) {
            State::Output { loading } => changes.extend(loading.map(|model| Body::Model { model }.into())),
            State::Input { .. } => {}
            State::Reply(text) => {
                store_reply(&text, changes);
                changes.push(Body::TurnEnd.into());
            }
        }
    }
}

impl Transcriber for Transcript {
    fn placeholder(&self) -> Option<&'static str> {
        Some(PLACEHOLDER)
    }

    fn read(&mut self, shown: Shown, cols: usize, changes: &mut Vec<Change>) {
        changes.append(&mut self.opening);
        let Shown::Line(line) = shown else {
            self.submit("", changes);
            return self.close(changes);
        };
        if let State::Input { text, joint } = &mut self.state {
            if let Some(typed) =
                line.text.strip_prefix(if joint.is_empty() && text.is_empty() { PROMPT } else { CONTINUATION })
            {
                *text += &format!("{joint}{}", typed.strip_prefix(' ').unwrap_or(typed));
                // Ollama breaks long input at the terminal's edge, where a space does not show.
                let room = cols.saturating_sub(unicode_width::UnicodeWidthStr::width(line.text.as_str()));
                *joint = ["", " ", "\n"][room.min(2)];
                return;
            }
            if !line.text.is_empty() {
                self.submit(&line.text, changes);
            }
        }
        match &mut self.state {
            State::Reply(text) if !is_from_client(&line.text, text.is_empty()) => {
                *text += &format!("{}\n", line.text);
                if text.len() > MAX_REPLY_BYTES {
                    store_reply(&std::mem::take(text), changes);
                }
            }
            _ if line.text.is_empty() => {}
            State::Reply(_) if is_failure(&line.text) => changes.push(NewEvent::failure(&line.text).into()),
            state => {
                if let State::Output { loading } = state {
                    let named = line.text.strip_prefix(LOADING).map(|name| name.trim_end_matches('\'').into());
                    *loading = named.or(loading.take()).filter(|_| !is_failure(&line.text));
                }
                Verbatim.read(Shown::Line(line), cols, changes);
            }
        }
    }

    fn catch_up(&mut self, rest: Option<String>, changes: &mut Vec<Change>) -> String {
        changes.append(&mut self.opening);
        let Some(rest) = rest else {
            if matches!(&self.state, State::Input { text, .. } if text.starts_with('/')) {
                self.submit("", changes);
            }
            self.close(changes);
            return String::new();
        };
        let editing = |line: &&str| line.starts_with(PROMPT) || line.starts_with(CONTINUATION);
        // Only once all of the input is final.
        if let Some(next) = rest.lines().find(|line| !line.is_empty()).filter(|line| !editing(line)) {
            self.submit(next, changes);
        }
        match &self.state {
            State::Reply(text) => without_spinner(&format!("{text}{rest}")).into(),
            State::Output { .. } => without_spinner(&rest).into(),
            State::Input { .. } => String::new(),
        }
    }
}

fn is_from_client(line: &str, before_reply: bool) -> bool {
    before_reply && (line.is_empty() || is_failure(line) || PULLING.iter().any(|start| line.starts_with(start)))
}

fn without_spinner(text: &str) -> &str {
    text.trim_end_matches(|character: char| character.is_whitespace() || ('⠀'..='⣿').contains(&character))
}

fn store_reply(text: &str, changes: &mut Vec<Change>) {
    let text = without_spinner(text.trim_end().trim_end_matches("^C"));
    let (thinking, reply) = match text.strip_prefix(THINKING.0) {
        Some(rest) => rest.split_once(THINKING.1).unwrap_or((rest, "")),
        None => ("", text),
    };
    let filled = |text: &str| Some(text.trim_matches('\n').to_owned()).filter(|text| !text.is_empty());
    changes.extend(filled(thinking).map(|text| Body::Thinking { text }.into()));
    changes.extend(filled(reply).map(|text| Body::Reply { text }.into()));
}
