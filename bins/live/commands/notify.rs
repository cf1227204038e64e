//! `live notify`: where notifications go, and whether they arrive.

use std::io::{BufRead, Read};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use live_api::backend::{TestOutcome, TestResult};
use live_model::secret;
use live_os::channels::{Channels, Service, Webhook};
use live_os::config::Config;
use live_os::program::say;
use live_session::gate::guard;
use live_session::server;
use live_store::Store;
use serde::Deserialize;
use serde_json::json;

use crate::output;
use crate::render::{DIM, GREEN, PLAIN, RED};

const EXAMPLES: &str = "Examples:
  live notify                     what is set up
  live notify ntfy                a new private topic on ntfy.sh
  live notify ntfy https://ntfy.example.com/agents --token tk_…
  live notify slack -             reads the webhook's URL from stdin
  live notify discord off
  live notify desktop off
  live notify --test";
/// Longer than the slowest channel may take.
const TEST_TIMEOUT: Duration = Duration::from_secs(45);
const MAX_STDIN_BYTES: u64 = 8192;

/// Set up ntfy, Slack or Discord, and test notifications
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(value_parser = ["ntfy", "slack", "discord", "desktop", "terminal"])]
    channel: Option<String>,
    /// The webhook's URL, an ntfy topic, `-` to read either from stdin, `on` or `off`
    #[arg(requires = "channel")]
    value: Option<String>,
    /// The access token of an ntfy server, or `-` to read it from stdin
    #[arg(long, requires = "channel", conflicts_with = "test")]
    token: Option<String>,
    /// Send a test, and say for each channel that it arrived or why not
    #[arg(long, conflicts_with = "value")]
    test: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { channel, value, token, test, json }: Args) -> Result<()> {
    let store = super::open()?;
    let Some(channel) = channel.clone().filter(|_| !test) else {
        return if test { send_test(&store, channel.as_deref(), json) } else { list(&store, json) };
    };
    guard::require_outside_gated_session(&store, "`live notify`")?;
    let mut channels = Channels::load(store.home())?;
    let Ok(service) = serde_json::from_value::<Service>(channel.as_str().into()) else {
        let switch = if channel == "desktop" { &mut channels.desktop } else { &mut channels.terminal };
        *switch = Some(match value.as_deref() {
            Some("on") => true,
            Some("off") => false,
            _ => bail!("say `live notify {channel} on` or `live notify {channel} off`"),
        });
        channels.save(store.home())?;
        say(format_args!("{channel} notifications are {}", value.unwrap_or_default()));
        return Ok(());
    };
    if value.as_deref() == Some("off") {
        channels.webhooks.remove(&service);
        channels.save(store.home())?;
        say(format_args!("nothing goes to {service} any more"));
        return Ok(());
    }
    let given = match value.filter(|value| value != "on") {
        Some(value) => or_stdin(value)?,
        None if service == Service::Ntfy => own_topic(&channels)?,
        None => bail!("give the webhook's URL: `live notify {service} URL`, or `-` to read it from stdin"),
    };
    let kept_token = channels.webhooks.get(&service).filter(|old| old.url == given).and_then(|old| old.token.clone());
    let webhook = Webhook::new(service, &given, token.map(or_stdin).transpose()?.or(kept_token))?;
    if service == Service::Ntfy {
        let (_, topic) = webhook.ntfy_topic()?;
        let host = webhook.host();
        say(format_args!(
            "in the ntfy app, subscribe to the topic {topic} on {host}; whoever knows its name can read it"
        ));
    }
    channels.webhooks.insert(service, webhook);
    channels.save(store.home())?;
    send_test(&store, Some(&channel), json).with_context(|| format!("{service} is saved, but does not work yet"))
}

/// The topic in use, or else a new one. On a public server its name is its password.
fn own_topic(channels: &Channels) -> Result<String> {
    match channels.webhooks.get(&Service::Ntfy) {
        Some(webhook) => Ok(webhook.url.clone()),
        None => Ok(format!("live-{}", &secret::new()?.replace(secret::MARK, "")[..20])),
    }
}

fn or_stdin(value: String) -> Result<String> {
    if value != "-" {
        return Ok(value);
    }
    let mut line = String::new();
    std::io::stdin().lock().take(MAX_STDIN_BYTES).read_line(&mut line).context("cannot read stdin")?;
    Ok(line.trim().into())
}

fn list(store: &Store, json: bool) -> Result<()> {
    let (channels, script) = (Channels::load(store.home())?, Config::load(store.home())?.notify);
    let devices: Vec<_> =
        store.access_list()?.into_iter().filter(|access| access.push).map(|access| access.name).collect();
    let mut rows = vec![
        ("terminal".to_owned(), channels.terminal != Some(false), "the bell of each session's terminal".to_owned()),
        (
            "desktop".into(),
            channels.shows_on_desktop(script.as_deref()),
            "notify-send or osascript, if there is one".into(),
        ),
        match devices.is_empty() {
            true => ("push".into(), false, "turn it on in the page's Settings".into()),
            false => ("push".into(), true, devices.join(", ")),
        },
    ];
    for service in [Service::Ntfy, Service::Slack, Service::Discord] {
        let hint = || format!("live notify {service}{}", if service == Service::Ntfy { "" } else { " URL" });
        let webhook = channels.webhooks.get(&service);
        rows.push((service.to_string(), webhook.is_some(), webhook.map_or_else(hint, Webhook::host)));
    }
    rows.push(("command".into(), script.is_some(), "`notify` in config.json".into()));
    if json {
        let line = |(channel, on, detail)| output::json(&json!({ "channel": channel, "on": on, "detail": detail }));
        return rows.into_iter().try_for_each(line);
    }
    let state = |on| if on { (GREEN, "on".into()) } else { (DIM, "off".into()) };
    output::table(
        ["CHANNEL", "STATE", "WHERE"],
        rows.into_iter().map(|(name, on, detail)| [(PLAIN, name), state(on), (DIM, detail)]),
    )
}

/// The server sends the test, since its environment and network are those that count.
fn send_test(store: &Store, channel: Option<&str>, json: bool) -> Result<()> {
    #[derive(Deserialize)]
    struct Reply {
        results: Vec<TestResult>,
    }
    guard::require_outside_gated_session(store, "`live notify --test`")?;
    let url = server::ensure(store.home())?.url();
    let (access, token) = store.new_token("live notify --test", &url)?;
    let client: ureq::Agent =
        ureq::Agent::config_builder().proxy(None).timeout_global(Some(TEST_TIMEOUT)).build().into();
    let request = client.post(format!("{url}/api/notify/test")).query_pairs(channel.map(|name| ("channel", name)));
    let reply = request.header("Authorization", format!("Bearer {token}")).send_empty();
    store.revoke(&access.id)?;
    let Reply { results } =
        serde_json::from_reader(reply.context("the server did not send the test")?.into_body().into_reader())?;
    if json {
        results.iter().try_for_each(output::json)?;
    } else {
        let row = |result: &TestResult| {
            let (style, outcome) = match result.outcome {
                TestOutcome::Sent => (GREEN, "sent"),
                TestOutcome::Skipped => (DIM, "skipped"),
                TestOutcome::Failed => (RED, "failed"),
            };
            [(PLAIN, result.channel.clone()), (style, outcome.into()), (PLAIN, result.detail.clone())]
        };
        output::table(["CHANNEL", "TEST", "DETAIL"], results.iter().map(row))?;
    }
    if let Some(failed) = results.iter().find(|result| result.outcome == TestOutcome::Failed) {
        bail!("the test failed for {}: {}", failed.channel, failed.detail);
    }
    let was_sent = results.iter().any(|result| result.outcome == TestOutcome::Sent);
    ensure!(was_sent, "the test went nowhere; set a channel up, as with `live notify {}`", channel.unwrap_or("ntfy"));
    Ok(())
}
