//! What a key means once it is known to stand alone.

use live_model::event::{Answer, Body};
use live_model::rule::Scope;
use live_terminal::keys::Key;

use super::{Dialog, Stage};

/// The keys that allow a call and set the level that it offers.
pub const LEVEL_KEYS: [(char, Scope); 3] = [('s', Scope::Session), ('p', Scope::Project), ('e', Scope::Everywhere)];

#[derive(Clone, Debug)]
pub enum Choice {
    Answer(Answer),
    SetLevel(Scope),
    Go(Stage),
    Pick(usize),
    FinishQuestion,
    Extend,
    ReadOn,
    StepAside,
}

/// The key that a pager's letter stands for.
pub fn as_in_a_pager(key: Key) -> Option<Key> {
    Some(match key {
        Key::Char(' ') => Key::PageDown,
        Key::Char('b') => Key::PageUp,
        Key::Char('j') => Key::Down,
        Key::Char('k') => Key::Up,
        Key::Char('g') => Key::Home,
        Key::Char('G') => Key::End,
        _ => return None,
    })
}

impl Dialog {
    /// Where a rule or level can hold, from narrowest to widest.
    pub fn scopes(&self) -> Vec<Scope> {
        LEVEL_KEYS.iter().map(|(_, scope)| *scope).filter(|scope| self.in_project || *scope != Scope::Project).collect()
    }

    pub(super) fn choice(&self, key: Key) -> Option<Choice> {
        let (write, confirming) = (Choice::Go(Stage::Writing), self.stage.confirms());
        let level =
            LEVEL_KEYS.iter().find(|(letter, scope)| key == Key::Char(*letter) && self.scopes().contains(scope));
        let level = level.filter(|_| self.sight.offers_level && self.stage == Stage::Choosing);
        Some(match (&self.stage, &self.request, key) {
            (_, Body::PermissionRequest(asked), Key::Char('+')) if asked.can_extend() => Choice::Extend,
            (Stage::Together, _, Key::Char('y' | 'n')) if self.sight.unread => Choice::ReadOn,
            (Stage::Together, _, Key::Char('y')) => Choice::Answer(Answer::Allow),
            (Stage::Together, _, Key::Char('n')) => Choice::Answer(Answer::Deny),
            (Stage::Together, ..) => return None,
            _ if self.sight.unread && (level.is_some() || matches!(key, Key::Char('y' | 'a'))) => Choice::ReadOn,
            (Stage::ConfirmingRisk, _, Key::Char('y')) => Choice::Answer(Answer::Allow),
            (Stage::ConfirmingRule { .. }, _, Key::Char('y')) => Choice::Answer(Answer::Always),
            (_, _, Key::Char('n')) if confirming => Choice::Go(Stage::Choosing),
            _ if confirming => return None,
            _ if let Some((_, scope)) = level => Choice::SetLevel(*scope),
            (_, Body::PermissionRequest(asked), Key::Char('y')) if asked.high_risk => Choice::Go(Stage::ConfirmingRisk),
            (_, Body::PermissionRequest(asked), Key::Char('a')) if !asked.offers.is_empty() => {
                let offer = asked.suggested.filter(|offer| *offer < asked.offers.len()).unwrap_or(0);
                Choice::Go(Stage::ConfirmingRule { offer, scope: Scope::Session })
            }
            (_, Body::PermissionRequest(_), Key::Char('t')) if self.together > 1 => Choice::Go(Stage::Together),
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

    /// Handles the keys that only change what is selected, and returns whether this was one.
    pub(super) fn adjust(&mut self, key: Key) -> bool {
        let scopes = self.scopes();
        let (Stage::ConfirmingRule { offer, scope }, Body::PermissionRequest(asked)) = (&mut self.stage, &self.request)
        else {
            if key == Key::Left
                && let Some(own_words) = self.form.go_back()
            {
                self.field.take();
                self.field.insert(&own_words);
                return true;
            }
            return self.form.adjust(key);
        };
        let (last, place) = (asked.offers.len() - 1, scopes.iter().position(|known| known == scope).unwrap_or(0));
        match key {
            Key::Tab if *offer == last => (*offer, *scope) = (0, scopes[(place + 1) % scopes.len()]),
            Key::Tab | Key::Down => *offer = last.min(*offer + 1),
            Key::BackTab | Key::Up => *offer = offer.saturating_sub(1),
            Key::Right => *scope = scopes[(place + 1).min(scopes.len() - 1)],
            Key::Left => *scope = scopes[place.saturating_sub(1)],
            _ => return false,
        }
        true
    }
}
