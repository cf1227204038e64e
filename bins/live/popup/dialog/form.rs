//! Working through an agent's questions, one after another.

use std::collections::BTreeSet;

use live_model::event::{Answer, Question};
use live_store::Decision;
use live_terminal::keys::Key;

pub struct Form {
    pub questions: Vec<Question>,
    /// The answers to the questions before the current one.
    pub answers: Vec<String>,
    /// No option is under the cursor at first, so that a stray Enter chooses nothing.
    pub cursor: Option<usize>,
    pub ticked: BTreeSet<usize>,
    /// The options and own words behind each of `answers`.
    earlier: Vec<(BTreeSet<usize>, String)>,
}

impl Form {
    pub fn new(questions: Vec<Question>) -> Self {
        Self { questions, answers: Vec::new(), cursor: None, ticked: BTreeSet::new(), earlier: Vec::new() }
    }

    pub fn current(&self) -> Option<&Question> {
        self.questions.get(self.answers.len())
    }

    /// The option that a digit stands for.
    pub(super) fn numbered(&self, key: Key) -> Option<usize> {
        let Key::Char(digit) = key else { return None };
        let option = (digit.to_digit(10)? as usize).checked_sub(1)?;
        (option < self.current()?.options.len()).then_some(option)
    }

    /// Moves the cursor or ticks an option, and returns whether the key did either.
    pub(super) fn adjust(&mut self, key: Key) -> bool {
        let Some(question) = self.current().filter(|question| !question.options.is_empty()) else { return false };
        let (last, multiple) = (question.options.len() - 1, question.multiple);
        match (key, self.cursor, self.numbered(key)) {
            (Key::Down, at, _) => self.cursor = Some(at.map_or(0, |at| last.min(at + 1))),
            (Key::Up, Some(at), _) => self.cursor = Some(at.saturating_sub(1)),
            (Key::Char(' '), Some(option), _) | (_, Some(_), Some(option)) if multiple => self.toggle(option),
            _ => return false,
        }
        true
    }

    fn toggle(&mut self, option: usize) {
        self.cursor = Some(option);
        if !self.ticked.remove(&option) {
            self.ticked.insert(option);
        }
    }

    pub(super) fn pick(&mut self, option: usize) -> Option<Decision> {
        self.toggle(option);
        if self.current()?.multiple { None } else { self.finish(None) }
    }

    /// Answers the current question. After the last one, gives all the answers.
    pub(super) fn finish(&mut self, own_words: Option<String>) -> Option<Decision> {
        let question = self.questions.get(self.answers.len())?;
        let (mut chosen, cursor) = (std::mem::take(&mut self.ticked), self.cursor.take());
        if chosen.is_empty() && own_words.is_none() {
            chosen.extend(cursor);
        }
        self.earlier.push((chosen.clone(), own_words.clone().unwrap_or_default()));
        let labels = chosen.into_iter().map(|option| question.options[option].label.clone());
        self.answers.push(labels.chain(own_words).collect::<Vec<_>>().join(", "));
        let done = self.answers.len() == self.questions.len();
        done.then(|| Decision { answers: std::mem::take(&mut self.answers), ..Decision::new(Answer::Allow) })
    }

    /// Opens the previous question as it was left, and gives the person's own words in its answer.
    pub(super) fn go_back(&mut self) -> Option<String> {
        self.answers.pop()?;
        let (chosen, own_words) = self.earlier.pop()?;
        self.cursor = chosen.first().copied();
        self.ticked = if self.current()?.multiple { chosen } else { BTreeSet::new() };
        Some(own_words)
    }
}
