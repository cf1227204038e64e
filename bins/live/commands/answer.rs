//! `live allow`, `always`, `deny` and `answer`.

use anyhow::{Result, anyhow};
use live::event::{Answer, Body, PermissionAnswer};
use live::gate::guard;
use live::rule::Scope;
use live::store::Decision;
use live::{env, program};

/// Allow a tool call once, or approve a plan
#[derive(clap::Args)]
#[command(after_help = "Example:\n  live allow 3f2a")]
pub struct Allow {
    /// The request, or a unique prefix of its id, from `live pending`
    #[arg(value_name = "REQUEST", required = true)]
    requests: Vec<String>,
}

/// Allow a tool call, and make a rule for calls like it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  live always 3f2a                       the narrowest rule, for this session
  live always 3f2a --offer 2 --project   a wider one, for the whole project")]
pub struct Always {
    /// The request, or a unique prefix of its id, from `live pending`
    request: String,
    /// Which of the rules that `live pending` lists to make. The first is the narrowest
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    offer: u8,
    /// Keep the rule for the whole project, not for this session alone
    #[arg(long)]
    project: bool,
}

/// Deny a tool call, or send a plan back
#[derive(clap::Args)]
#[command(after_help = "Example:\n  live deny 3f2a --reason 'use the staging database'")]
pub struct Deny {
    /// The request, or a unique prefix of its id, from `live pending`
    #[arg(value_name = "REQUEST", required = true)]
    requests: Vec<String>,
    /// What the agent is told
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
}

/// Answer an agent's questions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  live answer 3f2a Postgres 'Yes, with a migration'")]
pub struct Texts {
    /// The request, or a unique prefix of its id, from `live pending`
    request: String,
    /// One text for each question: an option's label, or your own words
    #[arg(value_name = "TEXT", required = true, allow_hyphen_values = true)]
    answers: Vec<String>,
}

pub fn allow(Allow { requests }: Allow) -> Result<()> {
    decide("live allow", &requests, Decision::new(Answer::Allow))
}

pub fn always(Always { request, offer, project }: Always) -> Result<()> {
    let scope = if project { Scope::Project } else { Scope::Session };
    decide(
        "live always",
        &[request],
        Decision { offer: usize::from(offer) - 1, scope, ..Decision::new(Answer::Always) },
    )
}

pub fn deny(Deny { requests, reason }: Deny) -> Result<()> {
    decide("live deny", &requests, Decision { reason, ..Decision::new(Answer::Deny) })
}

pub fn texts(Texts { request, answers }: Texts) -> Result<()> {
    decide("live answer", &[request], Decision { answers, ..Decision::new(Answer::Allow) })
}

fn decide(command: &str, requests: &[String], decision: Decision) -> Result<()> {
    let store = super::open()?;
    guard::require_outside_gated_session(&store, command)?;
    super::for_each(requests, |prefix| {
        let request = store.find_request(prefix).map_err(|error| match store.find_session(prefix) {
            Ok(_) => anyhow!("{error:#}; that is a session's id, and `live pending` gives those of requests"),
            Err(_) => error,
        })?;
        let answer = store.answer(&request, decision.clone(), &env::owner_name())?;
        confirm(&request.content.body, &answer, decision.scope);
        Ok(())
    })
}

fn confirm(request: &Body, answer: &PermissionAnswer, scope: Scope) {
    match &answer.answers[..] {
        [] => program::say(format_args!("{} {}", answer.answer.past_tense(), crate::render::headline(request))),
        answers => program::say(format_args!("answered: {}", answers.join("; "))),
    }
    if let Some(rule) = &answer.rule {
        let lasting = if scope == Scope::Project { "project" } else { "session" };
        program::say(format_args!("new rule for this {lasting}: {rule}"));
    }
}
