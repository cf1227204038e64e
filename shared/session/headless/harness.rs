//! What an agent's module implements in order to run headless.

use anyhow::{Result, bail};
use serde_json::Value;

use super::model::Model;
use super::peer::Peer;
use super::plan_state::Planning;
use super::requests::{Asked, Verdict};
use super::run::Run;
use crate::capabilities::Capabilities;
use crate::launch::Launch;
use live_model::slash::Invocation;
use live_os::endpoints::{Api, Endpoint};

pub trait Harness: Sync {
    fn capabilities(&self) -> &'static Capabilities;

    /// Whether `LIVE_ACP=1` picks this harness, in place of the one for any ACP agent.
    fn speaks_acp(&self) -> bool {
        true
    }

    /// The APIs of local and custom endpoints that it can use.
    fn endpoint_apis(&self) -> &'static [Api] {
        &[]
    }

    /// Words in the names of the models that suit it best. Empty if it is made for any model.
    fn model_families(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether a variable of the agent's own asks for a headless run, as `--headless` does.
    fn wanted(&self) -> bool {
        false
    }

    /// Changes `launch` into the command that speaks the protocol. It honours `gating` and
    /// `skip_permissions` here, and `model`, `effort`, `plan` and `resume` here or on opening.
    /// If it does not take `briefing`, that goes in front of the first prompt.
    fn prepare(&self, launch: &mut Launch) -> Result<Box<dyn Conversation>>;

    /// Makes the agent take `launch.model` from this server. It is called before a terminal run too.
    fn use_endpoint(&self, _launch: &mut Launch, _endpoint: &Endpoint) -> Result<()> {
        bail!("this agent cannot use a local or custom endpoint")
    }

    /// The models that the agent offers. `launch` is ungated and belongs to no session.
    fn models(&self, launch: &mut Launch) -> Result<Vec<Model>> {
        let mut conversation = self.prepare(launch)?;
        conversation.models(&mut Peer::spawn(launch)?, launch)
    }
}

/// One agent's side of its protocol. An error from `open` or `receive` ends the session.
pub trait Conversation {
    /// What the launcher calls the agent when it has connected.
    fn kind(&self) -> &'static str {
        "headless"
    }

    /// Does the handshake, and starts or resumes the conversation. It sets the `CONVERSATION` note,
    /// and calls [`Run::set_planning`] if `run.launch.plan` is set.
    fn open(&mut self, run: &mut Run) -> Result<()>;

    /// Whether `open` has made sure that the agent asks. If not, its first request shows that.
    fn proves_gate(&self) -> bool {
        true
    }

    /// Handles a message of the agent. It calls [`Run::end_turn`] when a turn is over.
    fn receive(&mut self, run: &mut Run, message: Value) -> Result<()>;

    /// Starts a turn, with a text block for each part. No part starts with `/` or `!`.
    fn prompt(&mut self, run: &mut Run, parts: &[String]) -> Result<()>;

    /// Whether a message can join a running turn. If not, it waits for the turn's end.
    fn steers(&self) -> bool {
        false
    }

    /// Adds text to the running turn. False means that it did not get in, and stays queued.
    fn steer(&mut self, _run: &mut Run, _text: &str) -> Result<bool> {
        Ok(false)
    }

    /// Tells the agent the outcome of [`Run::ask`], [`Run::ask_questions`] or [`Run::ask_plan`].
    fn answer(&mut self, run: &mut Run, asked: Asked, verdict: Verdict) -> Result<()>;

    /// Asks the agent to end the running turn. Its open requests then get [`Verdict::Withdrawn`].
    fn interrupt(&mut self, run: &mut Run) -> Result<()>;

    /// Stops the subagents that outlive a turn. It is called on every interrupt, idle or not.
    fn stop_subagents(&mut self, _run: &mut Run) -> Result<()> {
        Ok(())
    }

    fn switch_model(&mut self, run: &mut Run, name: &str) -> Result<()>;

    fn set_effort(&mut self, _run: &mut Run, _level: &str) -> Result<()> {
        bail!("this agent has no effort setting")
    }

    /// Runs a command that it gave to [`Run::record_commands`], between turns. Returns whether that began a turn.
    fn run_command(&mut self, _run: &mut Run, _command: &Invocation) -> Result<bool> {
        bail!("this agent takes no commands")
    }

    /// Whether plan mode would hold in this run, if it were entered later.
    fn can_plan(&self, _launch: &Launch) -> bool {
        false
    }

    /// Enters plan mode between turns, and calls [`Run::set_planning`].
    fn enter_plan(&mut self, run: &mut Run) -> Result<()> {
        run.set_planning(Planning::Native);
        Ok(())
    }

    /// Leaves plan mode between turns: on an order, or once a plan offered at a turn's end is approved.
    fn leave_plan(&mut self, _run: &mut Run) -> Result<()> {
        Ok(())
    }

    /// Does the handshake with a new process and lists its models. Called in place of `open`.
    fn models(&mut self, _peer: &mut Peer, _launch: &Launch) -> Result<Vec<Model>> {
        Ok(Vec::new())
    }
}
