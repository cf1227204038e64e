//! One link, from its opening to its end. One thread receives, one mirrors the log, and each call has its own.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use live_api::Api;
use live_link::membership::Status;
use live_link::protocol::{BEAT, Call, Down, GAP, SILENCE, Up};
use live_link::{Membership, Socket};
use live_model::access::Role;
use live_model::{clock, text};
use live_os::sync::locked;

use super::calls;
use super::mirror::Mirror;
use crate::serve::app::App;

/// The mirror waits while the hub has yet to store this many messages, so that a reply never queues behind a backlog.
const WINDOW: usize = 4;
/// A session that the hub has refused is offered again by a new link, after this long.
const REFUSED_RETRY: Duration = Duration::from_secs(300);
const MAX_REASON_CHARS: usize = 300;

struct Link {
    app: Arc<App>,
    api: Arc<Api<App>>,
    membership: Arc<Membership>,
    socket: Arc<Socket>,
    /// Held from reading the log until sending what was read, which keeps the messages in order.
    mirror: Mutex<Mirror>,
    /// The messages that the hub has yet to store.
    unstored: AtomicUsize,
    calls: AtomicUsize,
    refused: Mutex<Vec<(String, String)>>,
}

pub fn run(app: &Arc<App>, api: &Arc<Api<App>>, membership: &Arc<Membership>) -> Result<Infallible> {
    let socket = Arc::new(Socket::open(&membership.hub, &membership.secret)?);
    ensure!(app.hub.attach(&socket, membership), "the settings have changed");
    let ended = serve(app, api, membership, &socket);
    socket.close();
    ended
}

fn serve(
    app: &Arc<App>,
    api: &Arc<Api<App>>,
    membership: &Arc<Membership>,
    socket: &Arc<Socket>,
) -> Result<Infallible> {
    socket.send(&Up::Hello { allow: membership.allow, can_start: !app.folders.is_empty(), now: clock::now() }, &[])?;
    let mirror = match socket.receive(SILENCE)?.context("the hub does not answer")?.0 {
        Down::Welcome { held, retention } => Mirror::new(app, membership, held, retention)?.into(),
        Down::Goodbye(reason) => bail!(text::one_line(&reason, MAX_REASON_CHARS)),
        _ => bail!("the hub has not welcomed this machine"),
    };
    let (app, api, membership, socket) = (Arc::clone(app), Arc::clone(api), Arc::clone(membership), Arc::clone(socket));
    let (unstored, calls, refused) = Default::default();
    let link = Arc::new(Link { app, api, membership, socket, mirror, unstored, calls, refused });
    let (stored, has_stored) = mpsc::sync_channel(1);
    std::thread::scope(|scope| {
        let mirroring = scope.spawn(|| link.keep_mirroring(has_stored).inspect_err(|_| link.socket.close()));
        let received = link.receive(stored);
        link.socket.close();
        link.app.changes.wake();
        // A log that cannot be read is a better reason than the closed socket that follows from it.
        match mirroring.join() {
            Ok(Err(error)) if !error.to_string().starts_with("the link was lost") => Err(error),
            _ => received,
        }
    })
}

impl Link {
    fn receive(self: &Arc<Self>, stored: SyncSender<()>) -> Result<Infallible> {
        let (mut heard_at, mut beat_at, mut on_screen) = (Instant::now(), Instant::now(), Vec::new());
        loop {
            let received = self.socket.receive(BEAT.saturating_sub(beat_at.elapsed()))?;
            let mut must_beat = beat_at.elapsed() >= BEAT;
            if received.is_some() {
                heard_at = Instant::now();
            }
            match received {
                None => ensure!(heard_at.elapsed() < SILENCE, "the hub has stopped answering"),
                Some((Down::Beat | Down::Welcome { .. }, _)) => {}
                Some((Down::Goodbye(reason), _)) => bail!(text::one_line(&reason, MAX_REASON_CHARS)),
                Some((Down::Stored { refused }, _)) => {
                    let was_full = self.unstored.fetch_sub(1, Ordering::SeqCst) >= WINDOW;
                    if !refused.is_empty() {
                        locked(&self.refused).extend(refused);
                        self.app.changes.wake();
                    }
                    let _ = was_full.then(|| stored.try_send(()));
                }
                Some((Down::Call(call), body)) => {
                    self.start_call(call, body);
                    must_beat = true;
                }
                Some((Down::OnScreen(sessions), _)) => {
                    let owner = calls::caller(&self.membership, "owner", &self.membership.member, Role::Owner, None);
                    for session in std::mem::replace(&mut on_screen, sessions.clone()).iter().chain(&sessions) {
                        self.app.presence.note_visible(&owner, session, sessions.contains(session));
                    }
                }
            }
            if must_beat {
                beat_at = Instant::now();
                self.socket.send(&Up::Beat { now: clock::now() }, &[])?;
            }
        }
    }

    fn start_call(self: &Arc<Self>, call: Call, body: Vec<u8>) {
        // A hub keeps to the limit itself, but forgets a call whose client has left.
        if !call.fits_beside(self.calls.load(Ordering::Relaxed)) {
            return drop(self.socket.send(&Up::Reply { call: call.id, status: 429 }, calls::BUSY));
        }
        self.calls.fetch_add(1, Ordering::Relaxed);
        let link = Arc::clone(self);
        std::thread::spawn(move || {
            let response = calls::serve(&link.app, &link.api, &link.membership, &call, body);
            // What the call has changed goes first, so that its caller finds that on the hub.
            if call.method != "GET"
                && response.status().is_success()
                && link.send_changes(call.session.as_deref()).is_err()
            {
                link.socket.close();
            }
            let _ = link.socket.send(&Up::Reply { call: call.id, status: response.status().as_u16() }, response.body());
            link.calls.fetch_sub(1, Ordering::Relaxed);
        });
    }

    /// Sends one message of what the hub lacks, starting with the session `first`. False if it lacks nothing.
    fn send_changes(&self, first: Option<&str>) -> Result<bool> {
        let mut mirror = locked(&self.mirror);
        let Some(message) = mirror.next(&self.app, first)? else { return Ok(false) };
        self.unstored.fetch_add(1, Ordering::SeqCst);
        self.socket.send(&message, &[]).map(|()| true)
    }

    /// Ends when `has_stored` loses its sender.
    fn keep_mirroring(&self, has_stored: Receiver<()>) -> Result<()> {
        let mut changes = self.app.changes.subscribe(None);
        let (mut status, mut saved, mut retry_at) =
            (Status { online: true, ..Status::default() }, Status::default(), None);
        while has_stored.try_recv() != Err(mpsc::TryRecvError::Disconnected) {
            if self.unstored.load(Ordering::SeqCst) >= WINDOW {
                let _ = has_stored.recv();
                continue;
            }
            for (session, reason) in std::mem::take(&mut *locked(&self.refused)) {
                if locked(&self.mirror).give_up(&session) {
                    ensure!(reason != GAP, "the hub's copy has changed, and is compared again");
                    let reason = text::one_line(&reason, MAX_REASON_CHARS);
                    status.problem =
                        Some(format!("the hub has refused session {}: {reason}", text::short_id(&session)));
                    retry_at.get_or_insert(Instant::now() + REFUSED_RETRY);
                }
            }
            ensure!(retry_at.is_none_or(|at| at > Instant::now()), "offering the hub again what it has refused");
            let has_sent = self.send_changes(None)?;
            while let Some((payload, seconds)) = self.app.hub.take_push() {
                self.socket.send(&Up::Push { payload, seconds }, &[])?;
            }
            let (has_backlog, look_in) = locked(&self.mirror).outlook();
            status.caught_up |= !has_backlog;
            if status != saved {
                status.save(&self.app.home, &self.membership)?;
                saved = status.clone();
            }
            if !(has_sent && has_backlog) {
                changes.wait(look_in);
            }
        }
        Ok(())
    }
}
