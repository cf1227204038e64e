//! Listing and revoking devices, tokens and shares.

use anyhow::Result;
use live_model::clock::Millis;
use live_model::text;
use live_os::program;
use live_store::{Access, AccessKind, Role, Store};

use crate::output;
use crate::render::{self, DIM, PLAIN, YELLOW};

pub fn print(store: &Store, json: bool, wanted: impl FnMut(&Access) -> bool) -> Result<()> {
    let mut list = store.access_list()?.into_iter().filter(wanted).peekable();
    if json {
        return list.try_for_each(|access| output::json(&access));
    }
    if list.peek().is_none() {
        output::say_none("there are none");
    }
    let rows = list.map(|access| {
        let role = if access.role == Role::Commenter { "commenter" } else { "viewer" };
        let what = match (&access.session, access.kind, access.push) {
            (Some(session), _, _) => format!("{role} of {}", text::short_id(session)),
            (None, AccessKind::Token, _) => "token".into(),
            (None, _, true) => "device, notified".into(),
            (None, _, false) => "device".into(),
        };
        let id = text::short_id(&access.id).into();
        [(YELLOW, id), (PLAIN, access.name), (PLAIN, what), (DIM, when(access.used_at)), (DIM, when(access.expires_at))]
    });
    output::table(["ID", "NAME", "ACCESS", "LAST USED", "EXPIRES"], rows)
}

fn when(at: Option<Millis>) -> String {
    at.map_or("never".into(), |at| render::local_time(at, "%Y-%m-%d %H:%M"))
}

pub fn revoke(store: &Store, id: &str) -> Result<()> {
    let shares = store.revoke(id)?;
    program::say("revoked");
    for share in shares {
        program::say(format_args!("also revoked the link that it made for {}", share.name));
    }
    Ok(())
}
