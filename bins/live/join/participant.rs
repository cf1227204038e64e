//! One person in a session: what they are shown, and what the lines that they type do.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use live_model::event::{Answer, Body};
use live_model::text;
use live_store::{Decision, State};

use super::cards;
use super::input::Input;
use super::open_requests::OpenRequests;
use super::prompt::{Badge, Prompt};
use super::source::{self, Source, Update};
use crate::render::{DIM, GREEN, LateEvents, RED, Timeline, paint};
use crate::{output, typed};

pub struct Participant<'a> {
    source: &'a dyn Source,
    can_answer: bool,
    timeline: Timeline,
    requests: OpenRequests,
    /// Messages that the session does not have yet, each with the id that makes a retry harmless.
    outbox: VecDeque<(String, String)>,
    state: State,
    shown_seq: i64,
    over: bool,
    offline: bool,
    others: Vec<String>,
}

impl<'a> Participant<'a> {
    pub fn new(source: &'a dyn Source, interactive: bool, session: &live_store::Session) -> Self {
        Self {
            source,
            can_answer: interactive && source.can_answer(),
            timeline: Timeline::new(session, false).hinting("`/passed` lists them").fitting(output::columns()),
            requests: OpenRequests::default(),
            outbox: VecDeque::new(),
            state: State::Idle,
            shown_seq: 0,
            over: false,
            offline: false,
            others: Vec::new(),
        }
    }

    pub fn run(mut self, first: Update, sender: SyncSender<Input>, inputs: &Receiver<Input>) -> Result<()> {
        output::styled(&(cards::welcome(&first, self.can_answer.then(|| self.source.name())) + &self.update(first)))?;
        let mut prompt = (self.can_answer && !self.over).then(|| Prompt::start(self.badge(), sender)).transpose()?;
        while !self.over {
            let rendered = match inputs.recv()? {
                Input::Update(update) => self.update(*update),
                Input::Offline(_) if self.offline => String::new(),
                Input::Offline(cause) => {
                    self.offline = true;
                    cards::note(RED, &format!("offline, reconnecting: {cause}"))
                }
                Input::Failed(error) => return Err(error),
                Input::Line(line, begun) => {
                    self.handle_line(line.trim(), begun).unwrap_or_else(|error| cards::note(RED, &format!("{error:#}")))
                }
                Input::Leave => break,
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
        match &self.requests.open[..] {
            _ if self.offline => Badge::Offline,
            [] if self.state == State::Idle => Badge::Idle,
            open if open.iter().all(|shown| shown.masked) => Badge::Working,
            open if open.iter().all(|shown| !shown.questions().is_empty()) => Badge::Asked,
            _ => Badge::Blocked,
        }
    }

    fn update(&mut self, mut update: Update) -> String {
        let mut rendered =
            if std::mem::take(&mut self.offline) { cards::note(GREEN, "back online") } else { String::new() };
        self.shown_seq = update.last_seq(self.shown_seq);
        self.state = update.session.state;
        self.over = self.state == State::Ended && self.shown_seq >= update.session.last_seq;
        update.requests.retain(|open| open.request.seq <= self.shown_seq);
        let settles = update.events.iter().any(|event| matches!(event.content.body, Body::PermissionAnswer(_)));
        let mut late = LateEvents::default();
        update.events.iter().for_each(|event| late.note(event));
        for event in update.events.into_iter().flat_map(|event| late.place(event)) {
            // An open request gets a card, below all the rows.
            let is_open = update.requests.iter().any(|open| open.request.seq == event.seq);
            rendered += &if is_open { self.timeline.without_row(&event) } else { self.timeline.row(&event) };
        }
        rendered += &(self.timeline.flush() + &self.timeline.end_run());
        update.watching.retain(|name| name != self.source.name());
        if update.watching != self.others {
            self.others = update.watching;
            rendered += &cards::others(&self.others);
        }
        let new = self.requests.update(&update.requests, Instant::now());
        let (older, newer) = self.requests.open.split_at(self.requests.open.len() - new);
        if settles || new > 0 {
            rendered.extend(older.iter().map(|shown| cards::reminder(shown, &update.session)));
        }
        let several = self.requests.open.len() > 1;
        rendered.extend(newer.iter().map(|shown| cards::request(shown, &update.session, self.can_answer, several)));
        rendered + &self.send_outbox()
    }

    fn handle_line(&mut self, line: &str, begun: Instant) -> Result<String> {
        let (command, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match command {
            "" => {}
            "/allow" | "/always" | "/deny" | "/answer" => return self.answer(command, rest.trim(), begun),
            "/interrupt" => self.source.interrupt()?,
            "/help" => return Ok(paint(DIM, cards::HELP)),
            "/quit" => self.over = true,
            // A path such as `/etc/hosts` can start a message.
            _ if command.strip_prefix('/').is_some_and(|word| !word.contains('/')) => {
                bail!("there is no command {command}; see /help")
            }
            _ => {
                self.requests.check_message(line, begun)?;
                self.outbox.push_back((text::new_id(), line.strip_prefix("//").map_or(line, |_| &line[1..]).into()));
                let refused = if self.offline { String::new() } else { self.send_outbox() };
                let kept =
                    (!self.outbox.is_empty()).then(|| cards::note(DIM, "kept, and sent once the session is back"));
                return Ok(refused + &kept.unwrap_or_default());
            }
        }
        Ok(String::new())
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

    fn answer(&mut self, command: &str, rest: &str, begun: Instant) -> Result<String> {
        let (first, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        // After `/answer` a bare number is an option's.
        let number =
            first.strip_prefix('#').or((command != "/answer").then_some(first)).and_then(|word| word.parse().ok());
        let rest = if number.is_some() { after.trim() } else { rest };
        let shown = self.requests.target(number, begun).context("not answered")?;
        let decision = match (command, shown.questions().get(shown.answers.len())) {
            ("/deny", _) => Decision { reason: Some(rest.into()), ..Decision::new(Answer::Deny) },
            ("/answer", Some(question)) => {
                let choice = typed::choose(question, rest).context("not answered")?;
                shown.answers.push(choice);
                if shown.answers.len() < shown.questions().len() {
                    return Ok(cards::next_question(shown));
                }
                Decision { answers: std::mem::take(&mut shown.answers), ..Decision::new(Answer::Allow) }
            }
            ("/answer", None) => bail!("#{} is not a question: /allow or /deny it", shown.number),
            (_, Some(_)) => bail!("#{} is a question: /answer or /deny it", shown.number),
            _ if !rest.is_empty() => bail!("not answered: {command} takes only a request's number"),
            _ => Decision::new(if command == "/always" { Answer::Always } else { Answer::Allow }),
        };
        // Answers are never retried, since the person may have changed their mind by then.
        self.source.answer(shown.id(), decision).context("not answered")?;
        let number = shown.number;
        self.requests.answered(number);
        Ok(String::new())
    }
}
