//! The keeper's side of a Qwen session. Messages and commands go through `--input-file`, which leaves the draft alone.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::dialogs::{self, Dialog};
use super::screen::{self, Prompt};
use super::subagents;
use crate::command_files::{self, Commands};
use crate::hook_wiring::report_missing_hooks;
use crate::interrupt::{self, is_idle};
use crate::step_gate;
use live_capture::qwen::transcript::{COMMAND_OUTPUT, ERROR};
use live_capture::qwen::{FORMAT, NAME, STARTED, STOP, record};
use live_capture::{SessionLog, follower};
use live_model::event::{Body, NewEvent};
use live_model::need::Need;
use live_model::slash::Invocation;
use live_model::text;
use live_os::env;
use live_session::keeper::{Context, Delivery, Driver, Hold};
use live_store::{Change, Message, Session, State};
use live_terminal::{dialog, typing};

const POLL: Duration = Duration::from_millis(200);
const START_POLL: Duration = Duration::from_secs(1);
/// How long Qwen must sit idle at its prompt before a hook that has not come is given up.
const HOOK_TIMEOUT: Duration = Duration::from_secs(15);
/// How long an order waits for the prompt to be free.
const FREE_PROMPT_TIMEOUT: Duration = Duration::from_secs(3);
/// How long Esc gets to end a turn, where a draft may have kept it from that.
const ESCAPE_TIMEOUT: Duration = Duration::from_secs(2);
/// Qwen tries a rate-limited request again for minutes. After this long the owner is told.
const RATE_LIMIT_PATIENCE: Duration = Duration::from_secs(5);
/// Goes in front of a message. If the person enters shell mode just as one is on its way, Qwen gives it to the
/// shell. A word after a subshell is a syntax error there, so none of it runs.
const INERT: &str = "(live) ";

#[derive(Default)]
pub struct QwenDriver {
    /// The file that Qwen takes input from. Only a launched, interactive run has one.
    input: Option<PathBuf>,
    commands: Commands,
    has_offered_commands: bool,
    dialog: Option<Dialog>,
    /// A model to switch to when Qwen is next idle.
    wanted_model: Option<String>,
    mode_before_plan: Option<String>,
    /// Since when Qwen has been idle while a hook was due, and the log's length then.
    waiting_for_hook: Option<(Instant, i64)>,
    gave_up_on_hooks: bool,
    /// Since when the model has answered each request with a rate limit.
    rate_limited: Option<Instant>,
}

impl QwenDriver {
    pub fn with_terminal(input: PathBuf, commands: Commands) -> Self {
        Self { input: Some(input), commands, ..Self::default() }
    }

    fn submit(&self, text: &str) -> Result<()> {
        let path = self.input.as_ref().context("only an interactive `live qwen` takes this order")?;
        let mut file = std::fs::File::options().append(true).open(path)?;
        Ok(file.write_all(format!("{}\n", json!({"type": "submit", "text": text})).as_bytes())?)
    }

    /// Submits a slash command once the prompt is free.
    fn enter(&mut self, context: &Context, line: &str) -> Result<()> {
        let is_free = interrupt::wait_until(FREE_PROMPT_TIMEOUT, || Ok(obstacle(context)?.is_none()))?;
        ensure!(is_free, "qwen is working, or its terminal shows a dialog or is in shell mode");
        context.record_unspooled(vec![Change::forget(COMMAND_OUTPUT)])?;
        self.submit(line)
    }

    /// The same for a command that prints something at once, which is returned.
    fn run(&mut self, context: &Context, line: &str) -> Result<String> {
        self.enter(context, line)?;
        let log = SessionLog::new(&context.store, &context.session);
        FORMAT.await_line(log, interrupt::TIMEOUT, || log.note(COMMAND_OUTPUT).is_some());
        log.note(COMMAND_OUTPUT).with_context(|| format!("qwen did not confirm {line}"))
    }

    fn switch_when_free(&mut self, context: &Context) -> Result<()> {
        if self.wanted_model.is_none() || obstacle(context)?.is_some() {
            return Ok(());
        }
        let model = self.wanted_model.take().unwrap_or_default();
        // Qwen saves the model as its default, and has no way to switch for one session.
        let files = self.commands.folders.iter().map(|folder| folder.join("settings.json"));
        let before = Vec::from_iter(files.filter_map(|file| Some((std::fs::read(&file).ok()?, file))));
        let printed = self.run(context, &format!("/model {model}"));
        for (content, file) in
            before.iter().filter(|(content, file)| std::fs::read(file).is_ok_and(|now| now != *content))
        {
            std::fs::write(file, content).with_context(|| format!("cannot put back {}", file.display()))?;
        }
        let printed = printed?;
        ensure!(
            printed.ends_with(&format!(": {model}")),
            "qwen did not switch model: {}",
            text::one_line(&printed, 300)
        );
        context.record(vec![Body::Model { model }.into()])
    }

    /// Subagents are stopped before any request is withdrawn, which they would take for a denial and go on.
    fn end_turn(&mut self, context: &Context, stop_subagents: impl Fn() -> Result<()>) -> Result<()> {
        // On an idle Qwen, a second Esc would clear the draft or open the rewind menu.
        if is_idle(context)? {
            return Ok(());
        }
        let (terminal, catch_up) = (context.terminal()?, || FORMAT.catch_up(&context.store, &context.session));
        self.dialog = None;
        let seen = terminal.screen()?;
        let shown = screen::prompt(&seen);
        // What looks like a draft may be a suggestion. One Esc leaves a real draft alone, and the turn too.
        if shown != Some(Prompt::Shell) {
            terminal.type_keys("\x1b")?;
        }
        let stopped = stop_subagents();
        let has_ended = || catch_up().and_then(|()| is_idle(context));
        if !matches!(shown, Some(Prompt::Draft(_) | Prompt::Shell)) {
            interrupt::await_turn_end(context, catch_up)?;
        } else if !interrupt::wait_until(ESCAPE_TIMEOUT, has_ended)? {
            // Qwen's keys for this would clear the draft first. So its next hook ends the turn.
            context.record_unspooled(vec![Change::note(STOP, "")])?;
            let withdraw =
                || context.record_unspooled(step_gate::withdraw_all(SessionLog::new(&context.store, &context.session)));
            let waits = "qwen's terminal has a draft, so its turn ends only once the running step has";
            ensure!(interrupt::wait_until(interrupt::TIMEOUT, || withdraw().and_then(|()| has_ended()))?, waits);
        }
        // Qwen puts a prompt that has had no reply back as a draft, and a message must not become one.
        let seen = terminal.screen()?;
        if matches!(screen::prompt(&seen), Some(Prompt::Draft(text)) if text.starts_with(INERT)) {
            terminal.type_if_unchanged(&seen, "\x03")?;
        }
        stopped
    }

    /// Copes with a hook that never comes: at the start, or at a turn's end. Returns whether one is due.
    fn watch_hooks(&mut self, context: &Context, session: &Session) -> Result<bool> {
        let unstarted = !self.gave_up_on_hooks && context.note(STARTED)?.is_none();
        let due = unstarted || session.working;
        let idle = due && context.screen().is_some_and(|screen| screen::is_idle(&screen));
        let unchanged = self.waiting_for_hook.filter(|(_, length)| *length == session.last_seq);
        self.waiting_for_hook = idle.then(|| unchanged.unwrap_or((Instant::now(), session.last_seq)));
        if self.waiting_for_hook.take_if(|(since, _)| since.elapsed() > HOOK_TIMEOUT).is_none() {
            return Ok(due);
        }
        if unstarted {
            self.gave_up_on_hooks = true;
            return report_missing_hooks(context, NAME).map(|()| false);
        }
        let mut steps = FORMAT.steps(SessionLog::new(&context.store, &context.session));
        let key = record::take_turn(&mut steps).unwrap_or_else(text::new_id);
        steps.end_turn("the turn ended", key);
        context.record(steps.changes).map(|()| due)
    }
}

/// Why nothing can be submitted now, if so.
fn obstacle(context: &Context) -> Result<Option<Hold>> {
    let Some(shown) = context.screen().filter(|_| context.note(STARTED).is_ok_and(|note| note.is_some())) else {
        return Ok(Some(Hold::Starting));
    };
    Ok(match screen::prompt(&shown) {
        _ if !is_idle(context)? => Some(Hold::Working),
        None | Some(Prompt::Shell) => Some(Hold::DraftOrDialog),
        Some(_) => None,
    })
}

impl Driver for QwenDriver {
    fn follow(&mut self, context: &Context) -> Result<Option<Duration>> {
        FORMAT.catch_up(&context.store, &context.session)?;
        let session = context.store.session(&context.session)?;
        let busy = session.state != State::Idle;
        if self.input.is_none() {
            return Ok(busy.then_some(POLL));
        }
        if !std::mem::replace(&mut self.has_offered_commands, true) {
            context.record(vec![self.commands.offer()])?;
        }
        // No hook reports Shift+Tab until the next prompt.
        let plans = (!busy).then(|| screen::is_in_plan_mode(&context.screen()?)).flatten();
        if let Some(plans) = plans.filter(|plans| *plans != session.is_planning()) {
            context.record(vec![Change::PermissionMode(if plans { "plan" } else { "default" }.into())])?;
        }
        dialogs::follow(&mut self.dialog, context)?;
        self.switch_when_free(context)?;
        let hook_due = self.watch_hooks(context, &session)?;
        Ok(if busy || self.wanted_model.is_some() { Some(POLL) } else { hook_due.then_some(START_POLL) })
    }

    fn dialog(&mut self, context: &Context) -> Option<Need> {
        let error = context.note(ERROR).ok()?.filter(|_| is_idle(context).is_ok_and(|idle| !idle));
        let is_limited = error.is_some_and(|error| Need::of_failure(&error) == Need::RateLimit);
        self.rate_limited = is_limited.then(|| self.rate_limited.unwrap_or_else(Instant::now));
        if self.rate_limited.is_some_and(|since| since.elapsed() > RATE_LIMIT_PATIENCE) {
            return Some(Need::RateLimit);
        }
        let shown = context.screen().filter(|shown| screen::prompt(shown).is_none())?;
        dialog::menu(&shown).or(shown.contains("Waiting for user confirmation").then_some(Need::Dialog))
    }

    fn hold(&mut self, context: &Context) -> Result<Option<Hold>> {
        if self.input.is_none() || !env::channel_enabled() {
            return Ok(Some(Hold::UntilNextStep));
        }
        Ok(obstacle(context)?.or(self.wanted_model.as_ref().map(|_| Hold::Retrying)))
    }

    fn deliver(&mut self, _context: &Context, message: &Message) -> Result<Delivery> {
        self.submit(&format!("{INERT}{}", typing::escape_mentions(&message.signed()))).map(|()| Delivery::Sent)
    }

    fn interrupt(&mut self, context: &Context) -> Result<()> {
        let folder = self.input.as_deref().and_then(Path::parent).map(Path::to_owned);
        let folder = folder.context("only an interactive `live qwen` can be interrupted")?;
        let stop_subagents = || subagents::stop(context, &folder);
        // The turn may have started more of them before it ended.
        self.end_turn(context, stop_subagents).and_then(|()| stop_subagents())
    }

    fn switch_model(&mut self, context: &Context, name: &str) -> Result<()> {
        ensure!(self.input.is_some(), "only an interactive `live qwen` can switch model");
        // Qwen would take a second word for a prompt.
        ensure!(!name.starts_with('-') && !name.contains(char::is_whitespace), "{name:?} is not a model's name");
        self.wanted_model = Some(name.into());
        let switched = || self.switch_when_free(context).map(|()| self.wanted_model.is_none());
        let later = format!("the model has not changed yet: it will be {name} once qwen is idle at its prompt");
        ensure!(interrupt::wait_until(FREE_PROMPT_TIMEOUT, switched)?, later);
        Ok(())
    }

    fn can_switch_model(&self) -> bool {
        self.input.is_some()
    }

    fn run_command(&mut self, context: &Context, command: &Invocation) -> Result<()> {
        let line = command_files::line(command);
        self.enter(context, &line)?;
        context.record(vec![NewEvent::notice(format!("Run in the terminal: {line}")).into(), self.commands.offer()])
    }

    fn can_plan(&self) -> bool {
        self.input.is_some()
    }

    fn switch_plan(&mut self, context: &Context, on: bool) -> Result<()> {
        let now = context.store.session(&context.session)?.permission_mode;
        let mode = if on { Some("plan".into()) } else { self.mode_before_plan.take() }.unwrap_or("default".into());
        self.mode_before_plan = now.filter(|_| on);
        let printed = self.run(context, &format!("/approval-mode {}", mode.replace('_', "-")))?;
        let is_shown = || Ok(context.screen().and_then(|shown| screen::is_in_plan_mode(&shown)) != Some(!on));
        ensure!(interrupt::wait_until(interrupt::TIMEOUT, is_shown)?, "qwen did not change its mode: {printed}");
        context.record(vec![Change::PermissionMode(mode)])
    }

    fn finish(&mut self, context: &Context) -> Result<()> {
        FORMAT.catch_up(&context.store, &context.session)?;
        follower::report_unfinished_lines(&context.store, &context.session)
    }
}
