//! A headless conversation. The rollout is its record, as in a terminal, so either can resume the other.
//! The server's notifications say when to read it, and bring the text that is still streaming.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::approvals::{self, Approvals};
use super::unfinished;
use super::wiring::Wiring;
use super::{commands, late, orders, protocol, terminal};
use crate::Launch;
use crate::headless::{Asked, Conversation, Model, Peer, Planning, Run, Verdict};
use live_capture::codex::{follow, rollout};
use live_capture::{SessionLog, follower};
use live_model::event::{Body, NewEvent};
use live_model::json::{items_of, text_of};
use live_model::slash::{Invocation, SlashCommand};
use live_model::text;
use live_store::{Change, Gating};

/// How long the rollout may take to show the end of a turn that the server has announced.
const ROLLOUT_TIMEOUT: Duration = Duration::from_secs(5);
const ROLLOUT_PAUSE: Duration = Duration::from_millis(10);
const MAX_MODELS: usize = 1000;

pub struct Thread {
    options: Value,
    wiring: Wiring,
    id: String,
    path: String,
    turn: String,
    /// The last turn whose end was read in the rollout.
    ended: String,
    model: Value,
    effort: Value,
    models: Vec<Model>,
    /// The ids and texts of messages that joined the turn, until the model has seen them.
    unseen: Vec<(String, String)>,
    approvals: Approvals,
    /// The ids of the items that have started and not ended.
    running: HashSet<String>,
}

impl Thread {
    pub fn new(options: Value, wiring: Wiring) -> Self {
        let (id, path, turn, ended, model, effort, models, unseen, approvals, running) = Default::default();
        Self { options, wiring, id, path, turn, ended, model, effort, models, unseen, approvals, running }
    }

    fn prove_gate(&self, run: &mut Run) -> Result<()> {
        let listed = run.peer.call("hooks/list", json!({}));
        let Err(fault) = listed.and_then(|listed| self.wiring.check(&listed)) else { return Ok(()) };
        ensure!(!run.launch.plan, "nothing would hold Codex to plan mode: {fault:#}");
        if run.launch.gating == Gating::Every {
            run.launch.gating = Gating::Off;
            run.record(Change::Gating(Gating::Off));
            run.notice(terminal::own_prompts(format_args!("{fault:#}")));
        }
        Ok(())
    }

    /// Stores the rollout's new events, except those that [`Run`] records itself.
    fn catch_up(&mut self, run: &mut Run) -> Result<()> {
        let (store, session) = (&run.store, &run.launch.session);
        let mut changes = follow::one(store, session, &self.path, None)?;
        changes.retain(|change| match change {
            Change::Event(NewEvent { key: Some(key), .. }) => {
                if let Some(turn) = key.strip_prefix(rollout::TURN_END) {
                    self.ended = turn.into();
                }
                ![rollout::TURN_END, rollout::ABORT, rollout::PLAN].iter().any(|own| key.starts_with(own))
            }
            other => !matches!(other, Change::Working(_) | Change::PermissionMode(_)),
        });
        follower::record(store, session, changes)
    }

    fn follow(&mut self, run: &mut Run) {
        if let Err(error) = self.catch_up(run) {
            run.launch.home.log(format_args!("session {}: cannot record: {error:#}", run.launch.session));
        }
    }

    fn follow_others(&self, run: &Run) {
        if let Err(error) = follow::catch_up_except(&run.store, &run.launch.session, Some(&self.path)) {
            run.launch.home.log(format_args!("session {}: cannot record: {error:#}", run.launch.session));
        }
    }

    /// Reads the subagents' rollouts, until they show the end of a turn that the server has announced.
    fn follow_subagent(&self, run: &Run, message: &Value) {
        let (deadline, id) = (Instant::now() + ROLLOUT_TIMEOUT, text_of(&message["params"]["threadId"]).to_owned());
        let log = SessionLog::new(&run.store, &run.launch.session);
        let end = format!("{}{}", rollout::TURN_END, text_of(&message["params"]["turn"]["id"]));
        let is_behind = || message["method"] == "turn/completed" && log.subagents().contains(&id) && !log.has_key(&end);
        self.follow_others(run);
        while is_behind() && Instant::now() < deadline {
            std::thread::sleep(ROLLOUT_PAUSE);
            self.follow_others(run);
        }
    }

    fn complete_item(&mut self, run: &mut Run, item: &Value) {
        match text_of(&item["type"]) {
            // Drop the streamed pieces: the rollout has the whole text.
            "agentMessage" => run.whole_reply(""),
            "userMessage" => self.unseen.retain(|(id, _)| item["clientId"] != **id),
            "plan" => run.propose_plan(text_of(&item["text"])),
            _ => {}
        }
        self.follow(run);
    }

    fn complete_turn(&mut self, run: &mut Run, turn: &Value) {
        let deadline = Instant::now() + ROLLOUT_TIMEOUT;
        self.follow(run);
        // The hook of a command that ends just now may read the rollout first.
        let key = format!("{}{}", rollout::TURN_END, text_of(&turn["id"]));
        let is_stored = |run: &Run| SessionLog::new(&run.store, &run.launch.session).has_key(&key);
        while turn["id"] != self.ended && !is_stored(run) && Instant::now() < deadline {
            std::thread::sleep(ROLLOUT_PAUSE);
            self.follow(run);
        }
        // An interrupt throws away what the model has not seen yet.
        for (_, text) in self.unseen.drain(..).filter(|_| turn["status"] == "interrupted") {
            run.follow_up(text);
        }
        run.withdraw(|asked| asked.request["params"]["turnId"] == turn["id"]);
        let dropped = unfinished::close(&run.store, &run.launch.session, || self.running.clone());
        dropped.into_iter().for_each(|change| run.record(change));
        // A subagent that this turn has set to work again keeps the session working.
        self.follow_others(run);
        run.end_turn_once(Some(key));
    }

    /// Starts a conversation, or resumes one.
    fn open_thread(&mut self, run: &mut Run, resume: Option<String>) -> Result<()> {
        let mut options = self.options.clone();
        let provider = options["modelProvider"].clone();
        let opened = match resume {
            Some(id) => {
                (options["threadId"], options["excludeTurns"]) = (json!(id), json!(true));
                run.peer.call("thread/resume", options)?
            }
            None => run.peer.call("thread/start", options)?,
        };
        ensure!(
            provider.is_null() || opened["modelProvider"] == provider,
            "Codex would send this conversation to its provider {}, not to the endpoint",
            opened["modelProvider"]
        );
        (self.id, self.path) = (protocol::thread_id(&opened["thread"])?, text_of(&opened["thread"]["path"]).into());
        (self.model, self.effort) = (opened["model"].clone(), opened["reasoningEffort"].clone());
        let earlier = follow::one(&run.store, &run.launch.session, &self.path, None)?;
        let now = [Body::Model { model: text_of(&self.model).into() }.into(), Change::Working(false)];
        let mode = Change::PermissionMode("default".into());
        earlier
            .into_iter()
            .chain(follow::conversation(&self.id, &self.path))
            .chain(now)
            .chain([mode])
            .for_each(|change| run.record(change));
        Ok(())
    }

    /// Moves to a new conversation with the same model, effort and mode.
    fn clear(&mut self, run: &mut Run) -> Result<()> {
        let (left, effort, planning) = (self.id.clone(), self.effort.clone(), run.planning());
        self.options["model"] = self.model.clone();
        run.record_cleared();
        run.set_planning(Planning::Off);
        let opened = self.open_thread(run, None);
        run.set_planning(planning);
        self.effort = effort;
        // A subscriber keeps a thread locked against a resume elsewhere.
        opened.and_then(|()| run.peer.call("thread/unsubscribe", json!({"threadId": left}))).map(drop)
    }

    fn mode(&self, run: &Run) -> Value {
        protocol::mode(run.planning() != Planning::Off, &self.model, &self.effort)
    }

    /// A turn's input, marked so that the rollout's copy of it is not shown as a prompt.
    fn input(&self, run: &Run, parts: &[String]) -> Value {
        protocol::turn(&self.id, parts, Some(rollout::client_id(&run.launch.session, &text::new_id())))
    }
}

impl Conversation for Thread {
    fn open(&mut self, run: &mut Run) -> Result<()> {
        protocol::shake_hands(&mut run.peer)?;
        let account = run.peer.call("account/read", json!({}))?;
        let signed_in = account["requiresOpenaiAuth"] != true || !account["account"].is_null();
        ensure!(signed_in, "codex is not signed in: run `live codex login`, with the same --account if there is one");
        self.prove_gate(run)?;
        self.open_thread(run, run.launch.resume.clone())?;
        record_commands(run);
        self.models = list_models(&mut run.peer).unwrap_or_default();
        run.record_models(&self.models);
        run.launch.effort.clone().map_or(Ok(()), |level| self.set_effort(run, &level))?;
        if run.launch.plan {
            run.set_planning(Planning::Native);
        }
        if let Some(briefing) = run.launch.briefing.take() {
            run.peer.call("thread/inject_items", protocol::briefing(&self.id, &briefing))?;
        }
        Ok(())
    }

    fn receive(&mut self, run: &mut Run, message: Value) -> Result<()> {
        let params = &message["params"];
        let is_main = params["threadId"] == self.id;
        match text_of(&message["method"]) {
            "" => {}
            _ if message.get("id").is_some() => return self.approvals.ask(run, message.clone(), is_main),
            "serverRequest/resolved" => run.withdraw(|asked| asked.request["id"] == params["requestId"]),
            commands::CHANGED => record_commands(run),
            "item/started" => {
                self.approvals.started(&params["item"]);
                self.running.insert(text_of(&params["item"]["id"]).into());
            }
            "item/completed" => {
                self.running.remove(text_of(&params["item"]["id"]));
                self.approvals.completed(&params["item"]);
                if is_main {
                    self.complete_item(run, &params["item"]);
                } else {
                    self.follow_others(run);
                }
            }
            "turn/started" | "turn/completed" if !is_main => self.follow_subagent(run, &message),
            _ if !is_main => {}
            "turn/started" => {
                self.turn = text_of(&params["turn"]["id"]).into();
                run.begin_turn();
            }
            "item/agentMessage/delta" => run.stream_reply(text_of(&params["delta"])),
            "thread/tokenUsage/updated" => self.follow(run),
            "error" if params["willRetry"] == true => {
                run.notice(format!("Codex: {}", text_of(&params["error"]["message"])))
            }
            "turn/completed" => self.complete_turn(run, &params["turn"]),
            _ => {}
        }
        Ok(())
    }

    fn prompt(&mut self, run: &mut Run, parts: &[String]) -> Result<()> {
        let mut turn = self.input(run, parts);
        turn["collaborationMode"] = self.mode(run);
        self.turn = text_of(&run.peer.call("turn/start", turn)?["turn"]["id"]).into();
        Ok(())
    }

    fn steers(&self) -> bool {
        true
    }

    fn steer(&mut self, run: &mut Run, text: &str) -> Result<bool> {
        let mut steer = self.input(run, &[text.into()]);
        steer["expectedTurnId"] = json!(self.turn);
        let id = text_of(&steer["clientUserMessageId"]).to_owned();
        match run.peer.call("turn/steer", steer) {
            Err(error) if protocol::is_turn_conflict(&error) => return Ok(false),
            taken => taken?,
        };
        self.unseen.push((id, text.into()));
        Ok(true)
    }

    fn answer(&mut self, run: &mut Run, asked: Asked, verdict: Verdict) -> Result<()> {
        if let Some(form) = protocol::form(&asked.request) {
            let (reply, result) = form.reply(&asked.call, verdict.ending());
            run.record(result);
            return run.peer.respond(&asked.request, reply);
        }
        // A refusal has no field for a reason.
        if let (Verdict::Denied { why, explained: true }, false) =
            (&verdict, asked.request["method"] == protocol::QUESTIONS)
        {
            let text = late::about(&asked.call, why);
            if !self.steer(run, &text)? {
                run.follow_up(text);
            }
        }
        if asked.request["params"]["networkApprovalContext"].is_object() {
            run.record(approvals::result(&asked.call, &verdict));
        }
        run.peer.respond(&asked.request, approvals::response(&asked.request, &verdict))
    }

    fn interrupt(&mut self, run: &mut Run) -> Result<()> {
        protocol::interrupt(|method, params| run.peer.call(method, params), &json!(self.id), &self.turn)
    }

    fn stop_subagents(&mut self, run: &mut Run) -> Result<()> {
        let spared = orders::calls_of_earlier_turns(&run.store, &run.launch.session)?;
        orders::stop_threads(|method, params| run.peer.call(method, params), &spared)
    }

    /// The next turn takes the model and the effort.
    fn switch_model(&mut self, run: &mut Run, name: &str) -> Result<()> {
        orders::switch_model(|method, params| run.peer.call(method, params), &self.id, name)?;
        self.model = json!(name);
        let model = self.models.iter().find(|model| model.id == name);
        if model.is_some_and(|model| !model.efforts.iter().any(|level| self.effort == **level)) {
            self.effort = Value::Null;
        }
        run.record(Body::Model { model: name.into() });
        Ok(())
    }

    fn set_effort(&mut self, _run: &mut Run, level: &str) -> Result<()> {
        if let Some(Model { id, efforts, .. }) = self.models.iter().find(|model| self.model == model.id) {
            ensure!(efforts.iter().any(|known| known == level), "the efforts of {id} are {}", efforts.join(", "));
        }
        self.effort = json!(level);
        Ok(())
    }

    fn run_command(&mut self, run: &mut Run, command: &Invocation) -> Result<bool> {
        if command.name == SlashCommand::clear().name {
            return self.clear(run).map(|()| false);
        }
        // The mode otherwise goes with each prompt.
        let settings = json!({"threadId": self.id, "collaborationMode": self.mode(run)});
        run.peer.call("thread/settings/update", settings)?;
        let client_id = Some(rollout::client_id(&run.launch.session, &text::new_id()));
        commands::start(
            |method, params| run.peer.call(method, params),
            (&self.id, &run.launch.cwd),
            command,
            client_id,
        )?;
        Ok(true)
    }

    /// Only our hooks hold Codex to plan mode.
    fn can_plan(&self, launch: &Launch) -> bool {
        launch.plan || launch.gating == Gating::Every
    }

    fn models(&mut self, peer: &mut Peer, _launch: &Launch) -> Result<Vec<Model>> {
        protocol::shake_hands(peer)?;
        list_models(peer)
    }
}

fn record_commands(run: &mut Run) {
    let listed = commands::list(|method, params| run.peer.call(method, params), &run.launch.cwd);
    run.record_commands(listed);
}

fn list_models(peer: &mut Peer) -> Result<Vec<Model>> {
    let listed = peer.call("model/list", json!({"limit": MAX_MODELS}))?;
    let model = |model: &Value| Model {
        efforts: items_of(&model["supportedReasoningEfforts"])
            .iter()
            .map(|level| text_of(&level["reasoningEffort"]).into())
            .collect(),
        ..Model::new(text_of(&model["id"]), text_of(&model["displayName"]))
    };
    Ok(items_of(&listed["data"]).iter().map(model).collect())
}
