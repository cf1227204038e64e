//! An agent's own `--continue` or `--resume`, which carries on the conversation's session too.

use std::io::IsTerminal;

use anyhow::{Context, Result, bail};
use live_agents::continuation::Wanted;
use live_agents::{Agent, Purpose, conversations};
use live_model::conversation::Conversation;
use live_model::{clock, text};
use live_store::Store;

use super::options::Options;
use super::resume::{self, Resume};
use crate::{confirm, render};

const MAX_OFFERED: usize = 15;
/// Keeps a row within 80 columns.
const TITLE_CHARS: usize = 56;

/// Turns the agent's arguments into a resume, where `live` can tell which conversation they mean.
/// Otherwise the agent gets them as they are.
pub fn apply(store: &Store, agent: &dyn Agent, options: &mut Options, purpose: Purpose, headless: bool) -> Result<()> {
    let args = options.command[1..].to_vec();
    let is_plain = options.resume.is_none() && options.worktree.is_none() && options.handoff.is_none();
    let Some(asked) = agent.continuation(&super::lossy(&args)).filter(|_| is_plain) else { return Ok(()) };
    let (cwd, account) =
        (std::env::current_dir().context("cannot read the current folder")?, options.account.as_deref());
    let saved = || -> Result<Vec<Conversation>> {
        let mut saved = conversations::list(store, agent, &cwd, account)?;
        // As in the agents' own lists.
        saved.retain(|found| !found.is_scripted || purpose == Purpose::OneShot);
        Ok(saved)
    };
    let id = match &asked.wanted {
        Wanted::Id(id) => Some(id.clone()),
        Wanted::Last(id) => account.is_none().then(|| id.clone()),
        Wanted::Newest => saved()?.into_iter().next().map(|newest| newest.id),
        Wanted::Picked => pick(agent, &saved()?)?,
    };
    let Some(id) = id else { return Ok(()) };
    let session = match store.session_of_conversation(&id)? {
        None => conversations::watching_session(store, agent, &cwd, &id, saved)?,
        known => known,
    };
    let resume = match session {
        Some(session) => Some(Resume::of_session(store, &session, id.clone(), headless)?),
        None => resume::import(store, agent, &id, account)?,
    };
    if let Some(resume) = resume {
        options.command.splice(1.., asked.rewrite(&args, &id));
        options.resume = Some(Resume { cwd, ..resume });
    }
    Ok(())
}

/// The agent's own picker opens only after a session has begun, which is too late to reopen another.
/// So where there is one to reopen, the question is asked here.
fn pick(agent: &dyn Agent, saved: &[Conversation]) -> Result<Option<String>> {
    let offered = &saved[..saved.len().min(MAX_OFFERED)];
    let can_ask = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    if !can_ask || offered.iter().all(|found| found.session.is_none()) {
        return Ok(None);
    }
    for (index, found) in offered.iter().enumerate() {
        let age =
            if found.is_running { "running".into() } else { render::span(clock::now() - found.updated_at) + " ago" };
        eprintln!("{:3}  {age:8}  {}", index + 1, text::visible(&text::one_line(&found.title, TITLE_CHARS)));
    }
    let question = format!("Resume which? A number, Enter for 1, or `a` for {}'s own list:", agent.profile().label);
    loop {
        let Some(answer) = confirm::line(&question)? else { bail!("no conversation was chosen") };
        let index =
            if answer.is_empty() { Some(0) } else { answer.parse::<usize>().ok().and_then(|n| n.checked_sub(1)) };
        match index.and_then(|index| offered.get(index)) {
            None if answer != "a" => {}
            chosen => return Ok(chosen.map(|found| found.id.clone())),
        }
    }
}
