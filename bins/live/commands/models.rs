//! `live models`.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use live_agents::headless::Model;
use live_agents::models::{Listing, Source};
use live_agents::startable;
use live_model::json::items_of;
use live_os::config::Config;
use live_os::endpoints::Endpoint;
use live_os::home::Home;
use live_os::program;
use serde_json::{Value, json};

use crate::render::{BOLD, DIM, PLAIN};
use crate::{launch, output};

const ENDPOINT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_LIST_BYTES: u64 = 16 << 20;

/// List the models of agents, local servers and custom endpoints
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  live models claude\n  live models --endpoints\n  live --headless --model qwen3-coder@ollama"
)]
pub struct Args {
    /// Only this agent's own models
    agent: Option<String>,
    /// Those of this account of the agent
    #[arg(long, value_name = "A", requires = "agent")]
    account: Option<String>,
    /// Only the models of local servers and custom endpoints
    #[arg(long, conflicts_with = "agent")]
    endpoints: bool,
    /// Ask again, even if a list is less than ten minutes old
    #[arg(long)]
    refresh: bool,
    /// Print one JSON object for each model
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let home = Home::from_env()?;
    let config = Config::load(&home)?;
    let sources = match args.agent {
        Some(name) => vec![Source::Agent { name, account: args.account }],
        None if args.endpoints => vec![Source::Endpoints],
        None => {
            let agents =
                startable::installed(&home)?.into_iter().filter(|found| found.headless || !found.models.is_empty());
            agents.map(|found| Source::Agent { name: found.name, account: None }).chain([Source::Endpoints]).collect()
        }
    };
    let listings = in_parallel(&sources, |source| listing(&home, &config, source, args.refresh));
    let mut rows = Vec::new();
    for (source, listing) in sources.iter().zip(listings) {
        let Listing { models, error, .. } = listing?;
        match error {
            Some(error) if models.is_empty() && sources.len() == 1 => bail!(error),
            Some(error) => program::say(error.replace('\n', " ")),
            None => {}
        }
        rows.extend(models.into_iter().map(|model| match source {
            Source::Agent { name, .. } => (Some(name.clone()), model),
            Source::Endpoints => (startable::agent_for(&home, &config, &model.id).ok(), model),
        }));
    }
    print(rows, args.json)
}

fn print(rows: Vec<(Option<String>, Model)>, as_json: bool) -> Result<()> {
    if as_json {
        return rows.iter().try_for_each(|(agent, Model { id, label, efforts, .. })| {
            output::json(&json!({"agent": agent, "id": id, "label": label, "efforts": efforts}))
        });
    }
    let cells = |(agent, Model { id, label, efforts, .. }): (Option<String>, Model)| {
        let name = (!label.eq_ignore_ascii_case(&id)).then_some(label);
        let efforts = (!efforts.is_empty()).then(|| format!("effort: {}", efforts.join(", ")));
        let notes = Vec::from_iter(name.into_iter().chain(efforts)).join("; ");
        [(PLAIN, agent.unwrap_or("-".into())), (BOLD, id), (DIM, notes)]
    };
    output::table(["AGENT", "MODEL", "NOTES"], rows.into_iter().map(cells))
}

fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| work(item))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

fn listing(home: &Home, config: &Config, source: &Source, refresh: bool) -> Result<Listing> {
    let cached = source.cached(home);
    if cached.is_fresh() && !refresh {
        return Ok(cached);
    }
    match source {
        Source::Agent { name, account } => source.save(home, launch::models(home, config, name, account.as_deref())),
        Source::Endpoints => source.save(home, Ok(of_endpoints(config))),
    }
}

fn of_endpoints(config: &Config) -> Vec<Model> {
    let all = config.all_endpoints();
    // Some local servers share a port, and only one of them can be on it.
    let first_at_address = |endpoint: &&Endpoint| {
        let is_given = config.endpoints.iter().any(|given| given.name == endpoint.name);
        is_given
            || all.iter().find(|other| other.root() == endpoint.root()).is_some_and(|first| first.name == endpoint.name)
    };
    let asked: Vec<_> = all.iter().filter(first_at_address).collect();
    let lists = in_parallel(&asked, |endpoint| {
        let names = if endpoint.models.is_empty() { ask(endpoint) } else { Ok(endpoint.models.clone()) };
        let names = names.unwrap_or_else(|error| {
            // A local server that is not running is not worth reporting.
            if config.endpoints.iter().any(|given| given.name == endpoint.name) {
                program::say(format_args!("cannot list the models of {}: {error:#}", endpoint.name));
            }
            Vec::new()
        });
        let model = |name| Model::new(format!("{name}@{}", endpoint.name), format!("{name} ({})", endpoint.name));
        names.into_iter().map(model).collect::<Vec<_>>()
    });
    lists.concat()
}

fn ask(endpoint: &Endpoint) -> Result<Vec<String>> {
    let settings = ureq::Agent::config_builder().timeout_global(Some(ENDPOINT_TIMEOUT)).max_redirects(0);
    let client = if endpoint.is_local() { settings.proxy(None) } else { settings }.build().new_agent();
    let request = client.get(format!("{}/models", endpoint.openai_base()));
    let mut response = request.header("Authorization", format!("Bearer {}", endpoint.key()?)).call()?;
    let body = response.body_mut().with_config().limit(MAX_LIST_BYTES).read_to_vec()?;
    let listed: Value = serde_json::from_slice(&body).context("its reply is not JSON")?;
    ensure!(listed.get("data").is_some(), "its reply is not a list of models");
    Ok(items_of(&listed["data"]).iter().filter_map(|model| Some(model["id"].as_str()?.to_owned())).collect())
}
