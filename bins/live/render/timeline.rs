//! A session's events as rows: the time, a label, and the text in a column of its own.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;

use anstyle::Style;
use live_model::call::SCRIPT_TOOL;
use live_model::clock::Millis;
use live_model::event::{Answer, Body, Content, Event, Outcome, PermissionAnswer, Span};
use live_model::text;
use live_os::home::Home;
use live_store::Session;

use super::diff::{Counts, diff};
use super::passed::Run;
use super::paths::Project;
use super::request::request_in;
use super::subagents::SubagentNames;
use super::wording::{ending, headline_in};
use super::{BOLD, CYAN, DIM, GREEN, MAGENTA, PLAIN, RED, YELLOW, cut, indent, local_time, paint, wrap};

const LABEL_WIDTH: usize = 9;
const MARGIN: &str = "                   ";
/// How many lines of a tool's output are shown without `--full`.
const RESULT_LINES: usize = 12;

/// Replaces the row above the cursor.
const REWRITE: &str = "\x1b[A\r\x1b[K";
const CALL_NAME_CHARS: usize = 60;
const MAX_LISTED: usize = 1000;

/// Renders the events of one session, in the order in which they are shown.
pub struct Timeline {
    project: Project,
    /// Show tool output whole, and fold nothing.
    full: bool,
    /// The room for an event's text, on a terminal.
    columns: Option<usize>,
    /// The open requests' headlines, so that an answer can say what it answers.
    asked: HashMap<String, String>,
    /// What each call with no result yet is called.
    names: HashMap<String, String>,
    /// The calls that have no result yet, by when they began.
    running: HashMap<String, i64>,
    subagents: SubagentNames,
    /// Where the session's pictures are, if it ran on this machine.
    pictures: Option<PathBuf>,
    /// Calls and requests that the next events may show to have passed.
    held: Vec<Event>,
    /// The calls whose results and diffs are folded away.
    passed: HashSet<String>,
    run: Run,
    /// The newest folded calls: when, what and why.
    listed: VecDeque<(Millis, String, String)>,
    /// How to see the folded calls. It is said once.
    hint: Option<&'static str>,
    rewrites: bool,
}

impl Timeline {
    pub fn new(session: &Session, full: bool) -> Self {
        Self {
            project: Project::of(session),
            full,
            columns: None,
            asked: HashMap::new(),
            names: HashMap::new(),
            running: HashMap::new(),
            subagents: SubagentNames::default(),
            pictures: Home::from_env().ok().map(|home| home.pictures_dir(&session.id)),
            held: Vec::new(),
            passed: HashSet::new(),
            run: Run::default(),
            listed: VecDeque::new(),
            hint: Some("`live log --full` shows each"),
            rewrites: false,
        }
    }

    /// Keeps long lines within their column, on a terminal of this width. There a run's row grows in place.
    pub fn fitting(self, columns: Option<usize>) -> Self {
        // Without colours, all escape sequences are dropped.
        let rewrites = columns.is_some_and(|columns| columns > MARGIN.len() + 1) && super::has_colours();
        Self { columns: columns.map(|columns| columns.saturating_sub(MARGIN.len())), rewrites, ..self }
    }

    pub fn hinting(self, hint: &'static str) -> Self {
        Self { hint: Some(hint), ..self }
    }

    /// The lines that are due after this event, each with its line break. Call [`Self::flush`] after a batch.
    pub fn row(&mut self, event: &Event) -> String {
        self.track(event);
        match &event.content.body {
            Body::SessionEnd { .. } => return self.end_run() + &self.never_finished(event.at) + &self.unfolded(event),
            Body::ToolCall { .. } | Body::PermissionRequest(_) => self.held.push(event.clone()),
            Body::PermissionAnswer(answer) if self.fold(answer) => {}
            Body::ToolResult { call, ok, .. } if self.passed.contains(call) && (*ok || self.run.fail(call)) => {
                self.names.remove(call);
            }
            Body::FileDiff { call, .. } if self.passed.contains(call) => {}
            body if is_shown(body) => return self.end_run() + &self.unfolded(event),
            _ => {}
        }
        String::new()
    }

    /// Takes an event from before those that are shown, so that they can name what they belong to.
    pub fn skip(&mut self, event: &Event) {
        self.track(event);
        self.describe(&event.content);
    }

    fn track(&mut self, event: &Event) {
        self.subagents.of(&event.content);
        match &event.content.body {
            Body::ToolCall { call, .. } => self.running.insert(call.clone(), event.seq),
            Body::ToolResult { call, .. } => self.running.remove(call),
            // A script's call and a plan have only their answer.
            body => body
                .request()
                .filter(|_| !matches!(body, Body::PermissionRequest(asked) if asked.tool != SCRIPT_TOOL))
                .and_then(|(_, call)| self.running.remove(call)),
        };
    }

    /// A row for each call that the session's end leaves without a result.
    fn never_finished(&mut self, at: Millis) -> String {
        let mut calls = Vec::from_iter(self.running.drain());
        calls.sort_by_key(|(_, seq)| *seq);
        let names = calls.iter().filter_map(|(call, _)| self.names.get(call));
        let content = |name| paint(DIM, &format!("{} never finished", text::one_line(name, CALL_NAME_CHARS)));
        names.map(|name| self.lay_out(at, YELLOW, "no result", &content(name))).collect()
    }

    /// Takes an open request that the caller shows in its own way, and gives the lines that come before it.
    pub fn without_row(&mut self, request: &Event) -> String {
        self.drop_held_call(&request.content.body);
        self.track(request);
        self.describe(&request.content);
        self.end_run()
    }

    /// The lines that were held back for the events to come.
    pub fn flush(&mut self) -> String {
        if self.rewrites && self.held.is_empty() { self.run_row() } else { self.end_run() }
    }

    /// The same, where something else is printed next.
    pub fn end_run(&mut self) -> String {
        let mut rows = self.run_row();
        self.run = Run::default();
        let held = std::mem::take(&mut self.held);
        // A request's row says all that its call's row would.
        let asked: HashSet<_> = held.iter().filter_map(|event| Some(event.content.body.request()?.1)).collect();
        for event in &held {
            if !matches!(&event.content.body, Body::ToolCall { call, .. } if asked.contains(call.as_str())) {
                rows += &self.unfolded(event);
            }
        }
        rows
    }

    /// A row for each call that was folded, with why it passed.
    pub fn passed_calls(&self) -> String {
        let content = |what, why| format!("{} {}", paint(PLAIN, what), paint(DIM, &format!("({why})")));
        self.listed.iter().map(|(at, what, why)| self.lay_out(*at, GREEN, "passed", &content(what, why))).collect()
    }

    fn drop_held_call(&mut self, request: &Body) {
        let asked = request.request().map(|(_, call)| call);
        self.held.retain(|held| !matches!(&held.content.body, Body::ToolCall { call, .. } if Some(&**call) == asked));
    }

    /// Adds a call to the run if this answer passed it, and returns whether it did. High risk is never folded.
    fn fold(&mut self, answer: &PermissionAnswer) -> bool {
        let is_its = |held: &Event| matches!(&held.content.body, Body::PermissionRequest(asked) if asked.request == answer.request && !asked.high_risk);
        let passes = !self.full && answer.by == "rule" && answer.answer.allows();
        let Some(place) = self.held.iter().rposition(is_its).filter(|_| passes) else { return false };
        let Event { at, content, .. } = self.held.remove(place);
        self.drop_held_call(&content.body);
        if let Body::PermissionRequest(asked) = &content.body {
            let headline = headline_in(&self.project, &content.body);
            self.names.insert(asked.call.clone(), headline.clone());
            self.passed.insert(asked.call.clone());
            let why = self.project.in_words(answer.rule.as_deref().unwrap_or_default());
            self.listed.drain(..(self.listed.len() + 1).saturating_sub(MAX_LISTED));
            self.listed.push_back((at, headline.clone(), why));
            self.run.add(at, &asked.call, &asked.action, headline);
        }
        true
    }

    fn run_row(&mut self) -> String {
        if !std::mem::take(&mut self.run.changed) {
            return String::new();
        }
        let before = match self.hint.take() {
            Some(hint) => {
                self.lay_out(self.run.started, DIM, "", &paint(DIM, &format!("Passed calls are folded; {hint}.")))
            }
            None if self.run.printed => REWRITE.into(),
            None => String::new(),
        };
        self.run.printed = true;
        let text = cut(&self.run.text(), self.columns.map_or(usize::MAX, |columns| columns.saturating_sub(1)));
        before + &self.lay_out(self.run.started, DIM, "passed", &paint(DIM, &text))
    }

    fn unfolded(&mut self, event: &Event) -> String {
        let Some((style, label, mut content)) = self.describe(&event.content) else { return String::new() };
        if let Some(counts) = event
            .content
            .passed
            .zip(event.content.asked)
            .and_then(|(passed, asked)| live_model::trust::counts(passed, asked))
        {
            content += &paint(DIM, &format!("{}{counts}", if content.is_empty() { "" } else { "; " }));
        }
        if let Some(subagent) = self.subagents.of(&event.content) {
            content = format!("{} {content}", paint(MAGENTA, &format!("[{subagent}]")));
        }
        self.lay_out(event.at, style, label, &content)
    }

    fn lay_out(&self, at: Millis, style: Style, label: &str, content: &str) -> String {
        let content = content.split('\n').flat_map(|line| wrap(line, self.columns)).collect::<Vec<_>>().join("\n");
        let (first, rest) = content.split_once('\n').unwrap_or((&content, ""));
        let (time, label) = (local_time(at, "%H:%M:%S"), format!("{label:LABEL_WIDTH$}"));
        let head = format!("{} {} {first}", paint(DIM, &time), paint(style, &label));
        format!("{}\n{}", head.trim_end(), indent(MARGIN, rest))
    }

    fn describe(&mut self, content: &Content) -> Option<(Style, &'static str, String)> {
        let body = &content.body;
        let prose = |style, text: &str| paint(style, text.replace("\r\n", "\n").trim_end());
        let headline = headline_in(&self.project, body);
        if let Some((request, call)) = body.request() {
            self.asked.insert(request.to_owned(), headline.clone());
            self.names.insert(call.to_owned(), headline.clone());
        }
        Some(match body {
            Body::SessionStart { command, cwd, gated, .. } => {
                let gate = if *gated { "" } else { ", not gated" };
                (DIM, "start", paint(DIM, &format!("{} in {cwd}{gate}", command.join(" "))))
            }
            Body::SessionEnd { .. } => (
                DIM,
                "end",
                Some(ending(content)).filter(|how| !how.is_empty()).map(|how| paint(DIM, &how)).unwrap_or_default(),
            ),
            Body::SubagentStart { name, .. } => (
                MAGENTA,
                "subagent",
                paint(DIM, &if name.is_empty() { "started".into() } else { format!("started ({name})") }),
            ),
            Body::SubagentEnd { outcome, reason } => {
                let style = if *outcome == Outcome::Failed { RED } else { DIM };
                let why = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
                (MAGENTA, "subagent", paint(style, &format!("{}{why}", outcome.label())))
            }
            Body::Picture { file, .. } => {
                let path = self.pictures.as_ref().map(|folder| folder.join(file)).filter(|path| path.exists());
                (CYAN, "picture", paint(DIM, &path.map_or(file.clone(), |path| path.display().to_string())))
            }
            Body::Prompt { text } => (CYAN.bold(), "prompt", prose(BOLD, text)),
            Body::Reply { text } => (GREEN.bold(), "reply", prose(PLAIN, text)),
            Body::Thinking { text } => (DIM, "thinking", prose(DIM.italic(), text)),
            Body::Output { text, spans } => (DIM, "output", terminal_line(text, spans)),
            Body::Notice { text } => (YELLOW, "notice", prose(PLAIN, text)),
            Body::ToolCall { call, tool, summary, input } => {
                // A command stays as it is.
                let summary =
                    if input["command"] == *summary { summary.clone() } else { self.project.in_words(summary) };
                self.names.entry(call.clone()).or_insert_with(|| format!("{tool} {summary}"));
                (CYAN, "call", format!("{} {}", paint(BOLD, tool), paint(PLAIN, &summary)))
            }
            Body::ToolResult { call, ok, text, unfinished } => {
                let (style, label, text_style) = match (ok, unfinished) {
                    (true, _) => (DIM, "result", DIM),
                    (false, true) => (YELLOW, "no result", DIM),
                    (false, false) => (RED, "failed", PLAIN),
                };
                let name = self.names.remove(call).map(|name| text::one_line(&name, CALL_NAME_CHARS));
                let name = name.map(|name| paint(DIM.italic(), &name));
                let (between, output) = match text.trim() {
                    "" => (" ", paint(DIM, "(no output)")),
                    _ => ("\n", prose(text_style, &self.excerpt(text))),
                };
                (style, label, Vec::from_iter(name.into_iter().chain([output])).join(between))
            }
            Body::FileDiff { path, diff: change, .. } => {
                let name = paint(BOLD, &self.project.path("", path)) + &paint(DIM, &Counts::of(change).suffix());
                (CYAN, "diff", format!("{name}\n{}", diff(change)))
            }
            Body::PermissionRequest(asked) => {
                let risks = asked.risks.iter().map(|risk| format!("\n{}", paint(RED, &format!("High risk: {risk}"))));
                (YELLOW, "request", with_id(&asked.request, &paint(PLAIN, &headline)) + &risks.collect::<String>())
            }
            Body::Question { request, .. } => (YELLOW, "question", with_id(request, &request_in(&self.project, body))),
            Body::Plan { request, .. } => (YELLOW, "plan", with_id(request, &request_in(&self.project, body))),
            Body::PermissionAnswer(answer) => self.answer(answer),
            Body::RequestExtended { request, expires_at, by } => {
                let until = format!("until {} by {by}", local_time(*expires_at, "%a %H:%M"));
                (DIM, "extended", with_id(request, &paint(DIM, &until)))
            }
            Body::Message { from, text, .. } => {
                (MAGENTA.bold(), "message", format!("{} {}", paint(BOLD, &format!("{from}:")), prose(PLAIN, text)))
            }
            Body::MessageDelivered { shown: false, .. } => (DIM, "message", paint(DIM, "delivered")),
            Body::MessageDelivered { .. } => (DIM, "message", paint(DIM, "shown in the terminal, not typed")),
            Body::MessageWithdrawn { .. } => (DIM, "message", paint(DIM, "withdrawn")),
            Body::MessageFailed { reason, .. } => (RED, "message", prose(RED, &format!("not delivered: {reason}"))),
            Body::Model { model } => (DIM, "model", paint(DIM, model)),
            Body::Usage { .. } | Body::TurnEnd | Body::SessionUpdate => return None,
        })
    }

    fn answer(&mut self, answer: &PermissionAnswer) -> (Style, &'static str, String) {
        let (style, label) = match answer.answer {
            Answer::Allow if !answer.answers.is_empty() => (GREEN, "answered"),
            Answer::Allow | Answer::Always => (GREEN, "allowed"),
            Answer::Withdrawn => (DIM, "withdrawn"),
            refusal => (RED, refusal.past_tense()),
        };
        // Name the request only if several were open.
        let about = self.asked.remove(&answer.request).filter(|_| !self.asked.is_empty());
        let mut lines =
            vec![format!("by {}{}", answer.by, about.map(|asked| format!(": {asked}")).unwrap_or_default())];
        lines.extend(answer.answers.iter().chain(&answer.reason).cloned());
        let made = if answer.answer == Answer::Always { "always: " } else { "" };
        lines.extend(answer.rule.iter().map(|rule| format!("{made}{}", self.project.in_words(rule))));
        (style, label, with_id(&answer.request, &paint(PLAIN, &lines.join("\n"))))
    }

    fn excerpt(&self, output: &str) -> String {
        let count = output.lines().count();
        if self.full || count <= RESULT_LINES + 1 {
            return output.to_owned();
        }
        let head: Vec<_> = output.lines().take(RESULT_LINES).collect();
        format!("{}\n… {} more lines", head.join("\n"), count - RESULT_LINES)
    }
}

/// Whether an event has a row, and so ends a run of passed calls.
pub fn is_shown(body: &Body) -> bool {
    !matches!(body, Body::Usage { .. } | Body::TurnEnd | Body::SessionUpdate)
}

fn with_id(request: &str, content: &str) -> String {
    format!("{} {content}", paint(YELLOW, text::short_id(request)))
}

/// A recorded line in its own colours. Only digits and separators of a span reach the terminal.
fn terminal_line(line: &str, spans: &[Span]) -> String {
    let (mut characters, mut position, mut shown) = (line.chars(), 0, String::new());
    let mut take = |count: usize| text::visible(&characters.by_ref().take(count).collect::<String>());
    for span in spans {
        if position <= span.start && span.start < span.end && span.sgr.bytes().all(|c| b"0123456789;:".contains(&c)) {
            shown +=
                &format!("{}\x1b[{}m{}\x1b[0m", take(span.start - position), span.sgr, take(span.end - span.start));
            position = span.end;
        }
    }
    shown + &take(usize::MAX)
}
