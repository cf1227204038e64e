//! What keys do in the popup. This is a state machine over keys and time, with no I/O.
//!
//! The popup opens over someone who may be typing, so a key is taken for the popup only if it stands
//! alone: a pause before it, and nothing after it for a moment. Every other key belongs to the draft,
//! except an Enter that would send the agent a bare `y` or `yes`.

mod form;
mod line;
#[cfg(test)]
mod tests;

use live_model::clock::Millis;
use live_model::event::{Answer, Body};
use live_model::rule::Scope;
use live_store::Decision;
use live_terminal::keys::{Key, PASTE_END, PASTE_START, Press};

pub use form::Form;
use line::Line;

/// How long the popup is on screen before a key counts, and how long nothing may follow that key.
pub const PAUSE: Millis = 400;
/// The pause after a key of the draft. It is longer, since people hesitate within a word.
const PAUSE_AFTER_TYPING: Millis = 800;

#[derive(Debug)]
pub enum Effect {
    /// The key belongs to the agent.
    Draft(Press),
    Scroll(Key),
    Answer(Decision),
    Dismiss,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    Choosing,
    ConfirmingRisk,
    ConfirmingRule {
        offer: usize,
        scope: Scope,
    },
    /// A reason, a comment on a plan, or an answer in the person's own words.
    Writing(String),
}

#[derive(Clone, Debug)]
enum Choice {
    Answer(Answer),
    Go(Stage),
    Pick(usize),
    FinishQuestion,
    ReadOn,
    StepAside,
}

pub struct Dialog {
    pub request: Body,
    pub stage: Stage,
    pub form: Form,
    /// The agent shows a prompt of its own under the popup.
    pub over_own_prompt: bool,
    /// The last key went to the draft.
    pub typing: bool,
    /// The end of the command has not been on screen yet, so it cannot be allowed.
    pub unread: bool,
    pub line: Line,
    counts_from: Millis,
    /// A key that counts unless another follows by this time.
    pending: Option<(Press, Choice, Millis)>,
    /// The key that asked for a confirmation. If none follows, the key goes to the draft.
    unconfirmed: Option<Press>,
}

impl Dialog {
    pub fn new(request: Body, now: Millis) -> Self {
        let questions = if let Body::Question { questions, .. } = &request { questions.clone() } else { Vec::new() };
        Self {
            request,
            stage: Stage::Choosing,
            form: Form::new(questions),
            over_own_prompt: false,
            typing: false,
            unread: false,
            line: Line::default(),
            counts_from: now + PAUSE,
            pending: None,
            unconfirmed: None,
        }
    }

    /// Whether a key pressed now could count.
    pub fn is_ready(&self, now: Millis) -> bool {
        now >= self.counts_from && self.pending.is_none()
    }

    /// When the result of [`Dialog::tick`] or [`Dialog::is_ready`] can next change.
    pub fn next_change(&self, now: Millis) -> Option<Millis> {
        self.pending.as_ref().map(|(_, _, due)| *due).or((now < self.counts_from).then_some(self.counts_from))
    }

    pub fn press(&mut self, press: Press, now: Millis) -> Vec<Effect> {
        match (press.key, &mut self.stage) {
            (Key::Report, _) => return vec![Effect::Draft(press)],
            (Key::Mouse, _) => {}
            (Key::WheelUp | Key::WheelDown | Key::PageUp | Key::PageDown, _) => return vec![Effect::Scroll(press.key)],
            (Key::Esc, Stage::Choosing) => return self.leave([Effect::Dismiss]),
            (Key::Esc, _) => (self.stage, self.pending, self.unconfirmed) = (Stage::Choosing, None, None),
            (Key::Ctrl('z'), _) => return self.leave([Effect::Draft(press), Effect::Dismiss]),
            (Key::Ctrl('c'), _) => return self.type_into_draft(press, now),
            (Key::Enter, Stage::Writing(text)) => {
                let text = text.trim().to_owned();
                return self.finish_writing(text).into_iter().collect();
            }
            (_, Stage::Writing(text)) => press.edit(text),
            // People press Enter after an answer out of habit, so ignore it.
            (Key::Enter, Stage::ConfirmingRisk | Stage::ConfirmingRule { .. }) => {}
            (Key::Enter, _) if matches!(self.pending, Some((Press { key: Key::Char(_), .. }, ..))) => {}
            _ if self.pending.is_some() || (self.typing && now < self.counts_from) => {
                return self.type_into_draft(press, now);
            }
            _ => return self.press_after_pause(press, now),
        }
        Vec::new()
    }

    fn press_after_pause(&mut self, press: Press, now: Millis) -> Vec<Effect> {
        self.typing = false;
        if self.adjust(press.key) {
            return Vec::new();
        }
        if matches!(press.key, Key::Up | Key::Down | Key::Home | Key::End) {
            return vec![Effect::Scroll(press.key)];
        }
        let Some(choice) = self.choice(press.key).filter(|_| now >= self.counts_from) else {
            return self.type_into_draft(press, now);
        };
        self.pending = Some((press, choice, now + PAUSE));
        Vec::new()
    }

    /// Acts on a pending key whose pause is over. First pass every key that has arrived to [`Dialog::press`].
    pub fn tick(&mut self, now: Millis) -> Option<Effect> {
        let (press, choice, _) = self.pending.take_if(|(_, _, due)| now >= *due)?;
        match choice {
            Choice::Answer(answer) => {
                self.unconfirmed = None;
                let mut decision = Decision::new(answer);
                if let Stage::ConfirmingRule { offer, scope } = self.stage {
                    (decision.offer, decision.scope) = (offer, scope);
                }
                return Some(Effect::Answer(decision));
            }
            Choice::Go(stage) => {
                let confirms = matches!(stage, Stage::ConfirmingRisk | Stage::ConfirmingRule { .. });
                (self.stage, self.unconfirmed) = (stage, confirms.then_some(press));
            }
            Choice::Pick(option) => return self.form.pick(option).map(Effect::Answer),
            Choice::FinishQuestion => return self.form.finish(None).map(Effect::Answer),
            Choice::ReadOn => return Some(Effect::Scroll(Key::PageDown)),
            Choice::StepAside => return Some(Effect::Dismiss),
        }
        None
    }

    /// Moves an unfinished comment, which can no longer be sent, to the draft.
    pub fn give_up_comment(&mut self) -> Option<Effect> {
        let Stage::Writing(text) = std::mem::replace(&mut self.stage, Stage::Choosing) else { return None };
        (!text.is_empty())
            .then(|| Effect::Draft(Press { key: Key::Paste, raw: [PASTE_START, &text, PASTE_END].concat() }))
    }

    /// Gives back the keys that were still undecided, followed by `then`.
    pub fn leave(&mut self, then: impl IntoIterator<Item = Effect>) -> Vec<Effect> {
        self.take_undecided().map(Effect::Draft).chain(self.give_up_comment()).chain(then).collect()
    }

    fn take_undecided(&mut self) -> impl Iterator<Item = Press> + use<> {
        [self.unconfirmed.take(), self.pending.take().map(|(press, ..)| press)].into_iter().flatten()
    }

    fn type_into_draft(&mut self, press: Press, now: Millis) -> Vec<Effect> {
        let after_pause = now >= self.counts_from;
        (self.stage, self.typing, self.counts_from) = (Stage::Choosing, true, now + PAUSE_AFTER_TYPING);
        self.form.cursor = None;
        let presses: Vec<_> = self.take_undecided().chain([press]).collect();
        presses.into_iter().flat_map(|press| self.line.pass(press, after_pause)).map(Effect::Draft).collect()
    }

    /// Handles the keys that only change what is selected, and returns whether this was one.
    fn adjust(&mut self, key: Key) -> bool {
        match (&mut self.stage, &self.request) {
            (Stage::ConfirmingRule { offer, scope }, Body::PermissionRequest(asked)) if key == Key::Tab => {
                *offer = (*offer + 1) % asked.offers.len();
                if *offer == 0 {
                    *scope = if *scope == Scope::Session { Scope::Project } else { Scope::Session };
                }
                true
            }
            _ => self.form.adjust(key),
        }
    }

    fn choice(&self, key: Key) -> Option<Choice> {
        let write = Choice::Go(Stage::Writing(String::new()));
        Some(match (&self.stage, &self.request, key) {
            (_, _, Key::Char('y' | 'a')) if self.unread => Choice::ReadOn,
            (Stage::ConfirmingRisk, _, Key::Char('y')) => Choice::Answer(Answer::Allow),
            (Stage::ConfirmingRule { .. }, _, Key::Char('y')) => Choice::Answer(Answer::Always),
            (Stage::ConfirmingRisk | Stage::ConfirmingRule { .. }, _, Key::Char('n')) => Choice::Go(Stage::Choosing),
            (Stage::ConfirmingRisk | Stage::ConfirmingRule { .. }, ..) => return None,
            (_, Body::PermissionRequest(asked), Key::Char('y')) if asked.high_risk => Choice::Go(Stage::ConfirmingRisk),
            (_, Body::PermissionRequest(asked), Key::Char('a')) if !asked.offers.is_empty() => {
                Choice::Go(Stage::ConfirmingRule { offer: 0, scope: Scope::Session })
            }
            (_, Body::PermissionRequest(_) | Body::Plan { .. }, Key::Char('y')) => Choice::Answer(Answer::Allow),
            (_, Body::PermissionRequest(_) | Body::Question { .. }, Key::Char('n')) => Choice::Answer(Answer::Deny),
            (_, Body::PermissionRequest(_), Key::Char('r')) | (_, Body::Plan { .. }, Key::Char('n')) => write,
            (_, Body::Question { .. }, Key::Char('t')) => write,
            (_, Body::Question { .. }, Key::Char(_)) => Choice::Pick(self.form.numbered(key)?),
            (_, Body::Question { .. }, Key::Enter) if self.form.cursor.is_some() => Choice::FinishQuestion,
            // This key may be meant for the agent's hidden prompt.
            // Close the popup, so that the user sees that prompt first.
            (_, _, Key::Enter | Key::Char('1'..='9')) if self.over_own_prompt => Choice::StepAside,
            _ => return None,
        })
    }

    fn finish_writing(&mut self, text: String) -> Option<Effect> {
        if self.form.current().is_none() {
            return Some(Effect::Answer(Decision { reason: Some(text), ..Decision::new(Answer::Deny) }));
        }
        if text.is_empty() {
            return None;
        }
        self.stage = Stage::Choosing;
        self.form.finish(Some(text)).map(Effect::Answer)
    }
}
