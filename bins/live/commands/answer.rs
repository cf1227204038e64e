//! `live allow`, `always`, `deny` and `answer`.

use anyhow::{Result, anyhow, bail};
use live_model::event::{Answer, Body, PermissionAnswer};
use live_model::person::Person;
use live_model::rule::Scope;
use live_model::trust::Trust;
use live_os::{env, program};
use live_session::gate::guard;
use live_store::{Decision, Session, Store};

use super::answer_shown;
use crate::typed;

/// When ids and words are mixed, a shorter word such as `a` or `add` is never read as an id prefix.
const MIN_ID_AMONG_WORDS: usize = 4;
/// The length of the ids that `live pending` prints.
const SHORT_ID: usize = 8;

/// Allow a tool call once, or approve a plan
#[derive(clap::Args)]
#[command(after_help = "Examples:
  live allow                               show each request, and ask
  live allow 3f2a
  live allow 3f2a --trust edit --project   and ask less from now on")]
pub struct Allow {
    /// The request, or a unique prefix of its id, from `live pending`. Without one, it shows each and asks
    #[arg(value_name = "REQUEST")]
    requests: Vec<String>,
    /// Also set the trust level, for this session: ask, read or edit
    #[arg(long, value_name = "LEVEL")]
    trust: Option<Trust>,
    /// Set that level for the whole project
    #[arg(long, requires = "trust")]
    project: bool,
    /// Set that level for every project
    #[arg(long, requires = "trust", conflicts_with = "project")]
    everywhere: bool,
}

/// Allow a tool call, and make a rule for calls like it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  live always 3f2a                       the narrowest rule, for this session
  live always 3f2a --offer 2 --project   a wider one, for the whole project")]
pub struct Always {
    /// The request, or a unique prefix of its id, from `live pending`. Without one, it shows each and asks
    request: Option<String>,
    /// Which of the rules that `live pending` lists to make. The first is the narrowest
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    offer: u8,
    /// Keep the rule for the whole project, not for this session alone
    #[arg(long)]
    project: bool,
    /// Keep the rule for every project
    #[arg(long, conflicts_with = "project")]
    everywhere: bool,
}

/// Deny a tool call, or send a plan back
#[derive(clap::Args)]
#[command(after_help = "Examples:
  live deny                show each request, and ask
  live deny 3f2a use the staging database
  live deny 3f2a 9c41 --reason 'not today'")]
pub struct Deny {
    /// The request, or a unique prefix of its id, from `live pending`. Words after the ids are the reason
    #[arg(value_name = "REQUEST")]
    requests: Vec<String>,
    /// What the agent is told
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
}

/// Answer an agent's questions
#[derive(clap::Args)]
#[command(after_help = "Examples:
  live answer 3f2a 2                             the second option
  live answer 3f2a 1,3 'Yes, with a migration'   two questions")]
pub struct Texts {
    /// The request, or a unique prefix of its id, from `live pending`
    request: String,
    /// One text for each question: an option's number or label, or your own words
    #[arg(value_name = "TEXT", required = true, allow_hyphen_values = true)]
    answers: Vec<String>,
}

pub fn allow(Allow { requests, trust, project, everywhere }: Allow) -> Result<()> {
    let store = open("live allow")?;
    let decision = Decision { trust, scope: scope(project, everywhere), ..Decision::new(Answer::Allow) };
    let allow = |ids: &[String]| decide(&store, ids, |_| Ok(decision.clone()));
    if requests.is_empty() {
        let question = |_: &Session, body: &Body| (!matches!(body, Body::Question { .. })).then(|| "Allow it?".into());
        return answer_shown::each(&store, "allowed", question, |id| allow(&[id.into()]));
    }
    // The words may be a condition, as in `live allow 3f2a but not in production`.
    if let (_, [word, ..]) = split_ids(&store, &requests) {
        bail!("nothing was allowed: no request matches {word}, and `live allow` takes no comment");
    }
    allow(&requests)
}

pub fn always(Always { request, offer, project, everywhere }: Always) -> Result<()> {
    let scope = scope(project, everywhere);
    let decision = Decision { offer: usize::from(offer) - 1, scope, ..Decision::new(Answer::Always) };
    let store = open("live always")?;
    let always = |id: &str| decide(&store, &[id.into()], |_| Ok(decision.clone()));
    let question = |session: &Session, body: &Body| {
        let Body::PermissionRequest(asked) = body else { return None };
        let rule = crate::render::rule_label(session, &asked.offers.get(decision.offer)?.label);
        Some(format!("Allow it, and from now on {}?", live_model::text::visible(&rule)))
    };
    request.map_or_else(|| answer_shown::each(&store, "allowed", question, always), |id| always(&id))
}

pub fn deny(Deny { requests, reason }: Deny) -> Result<()> {
    let store = open("live deny")?;
    if requests.is_empty() {
        let decision = Decision { reason, ..Decision::new(Answer::Deny) };
        let deny = |id: &str| decide(&store, &[id.into()], |_| Ok(decision.clone()));
        return answer_shown::each(&store, "denied", |_, _| Some("Deny it?".into()), deny);
    }
    let (ids, reason) = match split_ids(&store, &requests) {
        (ids, words @ [_, ..]) if reason.is_none() => (ids, Some(words.join(" "))),
        _ => (&requests[..], reason),
    };
    decide(&store, ids, |_| Ok(Decision { reason: reason.clone(), ..Decision::new(Answer::Deny) }))
}

pub fn texts(Texts { request, answers }: Texts) -> Result<()> {
    decide(&open("live answer")?, &[request], |request| {
        let answers = match request {
            Body::Question { questions, .. } if questions.len() == answers.len() => {
                questions.iter().zip(&answers).map(|(asked, text)| typed::choose(asked, text)).collect::<Result<_>>()?
            }
            // The store rejects these and says why.
            _ => answers.clone(),
        };
        Ok(Decision { answers, ..Decision::new(Answer::Allow) })
    })
}

fn scope(project: bool, everywhere: bool) -> Scope {
    match (project, everywhere) {
        (true, _) => Scope::Project,
        (_, true) => Scope::Everywhere,
        _ => Scope::Session,
    }
}

fn open(command: &str) -> Result<Store> {
    let store = super::open()?;
    guard::require_outside_gated_session(&store, command)?;
    Ok(store)
}

/// Splits arguments into the ids at their start, of which there is at least one, and the words after those.
fn split_ids<'a>(store: &Store, arguments: &'a [String]) -> (&'a [String], &'a [String]) {
    let is_known = |word: &String| store.find_request(word).is_ok();
    let has_id_form = |word: &String| word.len() >= SHORT_ID && word.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let is_id = |word: &&String| has_id_form(word) || (word.len() >= MIN_ID_AMONG_WORDS && is_known(word));
    let later = &arguments[1..];
    let ids = if later.iter().all(is_known) { later.len() } else { later.iter().take_while(is_id).count() };
    arguments.split_at(1 + ids)
}

fn decide(store: &Store, requests: &[String], decision: impl Fn(&Body) -> Result<Decision>) -> Result<()> {
    super::for_each(requests, |prefix| {
        let request = store.find_request(prefix).map_err(|error| match store.find_session(prefix) {
            Ok(_) => anyhow!("{error:#}; that is a session's id, and `live pending` gives those of requests"),
            Err(_) => error,
        })?;
        let decision = decision(&request.content.body)?;
        let scope = decision.scope;
        let headline = crate::render::headline(&store.session(&request.session)?, &request.content.body);
        confirm(&headline, &store.answer(&request, decision, &Person::owner(env::owner_name()))?, scope);
        Ok(())
    })
}

fn confirm(headline: &str, answer: &PermissionAnswer, scope: Scope) {
    match &answer.answers[..] {
        [] => program::say(format_args!("{}: {headline}", answer.answer.past_tense())),
        answers => {
            let given = Vec::from_iter(answers.iter().map(String::as_str).filter(|text| !text.is_empty()));
            program::say(format_args!("answered: {}", given.join("; ")))
        }
    }
    if let Some(reason) = &answer.reason {
        program::say(format_args!("reason: {reason}"));
    }
    if let Some(rule) = &answer.rule {
        program::say(format_args!("new rule {}: {rule}", scope.extent()));
    }
    if let Some(level) = answer.trust {
        program::say(format_args!("trust level {level} {}", scope.extent()));
    }
}
