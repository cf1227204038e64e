//! The hooks' part in getting messages to Claude: the choice of route, the wording, and the receipts.

use anyhow::Result;

use super::notes::{self, AFTER_ESC};
use super::{payload, tools};
use crate::{Hook, SessionLog, open_calls};
use live_model::event::{Body, NewEvent};
use live_model::text;
use live_os::env;
use live_store::{Change, Message};

/// In this mode a dialog would hold each message that comes by the inbox.
pub const BYPASS_MODE: &str = "bypassPermissions";

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Plugin,
    Inbox,
    /// In the reply of the next hook that can carry it.
    Hook,
    /// The plugin, once the person has typed a prompt.
    Later,
}

impl Route {
    pub fn choose(note: impl Fn(&str) -> Option<String>, permission_mode: Option<&str>) -> Self {
        let has_plugin = env::channel_enabled() && note(notes::PLUGIN_LOADED).is_some();
        let has_inbox = permission_mode != Some(BYPASS_MODE) && note(notes::INBOX_SOCKET).is_some();
        match (has_plugin, has_inbox) {
            (true, _) if note(AFTER_ESC).is_none() => Self::Plugin,
            (_, true) => Self::Inbox,
            (true, false) => Self::Later,
            (false, false) => Self::Hook,
        }
    }
}

/// The owner's words are the user's own. Claude refuses a prompt that starts with `/` from a plugin.
pub fn wording(message: &Message) -> String {
    match message.from.is_owner() {
        true if message.text.trim_start().starts_with('/') => message.signed(),
        true => message.text.clone(),
        false => format!("[{}, a guest] {}", message.from.name, message.text),
    }
}

/// Claude drops a repeat of its last message, so each gets a tag. The tag also identifies its receipt.
pub fn inbox_tag(message: &Message) -> String {
    format!("(message {})", text::short_id(&text::digest(&message.id)))
}

/// The message that a submitted prompt is, with the changes that this brings.
pub fn recognise(hook: &Hook, prompt: &str) -> Option<(Message, Vec<Change>)> {
    hook.sent_messages().into_iter().find_map(|message| {
        if prompt.contains(&inbox_tag(&message)) {
            let receipt = message.delivered().into();
            return Some((message, vec![receipt]));
        }
        // The plugin gives the receipt, since another hook may yet block the prompt.
        (prompt.trim() == wording(&message).trim()).then(|| (message, Vec::new()))
    })
}

pub fn is_after_esc(hook: &Hook) -> bool {
    hook.note(AFTER_ESC).is_some()
}

pub fn person_typed() -> Change {
    Change::forget(AFTER_ESC)
}

/// Records the plugin's word on a message that it submitted.
pub fn outcome(hook: &Hook) -> Result<Vec<Change>> {
    let id = hook.text("message").to_owned();
    Ok(match (hook.payload["dropped"].as_str(), hook.store) {
        (None, _) => vec![Body::MessageDelivered { message: id, shown: false }.into()],
        (Some(_), Some(store)) if hook.payload["after_esc"] == true => {
            store.record(hook.session, vec![Change::note(AFTER_ESC, "")])?;
            store.requeue_message(hook.session, &id)?;
            let waits = Route::choose(|name| hook.note(name), mode(hook).as_deref()) == Route::Later;
            let notice = "claude was stopped with Esc, so messages wait until a prompt is typed in its terminal";
            // The note's change also wakes the keeper.
            let mut changes = vec![Change::note(AFTER_ESC, id)];
            changes.extend(waits.then(|| NewEvent::notice(notice).into()));
            changes
        }
        (Some(why), _) => vec![Body::MessageFailed { message: id, reason: format!("claude dropped it: {why}") }.into()],
    })
}

fn mode(hook: &Hook) -> Option<String> {
    let given = hook.payload["permission_mode"].as_str().map(str::to_owned);
    given.or_else(|| hook.store?.session(hook.session).ok()?.permission_mode)
}

/// Whether the hook at the end of the running step is the quickest route. Claude would keep the plugin's prompt
/// back for one more step after a question or a plan. After Esc, the inbox would credit another session.
pub fn step_carries_messages(log: SessionLog) -> bool {
    log.note(AFTER_ESC).is_some() || open_calls::of::<()>(log, None).iter().any(|open| tools::is_dialog(&open.tool))
}

/// Takes the queued messages if this hook is their route, and gives the text to add to its reply.
pub fn take_for_hook(hook: &Hook, changes: &mut Vec<Change>) -> Option<String> {
    let is_only_route = || Route::choose(|name| hook.note(name), mode(hook).as_deref()) == Route::Hook;
    let can_carry = payload::subagent(hook).is_none()
        && match hook.text("hook_event_name") {
            "UserPromptSubmit" | "Stop" => is_only_route(),
            "PostToolBatch" => is_only_route() || step_carries_messages(hook.log()),
            _ => false,
        };
    let messages = if can_carry { hook.take_messages(changes) } else { Vec::new() };
    if messages.is_empty() {
        return None;
    }
    // Context from `Stop` makes the turn go on.
    changes.retain(|change| !matches!(change, Change::Event(event) if event.content.body == Body::TurnEnd));
    Some(format!("Messages from people who are following this session:\n\n{}", messages.join("\n\n")))
}
