//! One person's seat at a session: what they are shown, and what their lines do.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use live_model::event::{Answer, Body};
use live_model::text;
use live_store::{Decision, State};

use super::desk::Desk;
use super::prompt::{Chip, Prompt};
use super::source::{self, Source, Update};
use super::{Input, cards};
use crate::render::{DIM, GREEN, LateEvents, RED, Timeline, paint};
use crate::{output, typed};

pub struct Seat<'a> {
    source: &'a dyn Source,
    has_a_say: bool,
    timeline: Timeline,
    desk: Desk,
    /// Messages that the session does not have yet, each with the id that makes a retry harmless.
    outbox: VecDeque<(String, String)>,
    state: State,
    shown_seq: i64,
    over: bool,
    offline: bool,
    others: Vec<String>,
}

impl<'a> Seat<'a> {
    pub fn new(source: &'a dyn Source, wants_a_say: bool) -> Self {
        Self {
            source,
            has_a_say: wants_a_say && source.has_a_say(),
            timeline: Timeline::new(false).fitting(output::columns()),
            desk: Desk::default(),
            outbox: VecDeque::new(),
            state: State::Idle,
            shown_seq: 0,
            over: false,
            offline: false,
            others: Vec::new(),
        }
    }

    pub fn run(mut self, first: Update, tell: SyncSender<Input>, inputs: &Receiver<Input>) -> Result<()> {
        output::styled(&(cards::welcome(&first, self.has_a_say.then(|| self.source.name())) + &self.update(first)))?;
        let mut prompt = (self.has_a_say && !self.over).then(|| Prompt::start(self.chip(), tell)).transpose()?;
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
                    self.obey(line.trim(), begun).unwrap_or_else(|error| cards::note(RED, &format!("{error:#}")))
                }
                Input::Leave => break,
            };
            match &mut prompt {
                Some(prompt) => prompt.show(&rendered, self.chip())?,
                None => output::styled(&rendered)?,
            }
        }
        let unsent: Vec<_> = self.outbox.iter().map(|(_, text)| text.as_str()).collect();
        ensure!(unsent.is_empty(), "not sent: {}", unsent.join(" / "));
        Ok(())
    }

    fn chip(&self) -> Chip {
        match &self.desk.open[..] {
            _ if self.offline => Chip::Offline,
            [] if self.state == State::Idle => Chip::Idle,
            open if open.iter().all(|shown| shown.masked) => Chip::Working,
            open if open.iter().all(|shown| !shown.questions().is_empty()) => Chip::Asked,
            _ => Chip::Blocked,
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
            let row = self.timeline.row(&event);
            // An open request gets a card, below all the rows.
            if update.requests.iter().all(|open| open.request.seq != event.seq) {
                rendered += &row;
            }
        }
        update.watching.retain(|name| name != self.source.name());
        if update.watching != self.others {
            self.others = update.watching;
            rendered += &cards::others(&self.others);
        }
        let new = self.desk.update(&update.requests, Instant::now());
        let (older, newer) = self.desk.open.split_at(self.desk.open.len() - new);
        if settles || new > 0 {
            rendered.extend(older.iter().map(cards::reminder));
        }
        let several = self.desk.open.len() > 1;
        rendered.extend(newer.iter().map(|shown| cards::request(shown, &update.session, self.has_a_say, several)));
        rendered + &self.send_outbox()
    }

    fn obey(&mut self, line: &str, begun: Instant) -> Result<String> {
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
                self.desk.check_message(line, begun)?;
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
                Err(error) if source::is_final(&error) => refused += &cards::note(RED, &format!("not sent: {error:#}")),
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
        let shown = self.desk.target(number, begun).context("not answered")?;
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
        // An answer is never sent again by itself: by then the person may no longer mean it.
        self.source.answer(shown.id(), decision).context("not answered")?;
        let number = shown.number;
        self.desk.answered(number);
        Ok(String::new())
    }
}
