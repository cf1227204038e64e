//! One request in the popup, with all that the person has done on it so far.

use live_model::clock::Millis;
use live_model::event::Event;

use super::dialog::{Dialog, Stage};
use super::view::{self, Status, View};

pub struct Card {
    pub request: Event,
    pub dialog: Dialog,
    pub view: View,
    /// Fixed when they come on screen, so that a request which arrives later gets no share of their answer.
    together: Vec<Event>,
}

impl Card {
    pub fn new(request: Event, now: Millis) -> Self {
        let dialog = Dialog::new(request.content.body.clone(), now);
        Self { request, dialog, view: View::default(), together: Vec::new() }
    }

    pub fn is_among(&self, open: &[Event]) -> bool {
        open.iter().any(|open| open.seq == self.request.seq)
    }

    /// The requests that an answer given now is for.
    pub fn answered(&self) -> &[Event] {
        if self.dialog.stage == Stage::Together { &self.together } else { std::slice::from_ref(&self.request) }
    }

    /// Draws the request that `status` names, which is this one with its current deadline.
    pub fn draw(&mut self, status: Status, size: (u16, u16)) -> String {
        let companions = || status.open.iter().filter(|open| view::can_go_together(open));
        self.dialog.in_project = status.session.project.is_some();
        self.dialog.others = status.open.iter().filter(|open| open.seq != self.request.seq).count();
        self.dialog.together = if view::can_go_together(&self.request) { companions().count() } else { 0 };
        if self.dialog.stage != Stage::Together {
            self.together.clear();
        } else if self.together.is_empty() {
            self.together = companions().cloned().collect();
            self.view.forget_together();
        }
        let status = Status { together: &self.together, ..status };
        // The keys depend on what is in sight, and take some of its room.
        let (mut frame, sight) = self.view.draw(&self.dialog, &status, size);
        if std::mem::replace(&mut self.dialog.sight, sight) != sight {
            (frame, self.dialog.sight) = self.view.draw(&self.dialog, &status, size);
        }
        frame
    }
}
