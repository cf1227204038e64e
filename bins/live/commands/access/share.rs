//! `live share`: guests' links.

use anyhow::Result;
use live_os::program::say;
use live_session::server::{self, Address};
use live_store::{NewShare, Role, Store};
use serde_json::json;

use super::listing;
use crate::output;

const EXAMPLES: &str = "Examples:
  live share 9c41
  live share 9c41 --name reviewer --role commenter --expires 2h
  live share --list
  live share --revoke 7c1e";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The session, or a unique prefix of its id. By default, this project's
    id: Option<String>,
    /// A viewer watches. A commenter also sends messages and answers requests
    #[arg(long, default_value = "viewer", value_parser = ["viewer", "commenter"])]
    role: String,
    /// The name on the guest's messages and answers
    #[arg(long, value_name = "N", default_value = "guest")]
    name: String,
    /// End it after this long, such as 30m, 2h or 7d. By default it lasts until it is revoked
    #[arg(long, value_name = "TIME", value_parser = live_os::env::parse_seconds)]
    expires: Option<u64>,
    /// List the links of all sessions, or of this one
    #[arg(long)]
    list: bool,
    /// End a link, by its id in the list
    #[arg(long, value_name = "SHARE", conflicts_with = "list")]
    revoke: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(store: &Store, args: Args) -> Result<()> {
    if let Some(id) = &args.revoke {
        return listing::revoke(store, id);
    }
    if args.list {
        let session = args.id.map(|id| store.find_session(&id)).transpose()?.map(|session| session.id);
        return listing::print(store, args.json, |access| {
            access.session.is_some() && (session.is_none() || access.session == session)
        });
    }
    let session = &crate::which::session(store, args.id.as_deref())?.id;
    let (home, role) = (store.home(), serde_json::from_value(args.role.into())?);
    let server = server::ensure(home)?;
    let (address, wanted) =
        (Address::widest(home, &server), NewShare { role, name: args.name, expires_in: args.expires });
    let (share, token) = store.share(session, &wanted, &address.url, None)?;
    let link = address.with_token(session, &token);
    if role == Role::Commenter {
        say(format_args!(
            "{} can steer the agent and allow its requests, and so can have commands run as you",
            share.name
        ));
    }
    if args.json {
        let (id, expires_at) = (share.id, share.expires_at);
        return output::json(
            &json!({ "id": id, "url": server.url(), "token": token, "link": link, "expires_at": expires_at }),
        );
    }
    say(format_args!(
        "anyone with this link sees the whole session, with known kinds of secret masked; `live share --revoke {}` ends it",
        live_model::text::short_id(&share.id)
    ));
    if address.url == server.url() && live_link::Membership::path(home).exists() {
        say("it works on this machine only; `live hub share --guest NAME` makes a link through your hub");
    } else if address.url == server.url() {
        say("it works on this machine only; run `live phone` first for a link that other devices can open");
    }
    output::styled(&format!("{link}\n"))
}
