//! The gate as an agent's hook.

use std::io::Write;
use std::mem::ManuallyDrop;
use std::sync::OnceLock;

use anyhow::{Result, anyhow};
use live_agents::{GateHook, Reply};
use live_capture::Hook;
use live_capture::hook_run::{self, FoundSession, HookRun};
use live_os::home::Home;
use live_os::watchdog::Watchdog;
use live_os::{program, suspend};
use live_session::gate::{self, Gate};
use live_store::{Change, GATED_BY_DROP_IN, Gating, Store};
use serde_json::Value;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// Agents take this status from a hook as a refusal.
pub const REFUSED: u8 = 2;

pub fn run(agent: &str, args: Vec<String>) -> u8 {
    let found = HookRun::new(agent, args).and_then(|run| Ok((live_agents::gate_hook(run.agent)?, run)));
    let (agent_gate, run) = match found {
        Ok(found) => found,
        Err(error) => {
            program::print_error(&anyhow!("{error:#}. To gate a command, run `live-gate -- CMD...`"));
            return REFUSED;
        }
    };
    suspend::block_stop_signals();
    static PAYLOAD: OnceLock<Value> = OnceLock::new();
    let refuse = move |error: anyhow::Error| refusal(agent_gate, PAYLOAD.get().unwrap_or(&Value::Null), &error);
    program::exit_on_panic(move |_| send(&refuse(anyhow!("the gate crashed"))));
    let decided = Watchdog::start(gate::WORK_LIMIT, agent_gate.lifetime(&run.args)).and_then(|watchdog| {
        let payload = hook_run::read_payload()?;
        decide(&run, agent_gate, PAYLOAD.get_or_init(|| payload), &watchdog)
    });
    send(&decided.unwrap_or_else(refuse))
}

fn refusal(agent_gate: &dyn GateHook, payload: &Value, error: &anyhow::Error) -> Reply {
    let reason = gate::offline(format_args!("{error:#}"));
    if let Ok(home) = Home::from_env() {
        home.log(&reason);
    }
    let refusal = agent_gate.refuse(payload, &reason);
    Reply { stderr: if refusal.stderr.is_empty() { reason + "\n" } else { refusal.stderr }, ..refusal }
}

/// Gives the exit status. The agent gets one reply, even if another thread panics meanwhile.
fn send(reply: &Reply) -> u8 {
    static STATUS: OnceLock<u8> = OnceLock::new();
    *STATUS.get_or_init(|| {
        let _ = std::io::stderr().write_all(reply.stderr.as_bytes());
        let mut stdout = std::io::stdout();
        stdout.write_all(reply.stdout.as_bytes()).and_then(|()| stdout.flush()).map_or(REFUSED, |()| reply.status)
    })
}

fn decide(run: &HookRun, agent_gate: &dyn GateHook, payload: &Value, watchdog: &Watchdog) -> Result<Reply> {
    // The process ends next. Closing the log would only free memory while the agent waits.
    let store = ManuallyDrop::new(Store::open(&Home::from_env()?)?);
    let session = match run.wired_session() {
        Some(session) => session,
        None => match run.find_session(&store, payload)? {
            FoundSession::BesideLauncher(session) if session.wired_gating != Gating::Off => {
                return Ok(agent_gate.abstain(payload));
            }
            // The user's own settings ask for a gate, and `live` never takes a guard away.
            FoundSession::BesideLauncher(session) => {
                store.write(|tx| tx.apply(&session.id, vec![Change::note(GATED_BY_DROP_IN, "")]))?;
                session.id
            }
            FoundSession::Own(session) => {
                if store.logged_session(&session)?.wired_gating == Gating::Off {
                    let gating = Gating::chosen(false, run.args.iter().any(|arg| arg == hook_run::AGENT_RULES));
                    store.write(|tx| tx.apply(&session, vec![Change::Gating(gating)]))?;
                }
                session
            }
        },
    };
    let mut gate = Gate::new(&store, &session)?;
    // Otherwise an agent that skips its prompts could remove the patterns that hold it.
    let is_for_patterns =
        gate.session().wired_gating == Gating::Off && run.args.iter().any(|arg| arg == hook_run::PATTERNS_ONLY);
    if is_for_patterns && store.note(&session, GATED_BY_DROP_IN)?.is_none() {
        store.record(&session, vec![Change::note(GATED_BY_DROP_IN, "")])?;
    }
    for signal in [SIGTERM, SIGINT, SIGHUP] {
        signal_hook::flag::register(signal, gate.abandoned.clone())?;
    }
    let hook = Hook { payload, args: &run.args, session: &session, store: Some(&store) };
    gate.patience = agent_gate.patience(&hook, &gate);
    gate.watchdog = Some(watchdog);
    let reply = agent_gate.gate(&hook, &gate)?;
    if agent_gate.awaits_checkpoint(&hook) {
        gate.await_checkpoint();
    }
    Ok(reply)
}
