//! `live url`, `live open` and `live token`: the owner's ways in.

use std::io::{Write, stdout};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use live::server::{self, Address};
use live::store::Store;
use live::{env, process, program};
use serde_json::json;

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
/// An opener that fails does so at once. One that works may last as long as the browser.
const OPENER_PATIENCE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct LinkArgs {
    /// The session to show. By default, the list of all
    id: Option<String>,
}

#[derive(clap::Args)]
#[command(after_help = r#"Example:
  live token --name dashboard --json > access.json
  curl -H "Authorization: Bearer $(jq -r .token access.json)" \
    "$(jq -r .url access.json)/api/sessions""#)]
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
    let server = server::ensure(store.home())?;
    Ok(Address::local(&server).with_code(session.as_deref(), &store.new_code()?))
}

pub fn url(store: &Store, args: LinkArgs) -> Result<()> {
    Ok(writeln!(stdout(), "{}", link(store, args)?)?)
}

pub fn open(store: &Store, args: LinkArgs) -> Result<()> {
    let link = link(store, args)?;
    let opener = env::text("BROWSER").unwrap_or_else(|| OPENER.into());
    if open_with(&opener, &link) {
        program::say("opened in your browser");
        return Ok(());
    }
    program::say(format_args!("{opener} could not open a browser; open this link within five minutes:"));
    Ok(writeln!(stdout(), "{link}")?)
}

fn open_with(opener: &str, link: &str) -> bool {
    let Ok(mut child) = process::spawn_detached(Command::new(opener).arg(link), Stdio::null()) else { return false };
    let deadline = Instant::now() + OPENER_PATIENCE;
    while Instant::now() < deadline {
        if let Ok(Some(status)) = child.try_wait() {
            return status.success();
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}

pub fn token(store: &Store, args: TokenArgs) -> Result<()> {
    let url = server::ensure(store.home())?.url();
    let (access, token) = store.new_token(&args.name)?;
    if args.json {
        return Ok(writeln!(stdout(), "{}", json!({ "id": access.id, "url": url, "token": token }))?);
    }
    program::say(format_args!("this token has all your rights; {url} takes it as `Authorization: Bearer TOKEN`"));
    Ok(writeln!(stdout(), "{token}")?)
}
