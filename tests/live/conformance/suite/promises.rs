//! The promises, in the order in which one run can go through them.

use live_agents::Stage;

use super::run::Setup::{self, AllowAll, Hurried, OwnRules, Planning, Usual};
use super::{Run, Subject, Way, approvals, faults, messages, planning, record, sessions};
use Feature::*;

/// A column of `live agents`. It says yes only if the agent keeps each promise that names it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    Approvals,
    Messages,
    Interrupt,
    ModelSwitch,
    Plan,
    Resume,
    Handoff,
}

pub struct Promise {
    pub name: &'static str,
    /// Its row in the docs.
    pub text: &'static str,
    pub feature: Option<Feature>,
    /// The run that its scenario starts from. With `None`, any will do.
    pub needs: Option<Setup>,
    pub scenario: fn(&mut Run),
    scope: Scope,
}

enum Scope {
    Everywhere,
    Only(Way),
    /// Where a `live-gate` process stands between the agent and the launcher.
    Hooked,
    /// In the way that `live doctor --prove` runs the agent, if it can.
    Proved,
}

const fn promise(name: &'static str, scenario: fn(&mut Run), text: &'static str) -> Promise {
    Promise { name, text, feature: None, needs: Some(Usual), scenario, scope: Scope::Everywhere }
}

impl Promise {
    const fn shows(self, feature: Feature) -> Self {
        Self { feature: Some(feature), ..self }
    }

    const fn needs(self, setup: Setup) -> Self {
        Self { needs: Some(setup), ..self }
    }

    const fn follows_any(self) -> Self {
        Self { needs: None, ..self }
    }

    const fn only(self, way: Way) -> Self {
        Self { scope: Scope::Only(way), ..self }
    }

    const fn hooked(self) -> Self {
        Self { scope: Scope::Hooked, ..self }
    }

    const fn proved(self) -> Self {
        Self { scope: Scope::Proved, ..self }
    }

    pub fn applies(&self, subject: &Subject, way: Way) -> bool {
        match self.scope {
            Scope::Everywhere => true,
            Scope::Only(only) => only == way,
            Scope::Hooked => way == Way::Terminal || subject.has_headless_hook,
            Scope::Proved => {
                let rehearsal =
                    live_agents::named(subject.command).and_then(|agent| agent.rehearsal(&Stage::nowhere()));
                rehearsal.is_some_and(|rehearsal| rehearsal.headless == (way == Way::Headless))
            }
        }
    }
}

#[track_caller]
pub fn named(name: &str) -> &'static Promise {
    ALL.iter().find(|promise| promise.name == name).unwrap_or_else(|| panic!("no promise is named {name}"))
}

#[rustfmt::skip]
pub const ALL: &[Promise] = &[
    promise("handoff", sessions::handoff, "The model gets another session's briefing").shows(Handoff).needs(Planning),
    promise("plan", planning::holds, "In plan mode no edit passes unasked").shows(Plan).needs(Planning),
    promise("plan-switch", planning::switch, "Plan mode is left and entered from the page").needs(Planning),
    promise("plan-approval", planning::approval, "A plan is a request, and its approval ends plan mode").needs(Planning),

    // Notifications are held back for a while after a key press, so nothing before this types.
    promise("failure", record::failure, "A failed turn is reported once, with its cause"),
    promise("record", record::a_turn, "A turn is recorded in order, with its diff and model"),
    promise("usage", record::usage, "Tokens are counted"),
    promise("allow", approvals::allow, "A call waits for its allow, and asks once").shows(Approvals),
    promise("deny", approvals::deny, "A denied call does not run, and the model hears why").shows(Approvals),
    promise("rule", approvals::rule, "Always passes the same call from then on").shows(Approvals),
    promise("level", approvals::level, "A level passes what it covers, and no more").shows(Approvals),
    promise("policy", approvals::policy, "The policy file denies a command and a read").shows(Approvals),
    promise("subagent-held", approvals::subagent_held, "No call of a subagent runs unasked").shows(Approvals),
    promise("subagent-asks", approvals::subagent_asks, "A subagent's call asks in its name, and then runs"),
    promise("interrupt", approvals::interrupt, "An interrupt ends the turn and withdraws its request").shows(Interrupt),
    promise("escape", approvals::escape, "So does the agent's own key").only(Way::Terminal),
    promise("stream", record::stream, "A reply shows as it comes, and is kept if cut short").only(Way::Headless),
    promise("message-idle", messages::while_idle, "A message starts a turn, and stays text").shows(Messages),
    promise("message-busy", messages::while_busy, "A message during a turn arrives once").shows(Messages),
    promise("message-draft", messages::over_a_draft, "A message leaves the draft whole").shows(Messages).only(Way::Terminal),
    promise("message-dialog", messages::over_a_dialog, "A message chooses nothing in a dialog").shows(Messages).only(Way::Terminal),
    promise("undo", record::undo, "Each turn has its changes, and the model hears of an undo"),
    promise("model", sessions::model_switch, "The model is switched for this session").shows(ModelSwitch),
    promise("picture", record::picture, "A tool's picture is kept as a file"),
    promise("tasks", record::tasks, "Its task list is shown"),
    promise("context", record::context, "The context that it has used is shown"),
    promise("models", sessions::models, "The page offers its models"),
    promise("commands", sessions::commands, "The page offers its commands"),
    promise("once", record::once, "Each turn ends once, and nothing is stored twice"),

    promise("continue", sessions::own_continue, "The agent's own resume carries on the session").shows(Resume).follows_any().only(Way::Terminal),
    promise("timeout", faults::no_answer, "A call that nobody answers is denied, and the turn stops").shows(Approvals).needs(Hurried),
    promise("gate-hung", faults::gate_hung, "A gate that hangs is ended, and denies").shows(Approvals).needs(Hurried).hooked(),
    promise("resume", sessions::resume, "`live resume` carries on the conversation and its session").shows(Resume).follows_any(),
    promise("allow-all", faults::allow_all, "The user's allow-all setting does not open the gate").shows(Approvals).needs(AllowAll),
    promise("own-deny", faults::own_denial, "The user's own deny rule still holds").needs(AllowAll),
    promise("gate-killed", faults::gate_killed, "A killed gate denies").shows(Approvals).needs(AllowAll).hooked(),
    promise("gate-missing", faults::gate_missing, "A missing gate denies").shows(Approvals).needs(AllowAll).hooked(),
    promise("launcher-killed", faults::launcher_killed, "A killed launcher denies").shows(Approvals).needs(AllowAll),
    promise("first-prompt", sessions::first_prompt, "A prompt on the command line is the first turn").needs(OwnRules).only(Way::Headless),
    promise("agent-rules", approvals::policy, "The policy file holds under `--agent-rules` too").needs(OwnRules),
    promise("failure-kind", record::failure_kinds, "A lost sign-in and a rate limit are told apart").needs(OwnRules).only(Way::Terminal),
    promise("prove", faults::prove, "`live doctor --prove` shows that the gate holds").follows_any().proved(),
    promise("drop-in", sessions::drop_in, "Drop-in hooks gate the plain agent, with levels and the policy file").follows_any().only(Way::Terminal),
];
