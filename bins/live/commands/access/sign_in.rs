//! `live url`, `live open` and `live token`: signing the owner in.

use std::io::{IsTerminal, Write, stdout};

use anyhow::Result;
use live_os::program;
use live_session::server::{self, Address};
use live_store::Store;
use serde_json::json;

use super::browser;

#[derive(clap::Args)]
pub struct LinkArgs {
    /// The session to show. By default, the list of all
    id: Option<String>,
}

#[derive(clap::Args)]
#[command(after_help = r#"Example:
  live token --name dashboard --json > access.json
  jq -r '"Authorization: Bearer " + .token' access.json |
    curl -H @- "$(jq -r .url access.json)/api/sessions""#)]
pub struct TokenArgs {
    /// What to call it in `live phone --list`
    #[arg(long, value_name = "N", default_value = "script")]
    name: String,
    /// Print `id`, `url` and `token` as JSON
    #[arg(long)]
    json: bool,
}

fn link(store: &Store, args: LinkArgs) -> Result<String> {
    let session = args.id.map(|id| store.find_session(&id)).transpose()?.map(|session| session.id);
    let address = Address::local(&server::ensure(store.home())?);
    Ok(address.with_code(session.as_deref(), &store.new_code(&address.url)?))
}

pub fn url(store: &Store, args: LinkArgs) -> Result<()> {
    Ok(writeln!(stdout(), "{}", link(store, args)?)?)
}

pub fn open(store: &Store, args: LinkArgs) -> Result<()> {
    let link = link(store, args)?;
    if !browser::open(store.home(), &link)? {
        program::say(format_args!(
            "{} could not open a browser; open this link within five minutes:",
            browser::opener()
        ));
    } else if stdout().is_terminal() {
        // A browser in a snap, or outside WSL, starts but cannot read the file.
        program::say("opened in your browser; if the page does not appear, open this link within five minutes:");
    } else {
        program::say("opened in your browser");
        return Ok(());
    }
    Ok(writeln!(stdout(), "{link}")?)
}

pub fn token(store: &Store, args: TokenArgs) -> Result<()> {
    let url = server::ensure(store.home())?.url();
    let (access, token) = store.new_token(&args.name, &url)?;
    if args.json {
        return Ok(writeln!(stdout(), "{}", json!({ "id": access.id, "url": url, "token": token }))?);
    }
    program::say(format_args!("this token has all your rights; {url} takes it as `Authorization: Bearer TOKEN`"));
    Ok(writeln!(stdout(), "{token}")?)
}
