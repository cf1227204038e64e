//! Answering with no id: each open request is shown, and the person says whether the answer is for it.

use anyhow::{Result, bail, ensure};
use live_model::event::{Body, Event};
use live_store::{Session, Store};
use rustix::termios::{QueueSelector, tcflush};

use super::pending;
use crate::{confirm, which};

/// Offers this project's requests first. `question` is `None` for one that cannot take this answer.
/// `answer` gets the id of each that the person confirms, and `done` completes "nothing was …".
pub fn each(
    store: &Store,
    done: &str,
    question: impl Fn(&Session, &Body) -> Option<String>,
    answer: impl Fn(&str) -> Result<()>,
) -> Result<()> {
    super::reap(store);
    let with_session = |event: Event| Ok((store.session(&event.session)?, event));
    let mut open = store.open_requests()?.into_iter().map(with_session).collect::<Result<Vec<_>>>()?;
    ensure!(!open.is_empty(), "nothing was {done}: no request is waiting");
    let is_here = which::in_this_project();
    open.sort_by_key(|(session, _)| !is_here(session));
    let (mut asked, mut answered) = (false, false);
    for (session, event) in &open {
        let body = &event.content.body;
        let (Some(question), Some((request, _))) = (question(session, body), body.request()) else { continue };
        if store.answer_to(request)?.is_some() {
            continue;
        }
        // A key that was typed before the request was on screen is no answer to it.
        let _ = tcflush(std::io::stdin(), QueueSelector::IFlush);
        // Beside the question, so that nobody answers what a redirection has hidden.
        anstream::eprint!("{}", pending::describe(store, event, false)?);
        asked = true;
        match confirm::ask(&question)? {
            Some(true) => answer(request).map(|()| answered = true)?,
            Some(false) => {}
            None if answered => break,
            None => bail!("nothing was {done}: no answer on stdin; a script names the request"),
        }
    }
    ensure!(asked, "nothing was {done}: what waits takes another answer; see `live pending`");
    ensure!(answered, "nothing was {done}");
    Ok(())
}
