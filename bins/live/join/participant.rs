//! One person in a session: what they are shown, and what the lines that they type do.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use live_model::event::Body;
use live_model::need::Need;
use live_model::slash::Invocation;
use live_model::text;
use live_store::{Order, Role, Session, State};

use super::answering::Answering;
use super::badge::{Activity, Badge};
use super::cards;
use super::command::{self, Command};
use super::input::Input;
use super::open_requests::OpenRequests;
use super::pager::Pager;
use super::prompt::Prompt;
use super::source::{self, Source, Update};
use crate::output;
use crate::render::{DIM, GREEN, LateEvents, RED, Timeline, paint};

pub struct Participant<'a> {
    source: &'a Arc<dyn Source>,
    role: Role,
    session: Session,
    timeline: Timeline,
    requests: OpenRequests,
    pager: Pager,
    /// Messages that the session does not have yet, each with the id that makes a retry harmless.
    outbox: VecDeque<(String, String)>,
    shown_seq: i64,
    over: bool,
    offline: bool,
    others: Vec<String>,
}

impl<'a> Participant<'a> {
    pub fn new(source: &'a Arc<dyn Source>, interactive: bool, session: &Session) -> Self {
        let role = if interactive { source.role() } else { Role::Viewer };
        let timeline = Timeline::new(session, false).fitting(output::columns());
        Self {
            source,
            role,
            session: Session { needs: None, tasks: Vec::new(), ..session.clone() },
            timeline: if role == Role::Viewer { timeline } else { timeline.hinting("/passed lists them") },
            requests: OpenRequests::default(),
            pager: Pager::default(),
            outbox: VecDeque::new(),
            shown_seq: 0,
            over: false,
            offline: false,
            others: Vec::new(),
        }
    }

    pub fn run(mut self, first: Update, sender: SyncSender<Input>, inputs: &Receiver<Input>) -> Result<()> {
        let can_answer = self.role != Role::Viewer;
        output::styled(&(cards::welcome(&first, can_answer.then(|| self.source.name())) + &self.update(first)))?;
        let mut prompt = (can_answer && !self.over)
            .then(|| Prompt::start(Arc::clone(self.source), self.badge(), sender))
            .transpose()?;
        while !self.over {
            let input = match inputs.recv_timeout(self.requests.until_reminder().unwrap_or(Duration::MAX)) {
                Err(RecvTimeoutError::Timeout) => None,
                received => Some(received?),
            };
            let rendered = match input {
                Some(Input::Update(update)) => self.update(*update),
                Some(Input::Failed(error)) => return Err(error),
                Some(Input::Leave) => break,
                other => {
                    self.timeline.end_run()
                        + &self.handle(other).unwrap_or_else(|error| cards::note(RED, &format!("{error:#}")))
                }
            };
            match &mut prompt {
                Some(prompt) => prompt.show(&rendered, self.badge())?,
                None => output::styled(&rendered)?,
            }
        }
        let unsent: Vec<_> = self.outbox.iter().map(|(_, text)| text.as_str()).collect();
        ensure!(unsent.is_empty(), "not sent: {}", unsent.join(" / "));
        Ok(())
    }

    fn badge(&self) -> Badge {
        let activity = match (&self.requests.open[..], self.session.needs) {
            _ if self.offline => Activity::Offline,
            ([], Some(Need::TimedOut)) => Activity::TimedOut,
            ([], Some(need)) if need.can_retry() => Activity::Failed,
            ([], Some(Need::Dialog)) => Activity::InDialog,
            ([], _) if self.session.state == State::Idle => Activity::Idle,
            (open, _) if open.iter().all(|shown| shown.masked) => Activity::Working,
            (open, _) if open.iter().all(|shown| !shown.questions().is_empty()) => Activity::Asked,
            _ => Activity::Blocked,
        };
        Badge { trust: cards::level_in_force(&self.session), activity }
    }

    fn update(&mut self, mut update: Update) -> String {
        let mut rows =
            if std::mem::take(&mut self.offline) { cards::note(GREEN, "back online") } else { String::new() };
        self.shown_seq = update.last_seq(self.shown_seq);
        let is_current = self.shown_seq >= update.session.last_seq;
        let Session { needs: before, tasks, .. } = std::mem::replace(&mut self.session, update.session);
        self.over = self.session.state == State::Ended && is_current;
        update.requests.retain(|open| open.request.seq <= self.shown_seq);
        // Calls that pass meanwhile are no reason to list the open ones again.
        let settles = update
            .events
            .iter()
            .any(|event| matches!(&event.content.body, Body::PermissionAnswer(answer) if answer.by != "rule"));
        let mut late = LateEvents::default();
        update.events.iter().for_each(|event| late.note(event));
        for event in update.events.into_iter().flat_map(|event| late.place(event)) {
            // An open request gets a card, below all the rows.
            let is_open = update.requests.iter().any(|open| open.request.seq == event.seq);
            rows += &if is_open { self.timeline.without_row(&event) } else { self.timeline.row(&event) };
        }
        let mut below = String::new();
        if tasks != self.session.tasks {
            below += &cards::tasks(&self.session);
        }
        update.watching.retain(|name| name != self.source.name());
        if update.watching != self.others {
            self.others = update.watching;
            below += &cards::others(&self.others);
        }
        below.extend(self.session.needs.filter(|need| Some(*need) != before).map(|need| cards::need(need, self.role)));
        let new = self.requests.update(&update.requests, Instant::now());
        let (older, newer) = self.requests.open.split_at(self.requests.open.len() - new);
        if settles || new > 0 {
            below.extend(older.iter().map(|shown| cards::listed(shown, &self.session)));
        }
        let several = self.requests.open.len() > 1;
        below.extend(newer.iter().map(|shown| cards::request(shown, &self.session, self.role, several)));
        below += &self.send_outbox();
        rows + &if below.is_empty() { self.timeline.flush() } else { self.timeline.end_run() + &below }
    }

    /// With no input, a reminder is due.
    fn handle(&mut self, input: Option<Input>) -> Result<String> {
        match input {
            Some(Input::Line(line, begun)) => self.carry_out(command::parse(&line)?, begun),
            Some(Input::LevelKey(scope, pressed)) => self.answering(pressed).take_level(scope),
            Some(Input::Offline(cause)) if !std::mem::replace(&mut self.offline, true) => {
                Ok(cards::note(RED, &format!("offline, reconnecting: {cause}")))
            }
            Some(_) => Ok(String::new()),
            None => {
                let role = self.role;
                Ok(self.requests.take_reminders().map(|(shown, due)| cards::near_time_out(shown, due, role)).collect())
            }
        }
    }

    fn answering(&mut self, begun: Instant) -> Answering<'_> {
        Answering { source: &**self.source, requests: &mut self.requests, begun }
    }

    fn carry_out(&mut self, command: Command, begun: Instant) -> Result<String> {
        if command != Command::Nothing {
            self.pager = Pager::default();
        }
        let done = |()| String::new();
        match command {
            Command::Nothing => Ok(self.pager.next_page()),
            Command::Message(text) => self.send(text, begun),
            Command::Allow(which) => self.answering(begun).allow(which),
            Command::Deny(which, reason) => self.answering(begun).deny(which, reason),
            Command::Always { number, offer, scope } => self.answering(begun).always(number, offer, scope),
            Command::Answer(number, text) => self.answering(begun).answer(number, text),
            Command::Back(number) => self.answering(begun).back(number),
            Command::Show(number) => {
                let several = self.requests.open.len() > 1;
                let shown = self.requests.target(number, Instant::now())?;
                Ok(self.pager.start(&cards::request(shown, &self.session, self.role, several)))
            }
            Command::List if self.requests.open.is_empty() => Ok(cards::note(DIM, "nothing is waiting")),
            Command::List => Ok(self.requests.open.iter().map(|shown| cards::listed(shown, &self.session)).collect()),
            Command::Extend => {
                let call = self.requests.open.iter().find(|shown| shown.deadline().is_some());
                self.source.extend(call.context("no tool call is waiting")?.id()).map(done)
            }
            Command::Retry => self.source.retry().map(done),
            Command::Trust(None) => Ok(cards::level(&self.session)),
            Command::Trust(Some((level, scope))) => self.source.set_trust(level, scope).map(done),
            Command::Passed => match self.timeline.passed_calls() {
                rows if rows.is_empty() => Ok(cards::note(DIM, "no call has passed unasked")),
                rows => Ok(self.pager.start(&rows)),
            },
            Command::Info => Ok(cards::info(&self.session)),
            Command::Interrupt => self.source.order(&Order::Interrupt).map(done),
            Command::Plan(on) => {
                let on = on.unwrap_or(!self.session.is_planning());
                self.source.order(&Order::Plan { on })?;
                Ok(cards::note(DIM, if on { "plan mode is on" } else { "plan mode is off" }))
            }
            Command::Model(name) => self.source.order(&Order::Model { name: name.into() }).map(done),
            Command::Commands => Ok(self.pager.start(&cards::commands(&self.source.commands()?))),
            Command::Agent(line) => {
                let (command, is_owner) = (Invocation::parse(line)?, self.role == Role::Owner);
                let is_known = is_owner && command.is_among(&self.source.commands()?);
                ensure!(is_known, "there is no command /{}; see /help", command.name);
                self.source.order(&Order::Command { text: line.into() }).map(done)
            }
            Command::Help => Ok(paint(DIM, command::HELP)),
            Command::Quit => {
                self.over = true;
                Ok(String::new())
            }
        }
    }

    fn send(&mut self, message: &str, begun: Instant) -> Result<String> {
        self.requests.check_message(message, begun)?;
        self.outbox.push_back((text::new_id(), message.into()));
        let refused = if self.offline { String::new() } else { self.send_outbox() };
        let kept = (!self.outbox.is_empty()).then(|| cards::note(DIM, "kept, and sent once the session is back"));
        Ok(refused + &kept.unwrap_or_default())
    }

    /// Sends messages in order until one cannot get through, and reports those that are refused.
    fn send_outbox(&mut self) -> String {
        let mut refused = String::new();
        while let Some((id, text)) = self.outbox.front() {
            match self.source.send(id, text) {
                Ok(()) => {}
                Err(error) if source::is_permanent(&error) => {
                    refused += &cards::note(RED, &format!("not sent: {error:#}"))
                }
                Err(_) => break,
            }
            self.outbox.pop_front();
        }
        refused
    }
}
