//! Masking a session's events, where a secret can span several of them.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::Value;

use super::environment::Known;
use super::lines::{Lines, MASK};
use super::{credentials, json, patterns};
use live_model::as_json::AsJson;
use live_model::call::{Action, marked_lines};
use live_model::credentials::RISK_LABEL;
use live_model::event::{Body, Content, Event, Page, PermissionRequest};
use live_model::history::History;
use live_model::session::Session;
use live_model::text::one_line;

/// Stands for the whole output of a call.
const MASKED_OUTPUT: &str = "[masked] (the call read credentials)";
/// How many earlier events a [`Masker`] reads, when it starts among terminal rows.
const CONTEXT_EVENTS: usize = 200;
/// The prompt that gave a session its title is looked for among this many first events.
const OPENING_EVENTS: usize = 50;
/// The page size when searching backwards for a result's call.
const CALLS_PER_PAGE: usize = 16;
/// Fields of an event that hold ids. They are random, and views match events by them.
const ID_FIELDS: [&str; 8] = ["call", "request", "message", "before", "subagent", "file", "from_id", "by_id"];

/// Masks a text that belongs to no session.
pub fn text(text: &str) -> String {
    Masker::default().text(text)
}

/// The first events of a session.
pub(super) fn opening(history: &dyn History, session: &str) -> Result<Vec<Event>> {
    history.events(session, Page::Before { seq: OPENING_EVENTS as i64, count: OPENING_EVENTS })
}

/// Masks one session's events, which must come in order, since a secret can span terminal rows.
/// `Masker::default()` has no session, so it goes by the text alone.
#[derive(Default)]
pub struct Masker<'a> {
    history: Option<&'a dyn History>,
    known: Known,
    rows: Lines,
    /// Whether each call read credentials, by its id.
    calls: HashMap<String, bool>,
    /// The last request that was read, and whether masking changed it. A rule's answer comes right after it.
    last_request: Option<(String, bool)>,
    /// How far back the log has been searched for calls.
    searched_to: Option<i64>,
}

impl<'a> Masker<'a> {
    pub fn of(history: &'a dyn History, session: &str) -> Result<Self> {
        Ok(Self { history: Some(history), known: Known::of(history, session)?, ..Self::default() })
    }

    /// Reads the terminal rows before an event, which may be in the middle of a secret that spans rows.
    pub fn start_at(&mut self, event: &Event) -> Result<()> {
        let Some(history) = self.history else { return Ok(()) };
        for earlier in history.events(&event.session, Page::Before { seq: event.seq, count: CONTEXT_EVENTS })? {
            if let Body::Output { text, .. } = &earlier.content.body {
                self.rows.text(text, &self.known);
            }
        }
        Ok(())
    }

    /// Masks a text that stands alone.
    pub fn text(&self, text: &str) -> String {
        Lines::default().text(text, &self.known)
    }

    /// Masks a text that is still growing. Its last word is held back: it may be the start of a secret.
    pub fn unfinished_text(&self, so_far: &str) -> String {
        let whole_words = so_far.trim_end_matches(|character: char| !character.is_whitespace());
        self.text(&whole_words[..self.known.cut_short(so_far).unwrap_or(usize::MAX).min(whole_words.len())])
    }

    pub fn session(&self, session: &Session) -> Result<Session> {
        let mut masked = Session::from_json(json::all(session.to_json()?, &self.known))?;
        // These are about the owner's account.
        (masked.quotas, masked.cost) = (Vec::new(), None);
        redo_excerpt(&mut masked.title, &session.title, &session.command.join(" "), &masked.command.join(" "));
        for event in self.history.map_or(Ok(Vec::new()), |history| opening(history, &session.id))? {
            if let Body::Prompt { text } | Body::Message { text, .. } = &event.content.body
                && is_excerpt(&session.title, text)
            {
                redo_excerpt(&mut masked.title, &session.title, text, &self.text(text));
            }
        }
        Ok(masked)
    }

    pub fn event(&mut self, event: &Event) -> Result<Event> {
        let mut masked = event.clone();
        masked.content.hide_private_update();
        match &mut masked.content.body {
            Body::Output { text, spans } => {
                let row = self.rows.text(text, &self.known);
                if row != *text {
                    // The spans' offsets were for the unmasked text.
                    spans.clear();
                    *text = row;
                }
                return Ok(masked);
            }
            Body::ToolCall { call, input, .. } => {
                self.calls.insert(call.clone(), credentials::are_read_by(input));
            }
            Body::ToolResult { call, text, .. } if !text.is_empty() && self.read_credentials(event, call)? => {
                *text = MASKED_OUTPUT.into();
            }
            Body::FileDiff { call, diff, .. } if self.was_labelled(&event.session, call)? => *diff = MASK.into(),
            // A rule's label quotes its call on one line, where the detectors would miss the secret.
            Body::PermissionAnswer(answer) if answer.rule.is_some() && self.is_request_masked(&answer.request)? => {
                answer.rule = Some(MASK.into());
            }
            Body::PermissionRequest(asked) => {
                // A rule may hold a digest of the input, against which a short secret could be guessed.
                asked.offers.clear();
                // A part quotes the command out of context, and its offsets are for the unmasked text.
                (asked.parts, asked.suggested) = (Vec::new(), None);
                hide_old_lines(asked);
            }
            _ => {}
        }
        let before = masked.content;
        masked.content = self.content(&before)?;
        match (&before.body, &mut masked.content.body) {
            (Body::ToolCall { summary, input, .. }, Body::ToolCall { summary: shown, input: shown_input, .. }) => {
                redo_summary(shown, summary, input, shown_input);
            }
            (Body::PermissionRequest(asked), Body::PermissionRequest(shown)) => {
                redo_summary(&mut shown.summary, &asked.summary, &asked.input, &shown.input);
                if let Body::PermissionRequest(whole) = &event.content.body
                    && (asked == shown && whole.action == shown.action)
                {
                    shown.offers = whole.offers.clone();
                    (shown.parts, shown.suggested) = (whole.parts.clone(), whole.suggested);
                }
            }
            _ => {}
        }
        if let Body::PermissionRequest(asked) = &event.content.body {
            self.last_request = Some((asked.request.clone(), masked.content.body != event.content.body));
        }
        Ok(masked)
    }

    fn content(&self, content: &Content) -> Result<Content> {
        let whole = content.to_json()?;
        let mut masked = json::all(whole.clone(), &self.known);
        for field in ID_FIELDS {
            if let Some(id) = whole[field].as_str().filter(|id| !id.contains(' ') && patterns::find(id).is_empty()) {
                masked[field] = id.into();
            }
        }
        Ok(Content::from_json(masked)?)
    }

    fn is_request_masked(&mut self, request: &str) -> Result<bool> {
        if let Some((_, is_masked)) = self.last_request.as_ref().filter(|(id, _)| id == request) {
            return Ok(*is_masked);
        }
        let Some(Ok(request)) = self.history.map(|history| history.find_request(request)) else { return Ok(false) };
        Ok(self.event(&request)?.content.body != request.content.body)
    }

    /// Goes by the call's input, and by the gate's risk label, which also follows symlinks and relative paths.
    fn read_credentials(&mut self, result: &Event, call: &str) -> Result<bool> {
        let Some(history) = self.history else { return Ok(self.calls.get(call) == Some(&true)) };
        while !self.calls.contains_key(call) && self.searched_to != Some(0) {
            let page = Page::Before { seq: self.searched_to.unwrap_or(result.seq), count: CALLS_PER_PAGE };
            let earlier = history.events_of_kind(&result.session, page, Some("tool_call"))?;
            self.searched_to = Some(earlier.first().map_or(0, |first| first.seq));
            for event in earlier {
                if let Body::ToolCall { call, input, .. } = event.content.body {
                    self.calls.insert(call, credentials::are_read_by(&input));
                }
            }
        }
        Ok(self.calls.get(call) == Some(&true) || self.was_labelled(&result.session, call)?)
    }

    fn was_labelled(&self, session: &str, call: &str) -> Result<bool> {
        let requests = self.history.map_or(Ok(Vec::new()), |history| history.requests_for_call(session, call))?;
        let mut bodies = requests.iter().map(|request| &request.content.body);
        Ok(bodies.any(|body| matches!(body, Body::PermissionRequest(asked) if is_labelled(asked))))
    }
}

fn is_labelled(asked: &PermissionRequest) -> bool {
    asked.risks.iter().any(|label| label == RISK_LABEL)
}

/// An edit's diff shows the file's current lines. The label decides, since a symlink to credentials can have any name.
fn hide_old_lines(asked: &mut PermissionRequest) {
    if let (true, Action::Edit { files }) = (is_labelled(asked), &mut asked.action) {
        files.iter_mut().filter_map(|file| file.diff.as_mut()).for_each(|diff| *diff = MASK.into());
    }
}

/// A summary is cut from the whole input, or from one of its fields.
fn redo_summary(shown: &mut String, summary: &str, input: &Value, masked_input: &Value) {
    if input == masked_input {
        return;
    }
    redo_excerpt(shown, summary, &input.to_string(), &masked_input.to_string());
    for (name, field) in input.as_object().into_iter().flatten() {
        if let (Some(whole), Some(masked_whole)) = (field.as_str(), masked_input[name].as_str()) {
            redo_excerpt(shown, summary, whole, masked_whole);
            redo_excerpt(shown, summary, &marked_lines(whole), &marked_lines(masked_whole));
        }
    }
}

fn is_excerpt(excerpt: &str, whole: &str) -> bool {
    one_line(whole, excerpt.chars().count()) == excerpt
}

/// Cuts a title or summary from the masked text. Masking the excerpt itself could miss a secret whose context was cut off.
fn redo_excerpt(shown: &mut String, excerpt: &str, whole: &str, masked_whole: &str) {
    if whole != masked_whole && is_excerpt(excerpt, whole) {
        *shown = one_line(masked_whole, if excerpt.ends_with('…') { excerpt.chars().count() } else { usize::MAX });
    }
}
