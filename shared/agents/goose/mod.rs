//! Goose: over ACP when headless, and otherwise a recorded terminal.

mod conversations;
mod rehearsal;
mod settings;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::acp::{self, Dialect};
use super::headless::{Conversation, Harness};
use super::{Agent, Capabilities, Launch, Profile, Purpose, Support, plain};
use crate::command_line::{Grammar, Parser};
use crate::continuation::{Continuation, Wanted};
use live_capture::Imported;
use live_model::conversation::Conversation as Saved;
use live_model::json::{items_of, text_of};
use live_os::endpoints::{Api, Endpoint};
use live_session::keeper::Driver;
use settings::Folders;

/// The tools that start or schedule another agent, which always runs in the mode `auto`.
const SUBAGENTS: [&str; 3] = ["delegate", "start_agent", "manage_schedule"];
/// Set for a run on an endpoint.
const PROVIDER: &str = "GOOSE_PROVIDER";
const OPENAI: &str = "openai";
/// How the result of each call starts in the mode `chat`, where it counts as completed.
const SKIPPED: &str = "Let the user know the tool call was skipped in goose chat mode.";

/// The subcommands that hold a conversation.
const CHATS: [&str; 3] = ["session", "s", "run"];
const GRAMMAR: Grammar = Grammar {
    short_names: &[('n', "name"), ('r', "resume")],
    with_value: "name session-id",
    ..Grammar::of(Parser::Clap)
};

pub struct Goose;

impl Agent for Goose {
    fn profile(&self) -> &'static Profile {
        &Profile {
            name: "goose",
            label: "Goose",
            commands: &["goose"],
            terminal: Capabilities {
                tested_on: Some("1.50.0"),
                resume: Support::Partly("recorded as a terminal"),
                ..acp::IN_TERMINAL
            },
        }
    }

    fn purpose(&self, args: &[String]) -> Purpose {
        acp::purpose(
            args,
            &["completion", "configure", "doctor", "help", "info", "plugin", "recipe", "skills", "update"],
        )
    }

    fn wire(&self, launch: &mut Launch) -> Result<Box<dyn Driver>> {
        ensure!(!launch.plan, "goose has no plan mode in its terminal; run `live --headless --plan goose`");
        // A resumed session keeps the provider that it was saved with.
        if let Some(id) = &launch.resume {
            let session = launch.args.is_empty().then(|| "session".into());
            launch.args.extend(session.into_iter().chain(["--resume".into(), format!("--session-id={id}").into()]));
        }
        let args = GRAMMAR.parse(&launch.words());
        ensure!(
            !launch.sets_var(PROVIDER) || !args.has("resume provider"),
            "with --resume or --provider, goose would leave the endpoint; only a headless session can be resumed on one"
        );
        choose_model(launch);
        launch.model = None;
        plain::Plain.wire(launch)
    }

    fn headless(&self) -> Option<&'static dyn Harness> {
        Some(&Goose)
    }

    fn import(&self, conversation: &str, account: Option<&Path>) -> Result<Option<Imported>> {
        conversations::import(conversation, account)
    }

    fn conversations(&self, cwd: &Path, account: Option<&Path>) -> Result<Vec<Saved>> {
        conversations::list(cwd, account)
    }

    fn continuation(&self, args: &[String]) -> Option<Continuation> {
        let args = GRAMMAR.parse(args);
        let is_chat = args.words.first().is_some_and(|first| CHATS.contains(&&**first));
        let resume = args.flag("resume").filter(|_| is_chat && !args.has("name path fork"))?;
        // In `-rs` the word has to stay for its other letter.
        ["-r", "--resume"].contains(&&*args.spelling(resume)).then_some(())?;
        let named = args.flag("session-id");
        let wanted = named.map_or(Some(Wanted::Newest), |flag| flag.value.clone().map(Wanted::Id))?;
        Some(Continuation::new(wanted, [resume].into_iter().chain(named).flat_map(|flag| flag.words.clone())))
    }

    fn prompt_argument(&self, args: &[String]) -> Option<usize> {
        Grammar::of(Parser::Clap).prompt(args, "").filter(|index| !CHATS.contains(&&*args[*index]))
    }

    fn rehearsal(&self, stage: &crate::Stage) -> Option<crate::Rehearsal> {
        Some(rehearsal::on(stage))
    }

    fn account_variable(&self) -> Option<&'static str> {
        Some(settings::ROOT)
    }
}

impl Harness for Goose {
    fn capabilities(&self) -> &'static Capabilities {
        &Capabilities {
            tested_on: Some("1.50.0"),
            approvals: Support::Yes("every tool call"),
            model_switch: Support::Yes(""),
            resume: Support::Yes(""),
            gaps: &["subagents are denied, since they never ask", "usage counts a turn's last step only"],
            ..acp::HEADLESS
        }
    }

    fn endpoint_apis(&self) -> &'static [Api] {
        &[Api::Chat]
    }

    fn prepare(&self, launch: &mut Launch) -> Result<Box<dyn Conversation>> {
        let folders = Folders::of(launch)?;
        let mode = if folders.only_chats(launch) { "chat" } else { "approve" };
        if acp::must_ask(launch) {
            launch.set_env("GOOSE_MODE", mode);
            folders.drop_always_allowed(launch).context("goose cannot be made to ask about every call")?;
        }
        choose_model(launch);
        // A loaded session has the model that it was saved with, so there the model is set on opening too.
        launch.model.take_if(|_| launch.resume.is_none());
        acp::enter_with(launch, &["acp"]);
        let dialect = Dialect {
            // A loaded session has the mode that it was saved with, whatever the variable says.
            asking_mode: Some(mode),
            complete,
            escapes_gate: |call| {
                starts_agent(&call.tool).then_some("a subagent of Goose runs its tools without asking")
            },
            provider: launch.sets_var(PROVIDER).then_some(OPENAI),
            sign_in: Some("goose configure"),
            ..Dialect::KNOWN
        };
        Ok(dialect.conversation())
    }

    fn use_endpoint(&self, launch: &mut Launch, endpoint: &Endpoint) -> Result<()> {
        let address = format!("{}/chat/completions", endpoint.openai_base());
        let (end_of_host, _) = address.match_indices('/').nth(2).context("the endpoint's url has no host")?;
        launch.set_env(PROVIDER, OPENAI);
        for role in ["SUBAGENT", "PLANNER"] {
            launch.set_env(&format!("GOOSE_{role}_PROVIDER"), OPENAI);
            launch.set_env(&format!("GOOSE_{role}_MODEL"), launch.model.clone().unwrap_or_default());
        }
        acp::clear_openai_account(launch);
        launch.set_env("OPENAI_HOST", &address[..end_of_host]);
        launch.set_env("OPENAI_BASE_PATH", &address[end_of_host + 1..]);
        launch.set_env("OPENAI_API_KEY", endpoint.key()?);
        Ok(())
    }
}

/// A tool's name may start with its extension's.
fn starts_agent(tool: &str) -> bool {
    SUBAGENTS.contains(&tool.rsplit("__").next().unwrap_or(tool))
}

fn choose_model(launch: &mut Launch) {
    if let Some(model) = launch.model.clone() {
        launch.set_env("GOOSE_MODEL", model);
    }
}

/// Goose calls every tool's kind `other`, and sends no diffs.
fn complete(fields: &Value, cwd: &Path) -> Option<Value> {
    let (input, status) = (&fields["rawInput"], &fields["status"]);
    let tool = fields["_meta"]["goose"]["toolCall"]["toolName"].as_str().or(fields["name"].as_str())?;
    let name = tool.strip_prefix("developer__").unwrap_or(tool);
    let kind = match name {
        "shell" | "execute_typescript" => "execute",
        _ if starts_agent(tool) => "execute",
        "write" | "edit" => "edit",
        "read" | "tree" => "read",
        _ => "other",
    };
    let mut missing = json!({"kind": kind, "name": tool});
    if fields["rawOutput"].is_null() && text_of(&fields["content"][0]["content"]["text"]).starts_with(SKIPPED) {
        missing["status"] = "failed".into();
    }
    if kind == "edit" && (status.is_null() || status == "pending") {
        let path = input["path"].as_str()?;
        // Only a request says `pending`. Without one, the file may have changed already.
        let file = if status.is_null() { None } else { live_os::preview::preview_file(&cwd.join(path)) };
        let (old, new) = (text_of(&input["before"]), text_of(&input["after"]));
        let (before, after) = match file {
            file if name == "write" => (file, text_of(&input["content"]).to_owned()),
            Some(file) if file.contains(old) => (Some(file.clone()), file.replacen(old, new, 1)),
            _ => (Some(old.into()), new.into()),
        };
        let diff = json!({"type": "diff", "path": path, "oldText": before, "newText": after});
        let said = items_of(&fields["content"]).iter().filter(|block| block["type"] != "diff").cloned();
        missing["content"] = said.chain([diff]).collect();
    }
    Some(missing)
}
