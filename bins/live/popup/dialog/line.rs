//! The line that goes through the popup into the agent's draft.

use live_terminal::keys::{Key, Press};

use crate::typed;

#[derive(Default)]
pub struct Line {
    /// What was typed since the last Enter.
    text: String,
    /// A pause came before it, so it is not the end of a word that was begun before the popup opened.
    stands_alone: bool,
    held_back: bool,
}

impl Line {
    /// Whether the last key was an Enter that the agent did not get.
    pub fn was_held_back(&self) -> bool {
        self.held_back
    }

    /// The keys that the agent gets for this one. A line such as `yes` is erased and not sent.
    pub(super) fn pass(&mut self, press: Press, after_pause: bool) -> Vec<Press> {
        if press.key != Key::Enter {
            if self.text.is_empty() {
                self.stands_alone = after_pause;
            }
            self.held_back = false;
            press.edit(&mut self.text);
            return vec![press];
        }
        let text = std::mem::take(&mut self.text);
        self.held_back |= typed::is_bare_answer(&text);
        if !self.held_back {
            return vec![press];
        }
        let erased = if self.stands_alone { text.chars().count() } else { 0 };
        vec![Press { key: Key::Backspace, raw: "\x7f".into() }; erased]
    }
}
