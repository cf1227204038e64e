//! The requests that a person has been shown, and which of them a command means.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use live_model::clock::{self, Millis};
use live_model::event::{Body, Event, Question};
use live_model::trust::Trust;

use super::source::Open;
use crate::render::Deadline;
use crate::typed;

/// After a request was settled elsewhere, a person may still be answering it for this long.
const REACTION_TIME: Duration = Duration::from_secs(3);
/// A single key counts only for a request that has been on screen this long.
const READING_TIME: Duration = Duration::from_millis(400);

pub struct Shown {
    /// Counts up from 1, and is never used again.
    pub number: usize,
    pub request: Event,
    pub masked: bool,
    /// The answers to its questions so far.
    pub answers: Vec<String>,
    at: Instant,
    /// When the last reminder of its time-out was due.
    reminded_for: Millis,
}

impl Shown {
    pub fn id(&self) -> &str {
        self.request.content.body.request().map_or("", |(id, _)| id)
    }

    pub fn deadline(&self) -> Option<Deadline> {
        Deadline::of(&self.request.content.body)
    }

    fn next_reminder(&self) -> Option<Deadline> {
        self.deadline().filter(|deadline| deadline.remind_at() != self.reminded_for)
    }

    pub fn is_high_risk(&self) -> bool {
        matches!(&self.request.content.body, Body::PermissionRequest(asked) if asked.high_risk)
    }

    pub fn questions(&self) -> &[Question] {
        if let Body::Question { questions, .. } = &self.request.content.body { questions } else { &[] }
    }
}

#[derive(Default)]
pub struct OpenRequests {
    pub open: Vec<Shown>,
    count: usize,
    /// The newest request shown. One that is answered from here may still be listed by a stale update.
    newest: i64,
    settled_elsewhere: Option<Instant>,
}

impl OpenRequests {
    /// Updates the list of open requests, and returns how many at the end of `open` are new.
    pub fn update(&mut self, requests: &[Open], now: Instant) -> usize {
        let before = self.open.len();
        self.open.retain_mut(|shown| {
            let current = requests.iter().find(|open| open.request.seq == shown.request.seq);
            // An extension moves its deadline.
            if let (Some(Body::PermissionRequest(now)), Body::PermissionRequest(asked)) =
                (current.map(|open| &open.request.content.body), &mut shown.request.content.body)
            {
                asked.expires_at = now.expires_at;
            }
            current.is_some()
        });
        if self.open.len() < before {
            self.settled_elsewhere = Some(now);
        }
        let mut new: Vec<_> = requests.iter().filter(|open| open.request.seq > self.newest).collect();
        new.sort_by_key(|open| open.request.seq);
        for Open { request, masked } in &new {
            (self.count, self.newest) = (self.count + 1, request.seq);
            self.open.push(Shown {
                number: self.count,
                request: request.clone(),
                masked: *masked,
                answers: Vec::new(),
                at: now,
                reminded_for: 0,
            });
        }
        new.len()
    }

    pub fn answered(&mut self, number: usize) {
        self.open.retain(|shown| shown.number != number);
    }

    pub fn until_reminder(&self) -> Option<Duration> {
        let due = self.open.iter().filter_map(Shown::next_reminder).map(Deadline::remind_at).min()?;
        Some(Duration::from_millis((due - clock::now()).max(0) as u64))
    }

    /// The requests whose time-out is near, once for each deadline.
    pub fn take_reminders(&mut self) -> impl Iterator<Item = (&Shown, Deadline)> {
        self.open.iter_mut().filter_map(|shown| {
            let deadline = shown.next_reminder().filter(|deadline| deadline.is_near())?;
            shown.reminded_for = deadline.remind_at();
            Some((&*shown, deadline))
        })
    }

    /// The tool calls that `all` means: those shown whole before the line was begun, High risk aside.
    pub fn together(&self, begun: Instant) -> Result<Vec<usize>> {
        ensure!(!self.open.is_empty(), "nothing is waiting");
        ensure!(!self.is_stale(begun), "a request was just settled elsewhere, so give the numbers");
        let fits = |shown: &&Shown| shown.at <= begun && !shown.masked && !shown.is_high_risk();
        let calls = self.open.iter().filter(|shown| shown.deadline().is_some());
        let numbers: Vec<_> = calls.filter(fits).map(|shown| shown.number).collect();
        ensure!(!numbers.is_empty(), "what waits is High risk, no tool call, or came while you typed: give its number");
        Ok(numbers)
    }

    /// The number and level of the request that offered one last, for a key that was pressed at `pressed`.
    pub fn offered_level(&self, pressed: Instant) -> Result<(usize, Trust)> {
        let offered = self.open.iter().rev().find_map(|shown| match &shown.request.content.body {
            Body::PermissionRequest(asked) => Some((shown, asked.level?)),
            _ => None,
        });
        let (shown, level) = offered.context("no waiting request offers a level; see /trust")?;
        ensure!(shown.at + READING_TIME <= pressed, "#{} has only just come; read it, then press again", shown.number);
        ensure!(
            !self.is_stale(pressed),
            "a request was just settled elsewhere; for #{}, press again soon",
            shown.number
        );
        Ok((shown.number, level))
    }

    /// Whether a line begun at `begun` may still be about a request that someone else has settled.
    fn is_stale(&self, begun: Instant) -> bool {
        self.settled_elsewhere.is_some_and(|at| at + REACTION_TIME > begun)
    }

    /// Refuses a message such as `y`, which was meant to answer a request.
    pub fn check_message(&self, line: &str, begun: Instant) -> Result<()> {
        if !typed::is_bare_answer(line) {
            return Ok(());
        }
        let Some(Shown { number, .. }) = self.open.first() else {
            ensure!(!self.is_stale(begun), "not sent: the request was just settled elsewhere");
            return Ok(());
        };
        let how = if self.open[0].questions().is_empty() { "/allow or /deny" } else { "/answer" };
        bail!("not sent, and #{number} still waits: answer it with {how}, or write a longer message")
    }

    /// The request that a line begun at `begun` is about. It is never one that came later, or
    /// one that has just taken the place of another.
    pub fn target(&mut self, number: Option<usize>, begun: Instant) -> Result<&mut Shown> {
        let numbers = self.open.iter().map(|shown| format!("#{}", shown.number)).collect::<Vec<_>>().join(", ");
        let replaced = self.is_stale(begun);
        let shown = match (number, &mut self.open[..]) {
            (Some(number), open) => open
                .iter_mut()
                .find(|shown| shown.number == number)
                .with_context(|| format!("#{number} is not open"))?,
            (None, []) => bail!("nothing is waiting"),
            (None, [_]) if replaced => bail!("a request was just settled elsewhere; for the open one, add {numbers}"),
            (None, [only]) => only,
            (None, _) => bail!("several are waiting, so add the number of one: {numbers}"),
        };
        ensure!(shown.at <= begun, "#{} came while you were typing; read it, then answer again", shown.number);
        Ok(shown)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn plans(seqs: &[i64]) -> Vec<Open> {
        let plan =
            |seq| json!({"session": "s", "seq": seq, "at": 0, "kind": "plan", "request": "r", "call": "c", "text": ""});
        seqs.iter().map(|seq| serde_json::from_value(plan(seq)).unwrap()).collect()
    }

    #[test]
    fn an_answer_lands_only_on_a_request_that_was_seen_and_meant() {
        let (mut list, start) = (OpenRequests::default(), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        let target =
            |list: &mut OpenRequests, number, begun| list.target(number, at(begun)).ok().map(|shown| shown.request.seq);
        list.update(&plans(&[10]), at(1));
        assert_eq!([0, 2].map(|begun| target(&mut list, None, begun)), [None, Some(10)]);
        list.update(&plans(&[20]), at(5));
        assert_eq!([4, 6, 9].map(|begun| target(&mut list, None, begun)), [None, None, Some(20)]);
        assert_eq!(
            [(1, 6), (2, 4), (2, 6)].map(|(n, begun)| target(&mut list, Some(n), begun)),
            [None, None, Some(20)]
        );
        list.update(&plans(&[20, 30]), at(10));
        assert_eq!([None, Some(3)].map(|number| target(&mut list, number, 20)), [None, Some(30)]);
        list.answered(3);
        assert_eq!(list.update(&plans(&[20, 30]), at(21)), 0);
        assert_eq!(target(&mut list, None, 22), Some(20));
    }
}
