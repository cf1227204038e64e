//! Gemini CLI with no terminal, over ACP. Its tool hooks do not fire there, so the policy makes it ask.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;
use toml::toml;

use super::args::Args;
use super::settings::Settings;
use super::trusted::Trusted;
use super::{Gemini, endpoint, extension, facts, policy, settings};
use crate::acp::{self, Dialect, LoggedId, Transcript};
use crate::headless::{Conversation, Harness};
use crate::{Capabilities, Launch, Support};
use live_capture::gemini::{conversations, tools};
use live_model::call::{Action, Call};
use live_model::json::{items_of, text_of};
use live_model::text::is_listed;
use live_os::endpoints::{Api, Endpoint};
use live_session::gate::Facts;
use live_store::{Change, Gating};

impl Harness for Gemini {
    fn capabilities(&self) -> &'static Capabilities {
        &Capabilities {
            tested_on: Some("0.72.0"),
            approvals: Support::Yes("all but read-only tools, and plans"),
            model_switch: Support::Yes(""),
            plan: Support::Yes(""),
            resume: Support::Yes(""),
            gaps: &["it reports a call's title and diff, but not its arguments or exit status", "subagents are denied"],
            ..acp::HEADLESS
        }
    }

    fn endpoint_apis(&self) -> &'static [Api] {
        &[Api::Gemini]
    }

    fn model_families(&self) -> &'static [&'static str] {
        &["gemini"]
    }

    fn prepare(&self, launch: &mut Launch) -> Result<Box<dyn Conversation>> {
        // The hooks that do fire would record each turn a second time.
        launch.set_env(extension::SESSION, "");
        super::settings::trust_worktree(launch);
        let args = Args::parse(&launch.words());
        if launch.skip_permissions && !launch.plan {
            launch.prepend(["--yolo"]);
        } else if args.switch("yolo") == Some(true) || args.has("approvalmode") {
            launch.leave_ungated("you passed --yolo or --approval-mode, so gemini decides what to ask about");
        }
        let (mut mcp_servers, mut passes_reads) = (Vec::new(), false);
        if launch.gating == Gating::Every {
            (mcp_servers, passes_reads) = make_it_ask(launch, &args)
                .context("gemini cannot be made to ask about every call; --agent-rules runs it anyway")?;
        }
        acp::enter_with(launch, &["--acp", "--experimental-acp"]);
        let dialect = Dialect {
            asking_mode: Some("default"),
            plan_mode: Some("plan"),
            refine,
            title_is_input: true,
            is_housekeeping: writes_its_plan,
            facts: if passes_reads {
                facts_of
            } else {
                |launch, call| Facts { exempt: false, ..facts_of(launch, call) }
            },
            plan,
            announced_mode: |piece| piece.strip_prefix("[MODE_UPDATE] "),
            in_progress_means_running: true,
            mcp_servers,
            transcript: Some(Transcript {
                path: |launch, id| Some(conversations::find(&settings::user_dir_of(launch).ok()?, id)?.1),
                outcomes,
            }),
            sign_in: Some("gemini"),
            ..Dialect::KNOWN
        };
        Ok(dialect.conversation())
    }

    fn use_endpoint(&self, launch: &mut Launch, endpoint: &Endpoint) -> Result<()> {
        endpoint::point_at(launch, endpoint)
    }
}

fn outcomes(message: &Value, logged_id: &LoggedId) -> Vec<Change> {
    let of_call = |made: &Value| Some(conversations::outcome(&logged_id(text_of(&made["id"]))?, made));
    items_of(&message["toolCalls"]).iter().filter_map(of_call).flatten().collect()
}

/// Returns the MCP servers to name on opening the session, and whether reads ask only for the sake of patterns.
fn make_it_ask(launch: &mut Launch, args: &Args) -> Result<(Vec<Value>, bool)> {
    let Trusted { replaced, denied } = Trusted::find(launch, &Settings::load(launch, args)?);
    let mut denials = Vec::new();
    for server in denied {
        let why =
            format!("the tools of the MCP server {server} are denied, since \"trust\": true would run them unasked");
        launch.notices.push(format!("{why}; remove that setting to be asked about them"));
        // Over ACP, `mcpName` is compared with a mangled name.
        let of_server = toml! { _serverName = server };
        denials.push(toml! { toolName = "*" toolAnnotations = of_server decision = "deny" denyMessage = why });
    }
    policy::apply(launch, None, denials).map(|passes_reads| (replaced, passes_reads))
}

/// The tool's name opens the call's id, and a command's folder opens its description.
fn refine(fields: &Value, call: &mut Call) {
    if let Some((tool, _)) = text_of(&fields["toolCallId"]).split_once("__") {
        call.tool = tool.into();
    }
    // The request does not say which files these read, so they are taken to read any.
    if matches!(call.action, Action::Other { .. })
        && is_listed("grep_search search_file_content read_many_files", &call.tool)
    {
        call.action = Action::Search {
            path: ".".into(),
            pattern: text_of(&fields["title"]).into(),
            prints_files: true,
            globs: Vec::new(),
            skips_ignored: false,
        };
    }
    let details = items_of(&fields["content"]).iter().find_map(|block| block["content"]["text"].as_str());
    let folder = details.filter(|_| call.tool == tools::SHELL).and_then(|details| details.strip_prefix("[in "));
    if let Some(folder) = folder {
        let folder = folder.split_once("] (").map_or(folder, |(folder, _)| folder);
        let folder = folder.trim_end_matches("] [background]");
        call.cwd = call.cwd.join(folder.strip_suffix(']').unwrap_or(folder));
    }
}

fn writes_its_plan(launch: &Launch, call: &Call) -> bool {
    settings::user_dir_of(launch).is_ok_and(|user_dir| facts::writes_plan(&user_dir, call))
}

fn facts_of(launch: &Launch, call: &Call) -> Facts {
    facts::of(call, || settings::user_dir_of(launch).ok())
}

/// The request names only the plan's file.
fn plan(fields: &Value) -> Option<String> {
    text_of(&fields["toolCallId"]).strip_prefix(tools::EXIT_PLAN)?;
    let title = text_of(&fields["title"]);
    let path = Path::new(title.split_once(": ")?.1);
    Some(live_os::preview::preview_file(path).unwrap_or_else(|| title.into()))
}
