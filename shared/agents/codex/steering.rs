//! Steering the conversation that Codex's terminal shows, as a second client of its app server.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::{Value, json};

use super::dialogs::Dialogs;
use super::server::Server;
use super::{commands, orders, protocol, screen};
use crate::interrupt::{TIMEOUT, wait_until};
use live_capture::codex::{follow, rollout};
use live_model::event::Body;
use live_model::json::{items_of, text_of};
use live_model::slash::{self, COMMANDS, Invocation, SlashCommand};
use live_session::keeper::{Context, Delivery};
use live_store::{CONVERSATION, Change, Message, TOOL_HOST};

pub struct Steering {
    server: Server,
    /// Launch options that Codex has no flags for. They are applied once the terminal has a conversation.
    opening: Option<Opening>,
    /// The threads heard of, and whether each is a person's: subagents and title requests have threads too.
    threads: HashMap<String, bool>,
    current: Option<String>,
    subscribed: Option<String>,
    /// The conversation that a hook last saw a prompt in.
    prompted: Option<String>,
    /// The message that waits for its receipt, and the turn that it joined.
    sent: Option<(Message, String)>,
    dialogs: Dialogs,
    announced: bool,
}

pub struct Opening {
    pub plan: bool,
    pub briefing: Option<String>,
    /// The first prompt, which has to wait for the other two.
    pub prompt: Option<String>,
}

impl Steering {
    pub fn new(server: Server, opening: Option<Opening>) -> Self {
        let (threads, dialogs) = Default::default();
        Self {
            server,
            opening,
            threads,
            current: None,
            subscribed: None,
            prompted: None,
            sent: None,
            dialogs,
            announced: false,
        }
    }

    /// Handles the server's messages, and returns whether there were any.
    pub fn listen(&mut self, context: &Context) -> Result<bool> {
        let prompted = context.note(CONVERSATION)?;
        if !std::mem::replace(&mut self.announced, true) {
            context.record(vec![Change::note(TOOL_HOST, self.server.pid().to_string())])?;
            self.prompted.clone_from(&prompted);
        }
        if prompted != self.prompted {
            self.current = prompted.clone().or(self.current.take());
            self.prompted = prompted;
        }
        let mut heard = false;
        while let Some(message) = self.server.next(&context.waker)? {
            heard = true;
            self.handle(context, &message)?;
        }
        Ok(heard)
    }

    fn handle(&mut self, context: &Context, message: &Value) -> Result<()> {
        let params = &message["params"];
        let id = text_of(&params["threadId"]);
        match text_of(&message["method"]) {
            "thread/started" => self.add_thread(context, &params["thread"]),
            // Nothing announces a resume, but it loads the thread, or has its goal sent again.
            "thread/status/changed" if params["status"]["type"] == "notLoaded" => Ok(()),
            "thread/status/changed" if !self.threads.contains_key(id) => self.look_up(context, id),
            "thread/goal/cleared" if self.threads.get(id) == Some(&true) && !self.is_current(id) => {
                self.look_up(context, id)
            }
            "thread/status/changed" if self.is_current(id) => self.subscribe(id),
            protocol::QUESTIONS | protocol::COMMAND | protocol::ELICITATION => {
                self.dialogs.ask(context, message, self.server.writer.clone())
            }
            commands::CHANGED => self.record_commands(context),
            "serverRequest/resolved" => {
                self.dialogs.resolved(&params["requestId"]);
                Ok(())
            }
            "turn/completed" => {
                self.dialogs.abandon(id);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn is_current(&self, id: &str) -> bool {
        self.current.as_deref() == Some(id)
    }

    fn look_up(&mut self, context: &Context, id: &str) -> Result<()> {
        // A short-lived thread can be gone by now.
        self.server
            .call("thread/read", json!({"threadId": id}))
            .map_or(Ok(()), |read| self.add_thread(context, &read["thread"]))
    }

    fn add_thread(&mut self, context: &Context, thread: &Value) -> Result<()> {
        let id = protocol::thread_id(thread)?;
        let is_main = thread["ephemeral"] != true && !protocol::is_subagent(thread);
        self.threads.insert(id.clone(), is_main);
        if !is_main {
            return Ok(());
        }
        let earlier = self.current.replace(id.clone());
        let (noted, mut changes) = (context.note(CONVERSATION)?, Vec::new());
        if let Some(path) = thread["path"].as_str() {
            changes = follow::one(&context.store, &context.session, path, None)?;
            // A new conversation has no file until its first prompt, and cannot be resumed before.
            if Path::new(path).exists() {
                // First, so that the divider comes before its turns.
                changes.splice(0..0, follow::conversation(&id, path));
                changes.extend((noted.as_ref() != Some(&id)).then(Change::imported));
                // A conversation that ended in a crash has a turn with no end.
                changes.extend((thread["status"]["type"] == "idle").then_some(Change::Working(false)));
                self.subscribe(&id)?;
            } else if earlier.is_some_and(|earlier| earlier != id) && noted.is_some_and(|noted| noted != id) {
                changes.extend(Change::conversation_cleared());
                changes.push(Change::PermissionMode("default".into()));
            }
        }
        changes.extend(thread["model"].as_str().map(|model| Body::Model { model: model.into() }.into()));
        // A new conversation has no rollout to name its mode yet.
        let has_mode = changes.iter().any(|change| matches!(change, Change::PermissionMode(_)))
            || context.store.session(&context.session)?.permission_mode.is_some();
        changes.extend((!has_mode).then(|| Change::PermissionMode("default".into())));
        context.record(changes)?;
        self.record_commands(context)?;
        let Some(Opening { plan, briefing, prompt }) = self.opening.take() else { return Ok(()) };
        if plan {
            self.set_mode(context, thread, true)?;
        }
        if let Some(briefing) = briefing {
            self.server.call("thread/inject_items", protocol::briefing(&id, &briefing))?;
        }
        prompt.map_or(Ok(()), |prompt| self.server.call("turn/start", protocol::turn(&id, &[prompt], None)).map(drop))
    }

    /// Has the thread's questions sent here too. That fails until its first turn, and is tried again then.
    fn subscribe(&mut self, id: &str) -> Result<()> {
        let resume = json!({"threadId": id, "excludeTurns": true});
        if self.subscribed.as_deref() != Some(id) && self.server.call("thread/resume", resume).is_ok() {
            // A subscriber keeps a thread loaded, and so locked against a resume elsewhere.
            if let Some(earlier) = self.subscribed.replace(id.into()) {
                self.server.call("thread/unsubscribe", json!({"threadId": earlier}))?;
            }
        }
        Ok(())
    }

    /// Deals with a message whose turn has ended without it. Call it once the rollout has been read.
    pub fn check_receipt(&mut self, context: &Context) -> Result<()> {
        let (store, session) = (&context.store, &context.session);
        let Some((message, turn)) = &self.sent else { return Ok(()) };
        if store.has_key(session, &format!("{}{turn}", rollout::ABORT))? {
            // An interrupt throws away what the model has not seen yet.
            store.requeue_message(session, &message.id)?;
        } else if self.server.is_gone() || store.has_key(session, &format!("{}{turn}", rollout::TURN_END))? {
            // This has no effect on a message that already has its receipt.
            context.record(vec![message.failed("Codex ended the turn without taking the message").into()])?;
        } else {
            return Ok(());
        }
        self.sent = None;
        Ok(())
    }

    /// Gives a result to the calls that Codex never ran. Call it between turns, once the rollout has been read.
    pub fn close_dropped_calls(&mut self, context: &Context) -> Result<()> {
        let dropped = super::unfinished::close(&context.store, &context.session, || {
            let listed = self.server.call("thread/backgroundTerminals/list", json!({"threadId": self.current}));
            items_of(&listed.unwrap_or_default()["data"]).iter().map(|it| text_of(&it["itemId"]).into()).collect()
        });
        // The calls of a turn that has begun meanwhile are only about to run.
        if dropped.is_empty() || context.store.session(&context.session)?.is_in_turn() {
            return Ok(());
        }
        context.record(dropped)
    }

    pub fn is_ready(&self) -> bool {
        self.current.is_some() || self.server.is_gone()
    }

    pub fn has_active_turn(&mut self) -> bool {
        let Some(thread) = &self.current else { return false };
        let read = self.server.call("thread/read", json!({"threadId": thread}));
        read.is_ok_and(|read| read["thread"]["status"]["type"] == "active")
    }

    fn thread(&self) -> Result<String> {
        self.current.clone().context("Codex has not opened a conversation yet")
    }

    /// Starts a turn, or joins the running one. The draft in the terminal stays as it is.
    pub fn deliver(&mut self, context: &Context, message: &Message) -> Result<Delivery> {
        let client_id = rollout::client_id(&context.session, &message.id);
        match self.server.call("turn/start", protocol::turn(&self.thread()?, &[message.signed()], Some(client_id))) {
            Ok(started) => {
                self.sent = Some((message.clone(), text_of(&started["turn"]["id"]).into()));
                Ok(Delivery::Sent)
            }
            Err(error) if protocol::is_turn_conflict(&error) => Ok(Delivery::Later),
            Err(error) => bail!("Codex refused the message: {error:#}"),
        }
    }

    pub fn interrupt(&mut self, context: &Context) -> Result<()> {
        let spared = orders::calls_of_earlier_turns(&context.store, &context.session)?;
        let mut call = |method: &str, params| self.server.call(method, params);
        // A turn that has only just started does not show as active yet.
        if let Some(thread) = &self.current {
            protocol::interrupt(&mut call, &json!(thread), "")?;
        }
        orders::stop_threads(call, &spared)
    }

    fn record_commands(&mut self, context: &Context) -> Result<()> {
        let cwd = context.store.session(&context.session)?.cwd;
        let listed = commands::list(|method, params| self.server.call(method, params), cwd.as_ref());
        context.record(vec![Change::json_note(COMMANDS, &slash::offered(listed))])
    }

    pub fn run_command(&mut self, context: &Context, command: &Invocation) -> Result<()> {
        let thread = self.thread()?;
        if command.name == SlashCommand::clear().name {
            screen::clear(&context.terminal()?)?;
            let has_moved = || self.listen(context).map(|_| !self.is_current(&thread));
            ensure!(wait_until(TIMEOUT, has_moved)?, "Codex did not start a new conversation");
            return Ok(());
        }
        let cwd = context.store.session(&context.session)?.cwd;
        commands::start(|method, params| self.server.call(method, params), (&thread, cwd.as_ref()), command, None)
    }

    pub fn switch_plan(&mut self, context: &Context, on: bool) -> Result<()> {
        let read = self.server.call("thread/read", json!({"threadId": self.thread()?}))?;
        self.set_mode(context, &read["thread"], on)
    }

    fn set_mode(&mut self, context: &Context, thread: &Value, plan: bool) -> Result<()> {
        let mode = protocol::mode(plan, &thread["model"], &thread["reasoningEffort"]);
        self.server.call("thread/settings/update", json!({"threadId": thread["id"], "collaborationMode": mode}))?;
        context.record(vec![Change::PermissionMode(text_of(&mode["mode"]).into())])
    }

    pub fn switch_model(&mut self, context: &Context, name: &str) -> Result<()> {
        let thread = self.thread()?;
        orders::switch_model(|method, params| self.server.call(method, params), &thread, name)?;
        context.record(vec![Body::Model { model: name.into() }.into()])
    }
}
