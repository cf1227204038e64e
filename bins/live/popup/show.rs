//! The program inside the popup. It shows a session's open requests, and acts on what the keys decide.

use anyhow::Result;
use live_model::clock::Millis;
use live_model::event::{Answer, Body, Event};
use live_model::need::EXTENSION;
use live_model::person::Person;
use live_model::text;
use live_os::env;
use live_os::home::Home;
use live_session::gate::guard;
use live_store::{Message, Refusal, Session, Store};
use live_terminal::keys::{Key, Press};

use super::card::Card;
use super::console::{self, Console};
use super::dialog::{self, Effect, Stage};
use super::pane::Pane;
use super::report::Report;
use super::view::{self, Status};
use super::{own_prompt, reminder};
use crate::render;

/// The longest that a popup with nothing to show waits for a pause in the typing.
const MAX_LINGER: Millis = 3000;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long)]
    after: i64,
    /// How many rows taller the popup could be.
    #[arg(long)]
    room: u16,
    /// The agent's pane, in the user's tmux.
    #[arg(long)]
    pane: Option<String>,
}

pub fn run(home: &Home, session: &str, args: Args) -> Result<()> {
    let mut report = Report::default();
    let result = Popup::open(home, session, args, &mut report).and_then(|mut popup| popup.run());
    report.error = result.as_ref().err().map(|error| format!("{error:#}"));
    report.save(home, session);
    result
}

struct Popup<'a> {
    args: Args,
    store: Store,
    session: Session,
    console: Console,
    open: Vec<Event>,
    /// The requests that the person has moved away from.
    parked: Vec<Card>,
    report: &'a mut Report,
}

/// Why a request leaves the screen.
enum Exit {
    /// The person has settled it.
    Answered,
    /// It was settled elsewhere, or the popup closes.
    Gone,
    /// This many places further in the list.
    Moved(isize),
    /// The watcher opens a taller popup.
    Cramped,
}

impl<'a> Popup<'a> {
    fn open(home: &Home, session: &str, args: Args, report: &'a mut Report) -> Result<Self> {
        let store = Store::open(home)?;
        guard::require_outside_gated_session(&store, "live popup")?;
        let console = Console::open(home, session, args.pane.clone().map(Pane))?;
        let (open, session) = (store.open_requests_of(session)?, store.session(session)?);
        Ok(Self { args, store, session, console, open, parked: Vec::new(), report })
    }

    fn run(&mut self) -> Result<()> {
        let mut next = self.oldest_new();
        if next.is_none() && !self.open.is_empty() && self.args.pane.is_none() {
            self.report.recalled = reminder::show(&mut self.console, &self.store, &self.session.id, &self.open)?;
        }
        while let Some(request) = next.filter(|_| !self.console.is_ending() && self.report.dismissed.is_none()) {
            let (now, parked) =
                (self.console.now(), self.parked.extract_if(.., |card| card.request.seq == request.seq).next());
            let mut card = parked.unwrap_or_else(|| Card::new(request, now));
            card.dialog.resume(now);
            next = match self.show(&mut card)? {
                Exit::Moved(steps) => {
                    let place = self.open.iter().position(|open| open.seq == card.request.seq).unwrap_or(0) as isize;
                    self.parked.push(card);
                    (place + steps)
                        .checked_rem_euclid(self.open.len() as isize)
                        .map(|at| self.open[at as usize].clone())
                }
                Exit::Cramped => None,
                exit => {
                    if matches!(exit, Exit::Gone) {
                        self.give_back(card);
                    }
                    self.oldest_new().filter(|_| !self.is_cramped())
                }
            };
        }
        std::mem::take(&mut self.parked).into_iter().for_each(|card| self.give_back(card));
        self.linger()
    }

    fn oldest_new(&self) -> Option<Event> {
        self.open.iter().find(|request| request.seq > self.args.after).cloned()
    }

    /// Whether a taller popup would show more. It would forget what was done on other requests.
    fn is_cramped(&self) -> bool {
        let (columns, rows) = console::size();
        let may_grow = self.args.room > 0 && !self.parked.iter().any(|card| card.is_among(&self.open));
        may_grow && view::height(&self.session, &self.open, columns).needed > rows
    }

    fn show(&mut self, card: &mut Card) -> Result<Exit> {
        let (mut touched, mut waiting) = (false, self.open.len());
        while self.stays(card)? && !self.console.is_ending() && self.report.dismissed.is_none() {
            if std::mem::replace(&mut waiting, self.open.len()) < waiting && !touched && self.is_cramped() {
                return Ok(Exit::Cramped);
            }
            card.dialog.over_own_prompt = self.is_over_own_prompt();
            let now = self.console.now();
            let current = self.open.iter().find(|open| open.seq == card.request.seq);
            let settled = current.is_none().then(|| card.request.clone());
            let Some(request) = current.or(settled.as_ref()) else { break };
            let status = Status {
                session: &self.session,
                request,
                open: &self.open,
                together: &[],
                ready: card.dialog.is_ready(now),
                holding: !self.report.held.is_empty(),
                recallable: live_terminal::popup::can_recall(self.store.home(), &self.session.id),
            };
            console::draw(&card.draw(status, console::size()));
            self.console.wait(card.dialog.next_change(now))?;
            self.refresh()?;
            self.stays(card)?;
            let (now, mut effects) = (self.console.now(), Vec::new());
            for press in self.console.keyboard.read(now) {
                touched |= press.key != Key::Report;
                let over = effects.iter().any(Effect::is_final);
                effects.extend(if over { vec![Effect::Draft(press)] } else { card.dialog.press(press, now) });
            }
            if self.console.keyboard.flush_at().is_none() && !self.console.is_ending() {
                effects.extend(card.dialog.tick(now));
            }
            if let Some(exit) = self.apply(effects, card)? {
                return Ok(exit);
            }
        }
        Ok(Exit::Gone)
    }

    /// Whether a request stays on screen. One that times out stays while its reason is being written.
    fn stays(&self, card: &mut Card) -> Result<bool> {
        if card.is_among(&self.open) {
            return Ok(true);
        }
        let Some((id, _)) = card.request.content.body.request() else { return Ok(false) };
        card.dialog.timed_out = self.store.answer_to(id)?.is_some_and(|given| given.answer == Answer::Timeout);
        Ok(card.dialog.timed_out && card.dialog.stage == Stage::Writing)
    }

    /// Gives the draft what was written on a request that leaves the popup with no answer from here.
    fn give_back(&mut self, Card { mut dialog, .. }: Card) {
        // A pending key was meant for this request, so drop it if someone else answered first.
        let undecided =
            if self.console.is_ending() { dialog.leave([]) } else { Vec::from_iter(dialog.give_up_comment()) };
        let draft = undecided
            .into_iter()
            .filter_map(|effect| if let Effect::Draft(press) = effect { Some(press) } else { None });
        match &draft.collect::<Vec<_>>()[..] {
            // The agent's own prompt may still be on screen, and would swallow the comment.
            [press @ Press { key: Key::Paste, .. }] if dialog.over_own_prompt => press.edit(&mut self.report.held),
            presses => self.pass_on(presses.to_vec()),
        }
    }

    fn apply(&mut self, effects: Vec<Effect>, card: &mut Card) -> Result<Option<Exit>> {
        let (mut draft, mut steps, mut deed) = (Vec::new(), None, None);
        for effect in effects {
            match effect {
                Effect::Draft(press) => draft.push(press),
                Effect::Scroll(key) => card.view.window(&card.dialog).scroll(key),
                Effect::ReadOn => card.view.window(&card.dialog).read_on(),
                Effect::Move { forward } => *steps.get_or_insert(0) += if forward { 1 } else { -1 },
                Effect::Dismiss | Effect::Suspend => {
                    self.report.dismissed = self.open.iter().map(|open| open.seq).max();
                    self.report.remind = matches!(effect, Effect::Dismiss);
                }
                Effect::Answer(_) | Effect::Message(_) | Effect::Extend => deed = Some(effect),
            }
        }
        self.pass_on(draft);
        let Some(deed) = deed else { return Ok(steps.map(Exit::Moved)) };
        let failure = self.carry_out(&deed, card).err();
        let is_late = |error: &anyhow::Error| matches!(error.downcast_ref(), Some(Refusal::TooLate(_)));
        let shown = failure.as_ref().filter(|error| !is_late(error) || !matches!(deed, Effect::Answer(_)));
        card.view.problem = shown.map(|error| format!("{error:#}"));
        self.refresh()?;
        Ok((failure.is_none() && deed.is_final()).then_some(Exit::Answered))
    }

    fn carry_out(&self, deed: &Effect, card: &Card) -> Result<()> {
        let owner = Person::owner(env::owner_name());
        match deed {
            Effect::Answer(decision) => {
                // One that was settled meanwhile does not keep the others from their answer.
                let answer = |request| self.store.answer(request, decision.clone(), &owner).map(drop);
                let outcomes: Vec<_> = card.answered().iter().map(answer).collect();
                outcomes.into_iter().collect::<Result<()>>().map_err(|error| error.context("Not answered"))
            }
            Effect::Message(words) => {
                let call = render::headline(&self.session, &card.request.content.body);
                let text = format!("About the call that timed out ({call}): {words}");
                let sent = self.store.send(&self.session.id, Message { id: text::new_id(), from: owner, text });
                sent.map_err(|error| error.context("Not sent"))
            }
            _ => self
                .store
                .extend(&card.request, EXTENSION, &owner)
                .map(drop)
                .map_err(|error| error.context("Not extended")),
        }
    }

    fn is_over_own_prompt(&self) -> bool {
        own_prompt::is_among(&self.session, &self.open)
    }

    /// Gives keys to the draft, or holds them while the agent's own prompt would take them as an answer.
    fn pass_on(&mut self, mut presses: Vec<Press>) {
        if self.is_over_own_prompt() || !self.report.held.is_empty() {
            presses.iter().for_each(|press| press.edit(&mut self.report.held));
            presses.retain(|press| matches!(press.key, Key::Report | Key::Ctrl('c' | 'z')));
        }
        // It fails only when the agent's terminal has gone.
        self.console.keyboard.closed |= self.console.keyboard.pass_on(&presses).is_err();
    }

    /// A request can hold megabytes, so they are read again only when one comes or goes.
    fn refresh(&mut self) -> Result<()> {
        self.session = self.store.session(&self.session.id)?;
        let ids = self.store.open_request_ids(&self.session.id)?;
        let known = |request: &Event| request.content.body.request().is_some_and(|(id, _)| ids.iter().any(|x| x == id));
        if ids.len() != self.open.len() || !self.open.iter().all(known) {
            self.open = self.store.open_requests_of(&self.session.id)?;
        }
        for request in &mut self.open {
            if let Body::PermissionRequest(asked) = &mut request.content.body {
                asked.expires_at = self.store.extended_until(&asked.request)?.unwrap_or(asked.expires_at);
            }
        }
        Ok(())
    }

    /// Passes keys on until the typing pauses: tmux drops one that is on its way to a closing popup.
    fn linger(&mut self) -> Result<()> {
        let limit = self.console.now() + MAX_LINGER;
        while self.console.keyboard.is_lossy() {
            let mut presses = self.console.keyboard.read(self.console.now());
            presses.retain(|press| !matches!(press.key, Key::Mouse | Key::WheelUp | Key::WheelDown));
            self.pass_on(presses);
            let quiet = limit.min(self.console.keyboard.last_input + dialog::PAUSE);
            if self.console.now() >= quiet || self.console.is_ending() || self.report.dismissed.is_some() {
                break;
            }
            console::draw("\x1b[H\x1b[2J Closing when you pause. Your keys go to the agent.");
            self.console.wait(Some(quiet))?;
            self.refresh()?;
        }
        Ok(())
    }
}
