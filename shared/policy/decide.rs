//! The one function that decides a call. Hooks, headless runs and `live-gate -- CMD` all come here.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use live_model::call::{Action, Call};
use live_model::event::{Answer, OpenPart, PermissionAnswer, PermissionRequest};
use live_model::json;
use live_model::rule::Offer;
use live_model::trust::Trust;
use live_os::home::Home;
use live_os::paths;

use crate::budget::Budget;
use crate::chosen::{Patterns, Restriction};
use crate::proof::{self, Need, Part, Site};
use crate::rules::{self, Cover, Grants};
use crate::{explain, risk, spelling};

const ALLOWS_BEFORE_SUGGESTING: usize = 3;
pub const TOO_CROWDED: &str = "the call has too many small JSON values for live to read; split it into smaller calls";
const PLAN_MODE: &str = "in plan mode only reads pass unasked";
const EMULATED_PLAN_MODE: &str = "plan mode (emulated) allows no edits or commands until the plan is approved";

/// What only an agent's module can tell about a call. The default suits an ordinary one.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// `None` leaves it to the session's mode.
    pub plan_mode: Option<PlanMode>,
    /// The user asked for a run with no prompts.
    pub skips_prompts: bool,
    /// The agent says that the call writes, which its action may not show.
    pub writes: bool,
    /// The tool only reads or talks, and is not gated for this agent.
    pub exempt: bool,
    /// The tool changes only the agent's own state, such as its task list. It passes from level `read`.
    pub bookkeeping: bool,
    /// Whether a resolved path is a file that the agent keeps for itself, such as its memory. The second path is the
    /// call's folder. Reading such a file passes from level `read`, by tool or by command.
    pub is_own_file: Option<fn(&Path, &Path) -> bool>,
    /// What patterns call the tool, where its action does not say.
    pub known_as: Option<(&'static str, &'static str)>,
    /// Why the command's text does not show what would run, such as another shell or an unknown folder.
    pub unprovable: Option<&'static str>,
    /// `live` itself makes this call, to carry out the order that this names.
    pub ordered: Option<&'static str>,
    /// Adds what a person needs to see, such as a diff. It reads files, so a second check goes without it.
    pub preview: Option<fn(Call) -> Call>,
    /// Why no allow could make the call safe, such as a subagent whose calls would never ask.
    pub forbidden: Option<&'static str>,
    /// A High risk label.
    pub risk: Option<&'static str>,
    /// Set when the agent checks a call that it has asked about already. It says whether the request showed this call.
    pub is_repeat_of: Option<fn(&Call, &PermissionRequest) -> bool>,
    /// With `is_repeat_of`: a call that was not allowed stays denied, even if its input has changed since.
    pub denial_is_final: bool,
}

impl Facts {
    /// For an agent's second check of a call, where both checks give the input in the same form.
    pub fn second_check() -> Self {
        Self {
            is_repeat_of: Some(|call, asked| call.tool == asked.tool && call.input == asked.input),
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlanMode {
    Off,
    /// The agent holds itself back, and asks if it wants to change something.
    Native,
    /// The agent has no plan mode, so `live` denies every change.
    Emulated,
}

pub struct CallContext<'a> {
    pub facts: Facts,
    /// Whether the session's own mode is a plan mode.
    pub session_plans: bool,
    pub project: Option<&'a Path>,
    pub home: &'a Home,
    pub trust: Trust,
    pub patterns: &'a dyn Patterns,
    /// The Always rules in force.
    pub rules: &'a [Offer],
    /// The newest request under this call's id, with its answer.
    pub earlier: Option<(&'a PermissionRequest, &'a PermissionAnswer)>,
}

#[derive(Debug, PartialEq)]
pub enum Ruling {
    Allow(Reason),
    Ask(Box<Question>),
    Deny(Reason),
}

/// What a person is shown beside a call that needs their answer.
#[derive(Debug, Default, PartialEq)]
pub struct Question {
    pub why: String,
    pub risks: Vec<String>,
    /// From narrowest to widest.
    pub offers: Vec<Offer>,
    pub parts: Vec<OpenPart>,
    /// The lowest level that would pass the call.
    pub level: Option<Trust>,
}

impl Question {
    /// The index of the narrowest offer that a person has passed over often enough, by allowing a call just once.
    pub fn suggestion(&self, passed_over: &[Vec<Offer>]) -> Option<usize> {
        let times =
            |offer: &Offer| passed_over.iter().filter(|offers| offers.iter().any(|old| old.rule == offer.rule)).count();
        self.offers.iter().position(|offer| self.risks.is_empty() && times(offer) >= ALLOWS_BEFORE_SUGGESTING)
    }
}

impl Ruling {
    pub fn why(&self) -> &str {
        match self {
            Self::Ask(question) => &question.why,
            Self::Allow(reason) | Self::Deny(reason) => match reason {
                Reason::Answered(_) => "the call has been answered already",
                Reason::Rule { label, .. } => label,
                Reason::Policy(why) => why,
            },
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum Reason {
    /// This very call has an answer already.
    Answered(PermissionAnswer),
    /// A level, a rule or a pattern.
    Rule { label: String, risks: Vec<String> },
    /// `live` itself decides, for this cause.
    Policy(&'static str),
}

/// The first step of [`decide`]: an agent's second check of a call gets the first one's answer. It needs
/// no rules, so a gate tries it before it loads them.
pub fn decide_repeat(
    call: &Call,
    facts: &Facts,
    earlier: Option<(&PermissionRequest, &PermissionAnswer)>,
) -> Option<Ruling> {
    let ((asked, given), is_repeat_of) = earlier.zip(facts.is_repeat_of)?;
    let (is_same, earlier) = (is_repeat_of(call, asked), Reason::Answered(given.clone()));
    match given.answer {
        Answer::Allow | Answer::Always => is_same.then_some(Ruling::Allow(earlier)),
        _ if facts.denial_is_final => Some(Ruling::Deny(earlier)),
        Answer::Deny | Answer::Timeout if is_same => Some(Ruling::Deny(earlier)),
        _ => None,
    }
}

pub fn decide(call: &Call, context: &CallContext) -> Ruling {
    let bookkeeping = context.facts.bookkeeping && !may_reach_elsewhere(call);
    let context = &CallContext { facts: Facts { bookkeeping, ..context.facts }, ..*context };
    let facts = &context.facts;
    if let Some(ruling) = decide_repeat(call, facts, context.earlier) {
        return ruling;
    }
    if let Some(order) = facts.ordered {
        return Ruling::Allow(Reason::Rule { label: order.into(), risks: Vec::new() });
    }
    let plan_mode = facts.plan_mode.unwrap_or(if context.session_plans { PlanMode::Native } else { PlanMode::Off });
    if plan_mode == PlanMode::Emulated && (facts.writes || call.action.can_write()) {
        return Ruling::Deny(Reason::Policy(EMULATED_PLAN_MODE));
    }
    if let Some(why) = facts.forbidden {
        return Ruling::Deny(Reason::Policy(why));
    }
    // These actions are read from the input, so they could leave out what the unparsed part does.
    let is_crowded = json::has_unparsed_part(&call.input);
    if is_crowded && !matches!(call.action, Action::Mcp { .. } | Action::Other { .. }) {
        return Ruling::Deny(Reason::Policy(TOO_CROWDED));
    }
    let budget = Budget::start();
    let (patterns, deny) = (context.patterns, |label| Ruling::Deny(Reason::Rule { label, risks: Vec::new() }));
    let (restriction, doubt) = match patterns.restriction(call) {
        Some(Restriction::Deny(label)) => return deny(label),
        // No pattern or label has seen that part, so a person must.
        _ if is_crowded => (Some(Restriction::Ask(TOO_CROWDED.into())), None),
        restriction => (restriction, patterns.doubt(call)),
    };
    // A call that is not gated needs a proof only against the patterns.
    let is_ungated = facts.exempt || (facts.skips_prompts && plan_mode == PlanMode::Off);
    let needs_proof = !is_ungated || restriction.is_some() || doubt.is_some() || patterns.guards_paths();
    let is_agents_own = &|real: &Path| facts.is_own_file.is_some_and(|is_own| is_own(real, &call.cwd));
    let site = Site { project: context.project, state: context.home.path(), is_agents_own, patterns, budget };
    let parts = if needs_proof && !facts.bookkeeping { proof::prove(call, facts.unprovable, site) } else { Vec::new() };
    let needs = || parts.iter().flat_map(|part| &part.needs);
    let found = needs().filter_map(|need| if let Need::Restricted(found) = need { Some(found.clone()) } else { None });
    let by_words = parts.iter().filter_map(|part| patterns.restricts_words(part.words.as_ref()?));
    let must_ask = match found.chain(by_words).chain(restriction).max() {
        Some(Restriction::Deny(label)) => return deny(label),
        Some(Restriction::Ask(why)) => Some(why),
        None => doubt.filter(|_| !proof::is_complete(&parts)),
    };
    if facts.exempt && must_ask.is_none() {
        return Ruling::Allow(Reason::Policy("the tool is not gated"));
    }
    // No rule or switch outranks plan mode, so there a person decides on anything but a read.
    let only_reads =
        call.action.only_reads() || needs().all(|need| matches!(need, Need::Read(_) | Need::ReadOutside(_)));
    let must_ask = must_ask.or_else(|| (plan_mode != PlanMode::Off && !only_reads).then(|| PLAN_MODE.into()));
    if must_ask.is_none() && facts.skips_prompts {
        return Ruling::Allow(Reason::Policy("prompts are skipped"));
    }
    let mut risks = if facts.bookkeeping { Vec::new() } else { risk::assess(call, &parts, site) };
    risks.extend(facts.risk.map(String::from));
    choose(call, context, &parts, risks, must_ask)
}

/// Whether a call to one of the agent's own files could touch another.
fn may_reach_elsewhere(call: &Call) -> bool {
    let is_shared = |path: &str| paths::resolve(&call.cwd, path).metadata().is_ok_and(|found| found.nlink() > 1);
    spelling::doubt(call).is_some()
        || matches!(&call.action, Action::Edit { files } if files.iter().any(|file| is_shared(&file.path)))
}

/// Passes a call that a level, rule or pattern covers, and else words the question.
fn choose(call: &Call, context: &CallContext, parts: &[Part], risks: Vec<String>, must_ask: Option<String>) -> Ruling {
    let (high_risk, bookkeeping) = (!risks.is_empty(), context.facts.bookkeeping);
    let is_command = matches!(call.action, Action::Command { .. });
    let grants = Grants { trust: context.trust, rules: context.rules, patterns: context.patterns, is_command };
    let passes_at = |trust| match (Grants { trust, ..grants }).cover(parts) {
        _ if high_risk || must_ask.is_some() => None,
        _ if bookkeeping => (trust >= Trust::Read).then(|| "level read: it is the agent's own bookkeeping".into()),
        Cover::Whole(labels) => Some(labels.join("; ")),
        Cover::Open(_) => None,
    };
    let by_whole_rule = || {
        let rule = context.rules.iter().find(|offer| rules::covers_whole(&offer.rule, call, high_risk));
        let by_pattern = || context.patterns.allows_call(call).filter(|_| !high_risk && !is_command);
        rule.map(|offer| offer.label.clone()).or_else(by_pattern).filter(|_| must_ask.is_none())
    };
    if let Some(label) = passes_at(context.trust).or_else(by_whole_rule) {
        return Ruling::Allow(Reason::Rule { label, risks });
    }
    let open = if let Cover::Open(open) = grants.cover(parts) { open } else { Vec::new() };
    let marks = explain::open_parts(call, &open, context.project);
    let level = Trust::ALL.into_iter().find(|trust| passes_at(*trust).is_some());
    let why = must_ask.clone().or_else(|| high_risk.then(|| format!("High risk: {}", risks.join(", "))));
    Ruling::Ask(Box::new(Question {
        why: why.or_else(|| Some(marks.first()?.why.clone())).unwrap_or_else(|| "no level or rule covers it".into()),
        offers: rules::offers(call, parts, grants, context.project, high_risk),
        parts: if is_command { marks } else { Vec::new() },
        risks,
        level,
    }))
}

#[cfg(test)]
mod tests {
    use live_model::call::FileEdit;
    use live_model::rule::Rule;
    use serde_json::json;

    use super::*;

    fn call(action: Action) -> Call {
        Call { id: "1".into(), tool: "t".into(), input: json!({"a": 1}), action, cwd: "/p".into(), subagent: None }
    }

    fn edit() -> Call {
        call(Action::Edit { files: vec![FileEdit::new("a")] })
    }

    /// Under rules that cover every read and edit in the project.
    fn outcome(call: &Call, facts: Facts, earlier: Option<(Answer, serde_json::Value)>) -> &'static str {
        let folder = tempfile::tempdir().unwrap();
        let rules = [Rule::EditsInside { project: "/p".into() }, Rule::ReadsInside { project: "/p".into() }];
        let rules = rules.map(|rule| Offer { label: "rule".into(), rule });
        let earlier = earlier.map(|(answer, input)| {
            let asked = json!({
                "request": "r", "call": "1", "tool": "t", "summary": "", "input": input, "action": call.action,
                "cwd": "/p", "high_risk": false, "risks": [], "offers": [], "expires_at": 0,
            });
            (serde_json::from_value(asked).unwrap(), PermissionAnswer::new("r", answer, "ann"))
        });
        let context = CallContext {
            facts,
            session_plans: false,
            project: Some(Path::new("/p")),
            home: &Home::at(folder.path()).unwrap(),
            trust: Trust::Ask,
            patterns: &crate::NoPatterns,
            rules: &rules,
            earlier: earlier.as_ref().map(|(asked, answer)| (asked, answer)),
        };
        match decide(call, &context) {
            Ruling::Allow(_) => "allow",
            Ruling::Ask(_) => "ask",
            Ruling::Deny(_) => "deny",
        }
    }

    #[test]
    fn neither_a_rule_nor_skipped_prompts_outrank_plan_mode() {
        let read = call(Action::Read { path: "a".into() });
        let other = call(Action::Other { subject: String::new() });
        for (plan_mode, expected) in [
            (PlanMode::Off, ["allow", "allow", "allow"]),
            (PlanMode::Native, ["ask", "ask", "allow"]),
            (PlanMode::Emulated, ["deny", "ask", "allow"]),
        ] {
            let facts = Facts { plan_mode: Some(plan_mode), skips_prompts: true, ..Facts::default() };
            assert_eq!([&edit(), &other, &read].map(|call| outcome(call, facts, None)), expected, "{plan_mode:?}");
        }
    }

    #[test]
    fn a_forbidden_call_is_denied_and_a_labelled_one_asks_whatever_the_rules() {
        let forbidden = Facts { forbidden: Some("no"), skips_prompts: true, exempt: true, ..Facts::default() };
        assert_eq!(outcome(&edit(), forbidden, None), "deny");
        assert_eq!(outcome(&edit(), Facts { risk: Some("risky"), ..Facts::default() }, None), "ask");
    }

    #[test]
    fn a_call_with_an_unparsed_part_never_passes_unasked() {
        let input = json!({"paths": {"live_json_text": "[]"}});
        let ungated = Facts { exempt: true, skips_prompts: true, ..Facts::default() };
        let other = Call { input: input.clone(), ..call(Action::Other { subject: String::new() }) };
        assert_eq!([other, Call { input, ..edit() }].map(|call| outcome(&call, ungated, None)), ["ask", "deny"]);
    }

    #[test]
    fn an_earlier_answer_counts_only_for_a_second_check_of_the_same_call() {
        let (other, same, changed) = (call(Action::Other { subject: String::new() }), json!({"a": 1}), json!({"a": 2}));
        let again = |answer, input| outcome(&other, Facts::second_check(), Some((answer, input)));
        assert_eq!(again(Answer::Allow, same.clone()), "allow");
        assert_eq!(again(Answer::Timeout, same.clone()), "deny");
        assert_eq!(again(Answer::Withdrawn, same.clone()), "ask");
        assert_eq!(again(Answer::Allow, changed.clone()), "ask");
        let last_check = Facts { denial_is_final: true, ..Facts::second_check() };
        assert_eq!(outcome(&edit(), last_check, Some((Answer::Deny, changed))), "deny", "a rule covers the new input");
        assert_eq!(outcome(&other, Facts::default(), Some((Answer::Allow, same))), "ask");
    }
}
