//! What keys do in the popup. This is a state machine over keys and time, with no I/O.
//!
//! The popup opens over someone who may be typing, so a key is taken for the popup only if it stands
//! alone: a pause before it, and nothing after it for a moment. Every other key belongs to the draft,
//! except an Enter that would send the agent a bare `y` or `yes`.

mod choice;
mod field;
mod form;
mod line;
#[cfg(test)]
mod tests;

use live_model::clock::Millis;
use live_model::event::{Answer, Body};
use live_model::rule::Scope;
use live_store::Decision;
use live_terminal::keys::{Key, PASTE_END, PASTE_START, Press};

use choice::Choice;
pub use choice::LEVEL_KEYS;
use field::Field;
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
    /// Scrolls to what has not been on screen yet.
    ReadOn,
    /// In [`Stage::Together`], it is for each request that is shown.
    Answer(Decision),
    /// What was written about a call that timed out meanwhile.
    Message(String),
    Extend,
    /// Goes to the next waiting request, or the one before.
    Move {
        forward: bool,
    },
    Dismiss,
    /// Closes the popup with no note that a request waits, since the agent is about to stop.
    Suspend,
}

impl Effect {
    /// Whether later keys are no longer for this dialog.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Answer(_) | Self::Message(_) | Self::Dismiss | Self::Suspend)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    Choosing,
    ConfirmingRisk,
    ConfirmingRule {
        offer: usize,
        scope: Scope,
    },
    /// Several tool calls are shown one below the other, for one answer.
    Together,
    /// A reason, a comment on a plan, or an answer in the person's own words.
    Writing,
}

impl Stage {
    fn confirms(&self) -> bool {
        !matches!(self, Self::Choosing | Self::Writing)
    }
}

/// What the view has put on screen. A key never acts on what the person could not see.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Sight {
    /// The end of the command has not been on screen yet, so it cannot be allowed.
    pub unread: bool,
    pub scrolls: bool,
    pub offers_level: bool,
}

pub struct Dialog {
    pub request: Body,
    pub stage: Stage,
    pub form: Form,
    pub field: Field,
    pub sight: Sight,
    /// The agent shows a prompt of its own under the popup.
    pub over_own_prompt: bool,
    pub in_project: bool,
    /// How many more requests are open.
    pub others: usize,
    /// How many requests, this one among them, could be answered together.
    pub together: usize,
    /// The call was denied for lack of an answer while its reason was being written.
    pub timed_out: bool,
    /// The last key went to the draft.
    pub typing: bool,
    pub line: Line,
    counts_from: Millis,
    /// A key that counts unless another follows by this time.
    pending: Option<(Press, Choice, Millis)>,
    /// The key that asked for a confirmation. If none follows, the key goes to the draft.
    unconfirmed: Option<Press>,
    /// A pager's keys act at once. If other typing follows with no pause, they go to the draft as well.
    paged: Vec<Press>,
}

impl Dialog {
    pub fn new(request: Body, now: Millis) -> Self {
        let questions = if let Body::Question { questions, .. } = &request { questions.clone() } else { Vec::new() };
        Self {
            request,
            stage: Stage::Choosing,
            form: Form::new(questions),
            field: Field::default(),
            sight: Sight::default(),
            over_own_prompt: false,
            in_project: true,
            others: 0,
            together: 0,
            timed_out: false,
            typing: false,
            line: Line::default(),
            counts_from: now + PAUSE,
            pending: None,
            unconfirmed: None,
            paged: Vec::new(),
        }
    }

    /// Call this when the request comes on screen again.
    pub fn resume(&mut self, now: Millis) {
        (self.counts_from, self.pending) = (now + PAUSE, None);
        self.paged.clear();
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
        if now >= self.counts_from || matches!(press.key, Key::Esc | Key::Ctrl(_)) {
            self.paged.clear();
        }
        match (press.key, &self.stage) {
            (Key::Report, _) => return vec![Effect::Draft(press)],
            (Key::Mouse, _) => {}
            (Key::WheelUp | Key::WheelDown | Key::PageUp | Key::PageDown, _) => return vec![Effect::Scroll(press.key)],
            (Key::Ctrl('z'), _) => return self.leave([Effect::Draft(press), Effect::Suspend]),
            (_, Stage::Writing) => return self.write(&press).into_iter().collect(),
            (Key::Esc, Stage::Choosing) => return self.leave([Effect::Dismiss]),
            (Key::Esc, _) => (self.stage, self.pending, self.unconfirmed) = (Stage::Choosing, None, None),
            (Key::Ctrl('c'), _) => return self.type_into_draft(press, now),
            // People press Enter after an answer out of habit, so ignore it.
            (Key::Enter, stage) if stage.confirms() => {}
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
        if matches!(press.key, Key::Tab | Key::BackTab) && self.others > 0 && self.stage == Stage::Choosing {
            return vec![Effect::Move { forward: press.key == Key::Tab }];
        }
        let may_page = self.sight.scrolls && (now >= self.counts_from || !self.paged.is_empty());
        if let Some(key) = choice::as_in_a_pager(press.key).filter(|_| may_page) {
            self.paged.push(press);
            self.counts_from = now + PAUSE;
            return vec![Effect::Scroll(key)];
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
                Some(Effect::Answer(decision))
            }
            Choice::SetLevel(scope) => {
                let Body::PermissionRequest(asked) = &self.request else { return None };
                Some(Effect::Answer(Decision { trust: asked.level, scope, ..Decision::new(Answer::Allow) }))
            }
            Choice::Go(stage) => {
                (self.unconfirmed, self.stage) = (stage.confirms().then_some(press), stage);
                None
            }
            Choice::Pick(option) => self.on_form(|form| form.pick(option)),
            Choice::FinishQuestion => self.on_form(|form| form.finish(None)),
            Choice::Extend => Some(Effect::Extend),
            Choice::ReadOn => Some(Effect::ReadOn),
            Choice::StepAside => Some(Effect::Dismiss),
        }
    }

    /// Moves an unfinished comment, which can no longer be sent, to the draft.
    pub fn give_up_comment(&mut self) -> Option<Effect> {
        let text = self.field.take();
        self.stage = Stage::Choosing;
        (!text.is_empty())
            .then(|| Effect::Draft(Press { key: Key::Paste, raw: [PASTE_START, &text, PASTE_END].concat() }))
    }

    /// Gives back the keys that were still undecided, followed by `then`.
    pub fn leave(&mut self, then: impl IntoIterator<Item = Effect>) -> Vec<Effect> {
        self.paged.clear();
        self.take_undecided().map(Effect::Draft).chain(self.give_up_comment()).chain(then).collect()
    }

    fn take_undecided(&mut self) -> impl Iterator<Item = Press> + use<> {
        let pending = self.pending.take().map(|(press, ..)| press);
        self.unconfirmed.take().into_iter().chain(std::mem::take(&mut self.paged)).chain(pending)
    }

    fn type_into_draft(&mut self, press: Press, now: Millis) -> Vec<Effect> {
        let after_pause = now >= self.counts_from;
        (self.stage, self.typing, self.counts_from) = (Stage::Choosing, true, now + PAUSE_AFTER_TYPING);
        self.form.cursor = None;
        let presses: Vec<_> = self.take_undecided().chain([press]).collect();
        presses.into_iter().flat_map(|press| self.line.pass(press, after_pause)).map(Effect::Draft).collect()
    }

    /// The field's text belongs to one question, so it goes when the form moves on.
    fn on_form(&mut self, step: impl FnOnce(&mut Form) -> Option<Decision>) -> Option<Effect> {
        let before = self.form.answers.len();
        let decision = step(&mut self.form);
        if decision.is_some() || self.form.answers.len() != before {
            self.field.take();
        }
        decision.map(Effect::Answer)
    }

    fn write(&mut self, press: &Press) -> Option<Effect> {
        match press.key {
            Key::Enter => return self.finish_writing(),
            Key::Up | Key::Down => return Some(Effect::Scroll(press.key)),
            Key::Esc | Key::Ctrl('c') => {
                if press.key == Key::Esc && !self.timed_out {
                    self.field.take();
                }
                self.stage = Stage::Choosing;
            }
            _ => self.field.edit(press),
        }
        None
    }

    fn finish_writing(&mut self) -> Option<Effect> {
        let text = self.field.text().trim().to_owned();
        if !self.timed_out && self.form.current().is_none() {
            return Some(Effect::Answer(Decision { reason: Some(text), ..Decision::new(Answer::Deny) }));
        }
        if text.is_empty() {
            return None;
        }
        if self.timed_out {
            return Some(Effect::Message(text));
        }
        if self.fault().is_some() {
            return None;
        }
        self.stage = Stage::Choosing;
        self.on_form(|form| form.finish(Some(text)))
    }

    /// Why a form's field would not take what is typed so far.
    pub fn fault(&self) -> Option<String> {
        let typed = Some(self.field.text()).filter(|text| !text.trim().is_empty())?;
        Some(self.form.current()?.check(typed.trim()).err()?.to_string())
    }
}
