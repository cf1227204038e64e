//! The keeper's side of a Copilot session.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use super::args::Args;
use super::dialogs::Dialogs;
use super::gate::NO_DENIALS;
use super::link::Link;
use super::prompts::Prompts;
use super::settings;
use crate::hook_wiring::report_missing_hooks;
use crate::interrupt::{self, is_idle};
use crate::step_gate;
use live_capture::copilot::transcript::{self, FLUSH_TIMEOUT};
use live_capture::copilot::{FORMAT, LINKED, NAME, STARTED, folder};
use live_capture::{SessionLog, follower};
use live_model::clock;
use live_model::event::{Body, NewEvent};
use live_model::json::{items_of, text_of};
use live_model::need::Need;
use live_model::slash::{self, COMMANDS, Invocation, SlashCommand};
use live_model::text::is_listed;
use live_os::env;
use live_session::keeper::{Context, Delivery, Driver, Hold};
use live_store::{Change, Gating, Message, State};
use live_terminal::dialog;

const POLL: Duration = Duration::from_millis(100);
/// Copilot tries a rate-limited request again for minutes, and shows nothing of it. After this long the owner is told.
const RATE_LIMIT_PATIENCE: Duration = Duration::from_secs(10);
/// The built-in commands that open no dialog, widen no permission, and whose point is not what they print.
const BUILT_IN_COMMANDS: &str = "compact init review security-review research fleet rename";

#[derive(Default)]
pub struct CopilotDriver {
    /// Only a launched, interactive run has one.
    link: Option<Link>,
    /// Whether the user has deny rules. For drop-in hooks that is found out as the keeper starts.
    has_denials: Option<bool>,
    has_begun: bool,
    was_linked: bool,
    dialogs: Dialogs,
    prompts: Prompts,
    /// When the extension reported the end of Copilot's work, and the log's length then.
    idle_since: Option<(Instant, i64)>,
    has_missed_hooks: bool,
    /// Since when the model has answered each request with a rate limit.
    rate_limited: Option<Instant>,
}

impl CopilotDriver {
    pub fn launched(link: Option<Link>, has_denials: bool) -> Self {
        Self { link, has_denials: Some(has_denials), ..Self::default() }
    }

    fn order(&mut self, order: &str, details: Value) -> Result<()> {
        self.link.as_mut().context("only an interactive `live copilot` takes this order")?.order(order, details)
    }

    fn is_linked(&self) -> bool {
        self.link.as_ref().is_some_and(Link::is_connected)
    }

    fn hear(&mut self, context: &Context, report: &Value) -> Result<()> {
        let (data, is_mains) = (&report["data"], report["agentId"].is_null());
        let changes = match text_of(&report["type"]) {
            // The gate is in the same plugin.
            "joined" => transcript::mode(&data["mode"]).into_iter().chain([Change::GateWorks]).collect(),
            "commands" => {
                let is_offered =
                    |found: &&Value| found["kind"] == "skill" || is_listed(BUILT_IN_COMMANDS, text_of(&found["name"]));
                let listed = Value::from_iter(items_of(&data["commands"]).iter().filter(is_offered).cloned());
                let all = [SlashCommand::clear()].into_iter().chain(SlashCommand::read_all(&listed));
                vec![Change::json_note(COMMANDS, &slash::offered(all))]
            }
            "tasks" => Vec::from_iter(Change::tasks(&data["rows"], "title")),
            // The transcript has these too, but is followed only from the first prompt.
            "session.mode_changed" if is_mains => Vec::from_iter(transcript::mode(&data["newMode"])),
            "session.model_change" if is_mains => vec![Body::Model { model: text_of(&data["newModel"]).into() }.into()],
            "model.call_failure" | "assistant.usage" => {
                self.rate_limited = (data["statusCode"] == 429).then(|| self.rate_limited.unwrap_or_else(Instant::now));
                return Ok(());
            }
            "user.message" | "assistant.turn_start" => {
                self.idle_since.take_if(|_| is_mains);
                return Ok(());
            }
            "session.idle" if is_mains => {
                self.rate_limited = None;
                if context.note(STARTED)?.is_none() && !std::mem::replace(&mut self.has_missed_hooks, true) {
                    report_missing_hooks(context, NAME)?;
                }
                self.idle_since = Some((Instant::now(), context.store.session(&context.session)?.last_seq));
                Vec::new()
            }
            _ => return self.dialogs.hear(context, report),
        };
        context.record(changes)
    }

    /// Ends a turn that the transcript leaves open, such as one whose prompt another hook has blocked, or one whose
    /// next step began just as it was interrupted.
    fn end_stale_turn(&mut self, context: &Context) -> Result<()> {
        let Some((_, length)) = self.idle_since.take_if(|(since, _)| since.elapsed() > FLUSH_TIMEOUT) else {
            return Ok(());
        };
        let session = context.store.session(&context.session)?;
        if session.working && session.last_seq == length {
            let mut steps = FORMAT.steps(SessionLog::new(&context.store, &context.session));
            transcript::end_turn(&mut steps, "the turn ended");
            context.record([steps.changes, vec![Change::Working(false)]].concat())?;
        } else if session.working && context.note(transcript::TURN)?.is_some() {
            // The transcript was late. Copilot has reported no new work.
            self.idle_since = Some((Instant::now(), session.last_seq));
        }
        Ok(())
    }
}

/// Whether the Copilot that runs drop-in hooks has deny rules. Only its command line shows some of them.
fn finds_denials(context: &Context) -> Option<bool> {
    let session = context.store.session(&context.session).ok()?;
    let shown = Command::new("ps").args(["-ww", "-o", "args=", "-p", &session.agent_pid?.to_string()]).output().ok()?;
    let words = Vec::from_iter(String::from_utf8_lossy(&shown.stdout).split_whitespace().map(str::to_owned));
    // A prompt's words cannot be told from options here, and `--` among them would hide the rest.
    let flags = Vec::from_iter(words.iter().filter(|word| word.starts_with("--deny")).cloned());
    Some(words.is_empty() || settings::has_denials(&Args::parse(&flags), &folder(None).ok()?, session.cwd.as_ref()))
}

impl Driver for CopilotDriver {
    fn follow(&mut self, context: &Context) -> Result<Option<Duration>> {
        if !std::mem::replace(&mut self.has_begun, true)
            && self.has_denials.or_else(|| finds_denials(context)) == Some(false)
        {
            context.record(vec![Change::note(NO_DENIALS, "")])?;
        }
        FORMAT.catch_up(&context.store, &context.session)?;
        let reports = self.link.as_mut().map(|link| link.reports(&context.waker)).unwrap_or_default();
        // One report's fault must not lose the others.
        Vec::from_iter(reports.iter().map(|report| self.hear(context, report))).into_iter().collect::<Result<()>>()?;
        let takes_messages = self.is_linked() && env::channel_enabled();
        if std::mem::replace(&mut self.was_linked, takes_messages) != takes_messages {
            context.record(vec![Change::Note { name: LINKED.into(), value: takes_messages.then(String::new) }])?;
        }
        self.end_stale_turn(context)?;
        let session = context.store.session(&context.session)?;
        if let Some(link) = &mut self.link {
            self.dialogs.pass_answers_on(context, link)?;
            if session.wired_gating != Gating::Off {
                self.prompts.follow(context)?;
            }
        }
        // The transcript lags, so it is read for a while after the last event too.
        let is_recent = clock::now() - session.updated_at < FLUSH_TIMEOUT.as_millis() as i64;
        Ok((session.state != State::Idle || is_recent || self.idle_since.is_some()).then_some(POLL))
    }

    fn dialog(&mut self, context: &Context) -> Option<Need> {
        match context.screen() {
            _ if self.rate_limited.is_some_and(|since| since.elapsed() > RATE_LIMIT_PATIENCE) => Some(Need::RateLimit),
            Some(shown) => dialog::menu(&shown),
            None => SessionLog::new(&context.store, &context.session)
                .notes(transcript::PROMPTS)
                .first()
                .map(|_| Need::Dialog),
        }
    }

    fn hold(&mut self, context: &Context) -> Result<Option<Hold>> {
        let is_starting = self.link.is_some() && env::channel_enabled() && context.note(STARTED)?.is_none();
        Ok(match self.was_linked {
            true => None,
            false => Some(if is_starting { Hold::Starting } else { Hold::UntilNextStep }),
        })
    }

    fn deliver(&mut self, _context: &Context, message: &Message) -> Result<Delivery> {
        self.order("send", message.signed().into()).map(|()| Delivery::Sent)
    }

    fn interrupt(&mut self, context: &Context) -> Result<()> {
        if context.store.session(&context.session)?.state == State::Idle {
            return Ok(());
        }
        if self.is_linked() {
            self.order("stop", Value::Null)?;
            // A hook that waits holds the stop up.
            context.record(step_gate::withdraw_all(SessionLog::new(&context.store, &context.session)))?;
        } else if !is_idle(context)? {
            ensure!(self.link.is_some(), "only an interactive `live copilot` can be interrupted");
            let terminal = context.terminal()?;
            // The first asks for the second. Together they would be read as one key.
            terminal.type_keys("\x1b")?;
            std::thread::sleep(2 * POLL);
            terminal.type_keys("\x1b")?;
        }
        interrupt::await_turn_end(context, || FORMAT.catch_up(&context.store, &context.session))
    }

    fn switch_model(&mut self, _context: &Context, name: &str) -> Result<()> {
        self.order("model", name.into())
    }

    fn can_switch_model(&self) -> bool {
        self.link.is_some()
    }

    fn run_command(&mut self, context: &Context, command: &Invocation) -> Result<()> {
        self.order("command", command.line().into())?;
        if let Some(link) = self.link.as_mut().filter(|_| command.name == SlashCommand::clear().name) {
            // Copilot starts the extension again. Until then a message would go to the old conversation.
            link.await_next_connection()?;
            return context.record(Change::conversation_cleared().into());
        }
        context.record(vec![NewEvent::notice(format!("Run in the terminal: {}", command.line())).into()])
    }

    fn can_plan(&self) -> bool {
        self.link.is_some()
    }

    fn switch_plan(&mut self, context: &Context, on: bool) -> Result<()> {
        let mode = json!(if on { "plan" } else { "interactive" });
        self.order("mode", mode.clone())?;
        context.record(Vec::from_iter(transcript::mode(&mode)))
    }

    fn finish(&mut self, context: &Context) -> Result<()> {
        FORMAT.catch_up(&context.store, &context.session)?;
        follower::report_unfinished_lines(&context.store, &context.session)
    }
}
