//! An open ACP session: its turns, its mode and its model.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::dialect::Dialect;
use super::opening::wants_sign_in;
use super::state::Acp;
use super::updates::record_usage;
use crate::Launch;
use crate::headless::{Asked, Conversation, EFFORT, Model, Peer, Planning, RpcError, Run, Verdict};
use live_model::event::Body;
use live_model::json::text_of;
use live_model::slash::{Invocation, SlashCommand};
use live_store::{CONVERSATION, Change, Gating};

impl Dialect {
    pub fn conversation(self) -> Box<dyn Conversation> {
        Box::new(Acp::new(self))
    }
}

impl Acp {
    fn enter_modes(&mut self, run: &mut Run, plan: bool) -> Result<()> {
        match (plan, self.dialect.plan_mode) {
            (true, Some(mode)) => {
                // An approved plan may return the agent to the mode that it had before.
                self.enter_asking_mode(&mut run.peer)?;
                self.settings.set_mode(&mut run.peer, mode)?;
            }
            (true, None) => run.set_planning(Planning::Emulated),
            (false, _) => {}
        }
        self.follow_mode(run)
    }

    pub(super) fn is_in_plan_mode(&self) -> bool {
        self.dialect.plan_mode.is_some() && self.settings.mode.as_deref() == self.dialect.plan_mode
    }

    /// Notices that the agent has entered or left plan mode, and takes it out of a mode that does not ask.
    pub(super) fn follow_mode(&mut self, run: &mut Run) -> Result<()> {
        let in_plan = self.is_in_plan_mode();
        if self.dialect.plan_mode.is_some() {
            run.set_planning(if in_plan { Planning::NativeWithReply } else { Planning::Off });
        }
        // Approving a plan must not approve all that follows.
        let left_plan = std::mem::replace(&mut self.was_in_plan, in_plan) && !in_plan;
        let must_ask = run.launch.gating == Gating::Every || run.planning() == Planning::Emulated || left_plan;
        if must_ask && !in_plan { self.enter_asking_mode(&mut run.peer) } else { Ok(()) }
    }

    fn enter_asking_mode(&mut self, peer: &mut Peer) -> Result<()> {
        match (self.dialect.asking_mode, &self.settings.mode) {
            (Some(mode), Some(now)) if now != mode => self.settings.set_mode(peer, mode),
            _ => Ok(()),
        }
    }

    pub(super) fn record_model(&self, run: &mut Run) {
        if let Some(model) = self.model() {
            run.record(Body::Model { model: model.into() });
        }
        run.record_models(&self.listed_models());
    }

    fn model(&self) -> Option<&str> {
        self.settings.model.as_deref().map(self.dialect.model_name)
    }

    fn listed_models(&self) -> Vec<Model> {
        let named = |model: Model| Model { id: (self.dialect.model_name)(&model.id).into(), ..model };
        self.allowed_models().map(named).collect()
    }

    fn allowed_models(&self) -> impl Iterator<Item = Model> {
        self.settings.models().into_iter().filter(|model| (self.dialect.allows_model)(&model.id))
    }

    fn choose_model(&mut self, peer: &mut Peer, launch: &Launch) -> Result<()> {
        let may_stay = self.settings.model.as_deref().is_some_and(self.dialect.allows_model);
        if let Some(model) = launch.model.as_deref().filter(|model| !may_stay || self.model() != Some(model)) {
            self.set_model(peer, model)?;
        }
        launch.effort.as_ref().map_or(Ok(()), |level| self.settings.set_effort(peer, level))
    }

    fn set_model(&mut self, peer: &mut Peer, name: &str) -> Result<()> {
        let listed = self.allowed_models().find(|model| (self.dialect.model_name)(&model.id) == name);
        let id = listed.as_ref().map_or(name, |model| &model.id);
        ensure!((self.dialect.allows_model)(id), "this session keeps its endpoint, and cannot switch to {name}");
        self.settings.set_model(peer, id)
    }

    /// Moves to a new session with the same model, effort and mode.
    fn clear(&mut self, run: &mut Run) -> Result<()> {
        (run.launch.model, run.launch.effort) =
            (self.model().map(Into::into), run.store.note(&run.launch.session, EFFORT)?);
        self.enter_session(&mut run.peer, &run.launch, None, &Value::Null)?;
        run.record_cleared();
        // The mode comes first, so that a model which cannot be chosen leaves no session that does not ask.
        self.enter_modes(run, run.planning() != Planning::Off)?;
        let chosen = self.choose_model(&mut run.peer, &run.launch);
        self.record_model(run);
        chosen
    }

    fn end_turn(&mut self, run: &mut Run, response: Value) -> Result<()> {
        run.end_text();
        self.read_transcript(run);
        self.close_calls(run);
        let counted = std::mem::take(&mut self.turn).counted;
        match RpcError::check(response) {
            Ok(result) => {
                if !counted {
                    record_usage(run, &result["usage"]);
                }
                match text_of(&result["stopReason"]) {
                    "end_turn" | "cancelled" => {}
                    "refusal" => run.report_failure("The agent refused to go on, and will not remember this turn"),
                    reason => run.report_failure(format!("The turn stopped early: {}", reason.replace('_', " "))),
                }
            }
            Err(_) if run.interrupted() => {}
            Err(error) => {
                let fault = self.explain(&run.peer, "failed the turn", &error);
                if wants_sign_in(&error) {
                    return Err(fault.context("acp"));
                }
                run.report_failure(fault.to_string());
            }
        }
        self.follow_mode(run)?;
        run.end_turn();
        Ok(())
    }
}

impl Conversation for Acp {
    fn kind(&self) -> &'static str {
        "ACP"
    }

    fn open(&mut self, run: &mut Run) -> Result<()> {
        let mut open = || -> Result<()> {
            self.open_session(&mut run.peer, &run.launch)?;
            match self.choose_model(&mut run.peer, &run.launch) {
                // A loaded session need not list its settings again.
                Err(error) if run.launch.resume.is_some() && self.settings.models().is_empty() => {
                    run.notice(format!("{error:#}"));
                }
                chosen => chosen?,
            }
            self.record_model(run);
            self.record_commands(run, &Value::Null);
            self.enter_modes(run, run.launch.plan)
        };
        open().context("acp")
    }

    fn proves_gate(&self) -> bool {
        self.dialect.known
    }

    fn receive(&mut self, run: &mut Run, mut message: Value) -> Result<()> {
        if (self.dialect.intercept)(run, &mut message) {
            return Ok(());
        }
        match (message["method"].as_str(), message.get("id")) {
            (Some("session/update"), _) if message["params"]["sessionId"] == *self.settings.session => {
                self.update(run, &message["params"]["update"])
            }
            (Some("session/request_permission"), Some(_)) => self.ask(run, message),
            (Some("$/cancel_request"), _) => {
                run.withdraw(|asked| asked.request.get("id") == Some(&message["params"]["requestId"]));
                Ok(())
            }
            (Some(_), Some(_)) => self.ask_own(run, message),
            (None, Some(id)) if message.get("method").is_none() && self.turn.prompt.as_ref() == Some(id) => {
                self.end_turn(run, message)
            }
            _ => Ok(()),
        }
    }

    fn prompt(&mut self, run: &mut Run, parts: &[String]) -> Result<()> {
        self.skip_transcript(run);
        let blocks: Vec<_> = parts.iter().map(|text| json!({"type": "text", "text": text})).collect();
        let id = run.peer.request("session/prompt", json!({"sessionId": self.settings.session, "prompt": blocks}))?;
        self.turn.prompt = Some(id);
        // Not before: agents keep no session that has had no turn.
        run.record(Change::note(CONVERSATION, &self.settings.session));
        Ok(())
    }

    fn answer(&mut self, run: &mut Run, asked: Asked, verdict: Verdict) -> Result<()> {
        self.give_verdict(run, asked, verdict)
    }

    fn interrupt(&mut self, run: &mut Run) -> Result<()> {
        run.peer.notify("session/cancel", json!({"sessionId": self.settings.session}))?;
        (self.dialect.after_cancel)(run);
        Ok(())
    }

    fn switch_model(&mut self, run: &mut Run, name: &str) -> Result<()> {
        self.set_model(&mut run.peer, name)?;
        self.record_model(run);
        Ok(())
    }

    fn set_effort(&mut self, run: &mut Run, level: &str) -> Result<()> {
        self.settings.set_effort(&mut run.peer, level)
    }

    fn run_command(&mut self, run: &mut Run, command: &Invocation) -> Result<bool> {
        if command.name == SlashCommand::clear().name {
            return self.clear(run).map(|()| false);
        }
        self.prompt(run, &[command.line()]).map(|()| true)
    }

    /// An emulated plan mode holds only if the agent asks about every call.
    fn can_plan(&self, launch: &Launch) -> bool {
        super::must_ask(launch) || (self.dialect.plan_mode.is_some() && !launch.skip_permissions)
    }

    fn enter_plan(&mut self, run: &mut Run) -> Result<()> {
        ensure!(self.can_plan(&run.launch), "this session is not gated, so plan mode would not hold");
        self.enter_modes(run, true)
    }

    fn leave_plan(&mut self, run: &mut Run) -> Result<()> {
        match self.dialect.plan_mode.and(self.dialect.asking_mode) {
            Some(mode) => self.settings.set_mode(&mut run.peer, mode),
            None => Ok(()),
        }
    }

    fn models(&mut self, peer: &mut Peer, launch: &Launch) -> Result<Vec<Model>> {
        self.open_session(peer, launch).context("acp")?;
        Ok(self.listed_models())
    }
}
