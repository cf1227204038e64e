//! What ACP agents with no hooks do alike when they run in their own terminal.

use anyhow::Result;

use crate::{Agent, Capabilities, Launch, Purpose, Support, plain};
use live_session::keeper::Driver;

/// Each agent's capabilities start from these.
pub const IN_TERMINAL: Capabilities = Capabilities {
    tested_on: None,
    source: "terminal rows",
    approvals: Support::No("its own prompts; run it headless"),
    messages: Support::Partly("shown, or typed with `type_comments`"),
    interrupt: Support::Yes("Ctrl-C"),
    model_switch: Support::No(""),
    plan: Support::No(""),
    resume: Support::No("headless only"),
    handoff: Support::No("the briefing is only printed"),
    gaps: &[],
};

/// `housekeeping` lists the subcommands that need no session.
pub fn purpose(args: &[String], housekeeping: &[&str]) -> Purpose {
    let passes =
        |first: &str| ["--version", "-v", "-V", "--help", "-h"].contains(&first) || housekeeping.contains(&first);
    if args.first().is_some_and(|first| passes(first)) { Purpose::PassThrough } else { Purpose::Interactive }
}

/// Passes the launcher's options on in the agent's own flags, and records the terminal.
pub fn wire_terminal(launch: &mut Launch, resume_flag: &str, plan_flag: &str) -> Result<Box<dyn Driver>> {
    let mut flags = Vec::from_iter(std::mem::take(&mut launch.plan).then(|| plan_flag.to_owned()));
    flags.extend(launch.model.take().map(|model| format!("--model={model}")));
    if let Some(conversation) = launch.resume.take() {
        flags.push(format!("{resume_flag}={conversation}"));
        launch.leave_ungated("in its own terminal this agent is recorded, and its own prompts approve tools");
    }
    launch.prepend(flags);
    plain::Plain.wire(launch)
}
