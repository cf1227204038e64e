//! The commands that let people and scripts into the hub, as this machine's member.

use std::io::{IsTerminal, stdout};

use anyhow::{Context, Result};
use live_link::Membership;
use live_model::json::{items_of, text_of};
use live_model::text;
use live_os::program::say;
use live_store::Store;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::output;

#[derive(clap::Args)]
pub struct Pair {
    /// The session to show, on any machine. `live join` takes such a link too
    id: Option<String>,
    /// Print `link` as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Token {
    /// What to call it in the hub's Settings
    #[arg(long, value_name = "N", default_value = "script")]
    name: String,
    /// Print `id`, `url` and `token` as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Share {
    /// The session, or a unique prefix of its id. By default, this project's
    id: Option<String>,
    /// A member's name, or `team` for all members
    #[arg(long, value_name = "NAME", group = "whom")]
    with: Option<String>,
    /// Print a link for a guest of this name, who needs no membership
    #[arg(long, value_name = "NAME", group = "whom")]
    guest: Option<String>,
    /// Stop sharing it with this member, or with `team`
    #[arg(long, value_name = "NAME", group = "whom")]
    remove: Option<String>,
    /// A viewer watches. A commenter also sends messages and answers requests
    #[arg(long, default_value = "viewer", value_parser = ["viewer", "commenter"])]
    role: String,
    /// End a guest's link after this long, such as 30m, 2h or 7d
    #[arg(long, value_name = "TIME", value_parser = live_os::env::parse_seconds, requires = "guest")]
    expires: Option<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The hub's words are not trusted to be safe for a terminal.
fn print_line(field: &Value) -> Result<()> {
    output::styled(&format!("{}\n", text::visible(text_of(field))))
}

pub fn pair(membership: &Membership, args: Pair) -> Result<()> {
    let path = |id: &String| format!("sessions/{}/events?last=0&requests=0", utf8_percent_encode(id, NON_ALPHANUMERIC));
    let page = args.id.as_ref().map(|id| membership.call("GET", &path(id), &Value::Null)).transpose()?;
    let mut reply = membership.call("POST", "hub/links", &json!({}))?;
    if let Some(page) = page {
        reply = json!({ "link": text_of(&reply["link"]).replacen("/#", &format!("/s/{}#", text_of(&page["session"]["id"])), 1) });
    }
    if args.json {
        return output::json(&reply);
    }
    if stdout().is_terminal() {
        output::styled(&output::qr_code(text_of(&reply["link"]))?)?;
    }
    say(format_args!(
        "this link works once, for five minutes, as {}: open it, or give it to `live hub join`",
        membership.member
    ));
    print_line(&reply["link"])
}

pub fn token(membership: &Membership, args: Token) -> Result<()> {
    let mut reply = membership.call("POST", "hub/tokens", &json!({ "name": args.name }))?;
    reply.as_object_mut().context("the hub gave no token")?.insert("url".into(), membership.hub.url.as_str().into());
    if args.json {
        return output::json(&reply);
    }
    say(format_args!(
        "this token has all your rights; {} takes it as `Authorization: Bearer TOKEN`",
        membership.hub.url
    ));
    print_line(&reply["token"])
}

pub fn share(store: &Store, membership: &Membership, args: Share) -> Result<()> {
    let session = crate::which::session(store, args.id.as_deref())?;
    anyhow::ensure!(membership.sends(&session), "this session is left out of the hub; see `live hub status`");
    let path = |rest: &str| format!("sessions/{}/{rest}", session.id);
    let reply = match (&args.with, &args.guest, &args.remove) {
        (Some(name), ..) => membership.call("POST", &path("members"), &json!({ "name": name, "role": args.role }))?,
        (_, Some(name), _) => membership.call(
            "POST",
            &path("shares"),
            &json!({ "name": name, "role": args.role, "expires_in": args.expires }),
        )?,
        (.., Some(name)) => membership.call(
            "DELETE",
            &path(&format!("members/{}", utf8_percent_encode(name, NON_ALPHANUMERIC))),
            &Value::Null,
        )?,
        _ => membership.call("GET", &path("members"), &Value::Null)?,
    };
    if let Some(name) = args.with.as_ref().or(args.guest.as_ref()).filter(|_| args.role == "commenter") {
        say(format_args!("{name} can steer the agent and allow its requests, and so can have commands run as you"));
    }
    let members = items_of(&reply["members"]);
    match (args.guest.is_some(), args.json) {
        (true, true) => output::json(&reply),
        (true, false) => print_line(&reply["link"]),
        (false, true) => members.iter().try_for_each(output::json),
        (false, false) if members.is_empty() => output::styled("It is shared with no member.\n"),
        (false, false) => {
            let row = |member: &Value| {
                ["role", "name"].map(|field| (anstyle::Style::new(), text_of(&member[field]).to_owned()))
            };
            output::table(["ROLE", "SHARED WITH"], members.iter().map(row))
        }
    }
}

pub fn audit(membership: &Membership) -> Result<()> {
    let mut after = 0;
    loop {
        let page = membership.call("GET", &format!("hub/audit?after={after}"), &Value::Null)?;
        let entries = items_of(&page["entries"]);
        entries.iter().try_for_each(output::json)?;
        match entries.last().and_then(|last| last["number"].as_i64()).filter(|_| page["more"] == true) {
            Some(last) => after = last,
            None => return Ok(()),
        }
    }
}
