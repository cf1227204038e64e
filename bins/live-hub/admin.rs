//! The commands of whoever runs the hub. They work on its database, whether or not it is serving.

use std::io::{Write, stdout};

use anyhow::{Context, Result};
use live_model::text;
use live_os::program::say;
use serde::Serialize;
use serde_json::json;

use crate::database::{self, Database};
use crate::db::Db;
use crate::store::{audit, machines, members, settings};

/// Who these commands are in the audit log.
const BY: &str = "live-hub";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a link that joins a machine, or signs a browser in, as this member. It works once, for a week
    Invite {
        name: String,
        /// Let them invite and remove members, remove machines, and read the whole audit log
        #[arg(long)]
        admin: bool,
        /// The hub's address. By default that of `serve`
        #[arg(long, value_parser = database::origin)]
        url: Option<String>,
        /// Print `member` and `link` as JSON
        #[arg(long)]
        json: bool,
    },
    /// List the members, or remove one with their machines and sessions
    Members(Listing),
    /// List the machines, or remove one with its sessions
    Machines(Listing),
    /// Print the audit log as JSON Lines
    Audit {
        /// Only the entries after the one with this number
        #[arg(long, value_name = "N", default_value_t = 0)]
        after: i64,
    },
}

#[derive(clap::Args)]
pub struct Listing {
    /// Remove this one, with effect at once
    #[arg(long, value_name = "NAME")]
    remove: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(command: Command, database: Database) -> Result<()> {
    let db = database.open(matches!(command, Command::Invite { url: Some(_), .. }))?;
    match command {
        Command::Invite { name, admin, url, json } => invite(&db, &name, admin, url, json),
        Command::Members(Listing { remove: Some(name), .. }) => {
            db.write(|tx| members::remove(tx, &name, BY))?;
            removed(&db, &name)
        }
        Command::Machines(Listing { remove: Some(name), .. }) => {
            db.write(|tx| machines::remove(tx, &machines::find(tx, None, &name)?, BY))?;
            removed(&db, &name)
        }
        Command::Members(Listing { json, .. }) => print(members::list(&db.read()?)?, json, |member| {
            let (role, state) =
                (if member.admin { "admin" } else { "member" }, if member.joined { "joined" } else { "invited" });
            format!("{role:6}  {state:7}  {}", member.name)
        }),
        Command::Machines(Listing { json, .. }) => print(machines::list(&db.read()?, None)?, json, |machine| {
            let (id, state) = (text::short_id(&machine.id), if machine.online { "online" } else { "offline" });
            format!("{id}  {state:7}  {:6}  {} ({})", machine.allow.to_string(), machine.name, machine.owner)
        }),
        Command::Audit { mut after } => loop {
            let entries = audit::after(&db.read()?, None, after)?;
            let Some(last) = entries.last() else { return Ok(()) };
            after = last["number"].as_i64().context("an entry has no number")?;
            print(entries, true, |_| String::new())?;
        },
    }
}

fn invite(db: &Db, name: &str, admin: bool, url: Option<String>, json: bool) -> Result<()> {
    let link = db.write(|tx| {
        let url = url.or(settings::get(tx, settings::URL)?).or(settings::get(tx, settings::LISTENING)?);
        members::invite(tx, name, admin, &url.context("this hub has not served yet; give its address with --url")?, BY)
    })?;
    if json {
        return Ok(writeln!(stdout(), "{}", json!({ "member": name, "link": link }))?);
    }
    say(format_args!("{name} can use this link once, within a week: with `live hub join LINK`, or in a browser"));
    Ok(writeln!(stdout(), "{link}")?)
}

fn removed(db: &Db, name: &str) -> Result<()> {
    db.ring();
    say(format_args!("removed {name}"));
    Ok(())
}

fn print<T: Serialize>(items: Vec<T>, json: bool, line: impl Fn(&T) -> String) -> Result<()> {
    items.iter().try_for_each(|item| {
        Ok(writeln!(stdout(), "{}", if json { serde_json::to_string(item)? } else { line(item) })?)
    })
}
