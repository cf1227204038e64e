//! Qwen over ACP.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::args::Args;
use super::{Qwen, conversations, settings};
use crate::acp::{self, Dialect, LoggedId, Transcript};
use crate::headless::{Conversation, Harness};
use crate::{Capabilities, Launch, Support};
use live_model::event::Question;
use live_model::json::{items_of, text_of};
use live_os::endpoints::{Api, Endpoint};
use live_store::{Change, Gating};

/// These start agents that have an approval mode of their own, in which even an `ask` rule lets edits and fetches run.
const SUBAGENTS: &[&str] = &["agent", "workflow", "team_create", "create_sub_session"];
/// The settings that name a model for side requests, which may be another provider's.
const SIDE_MODELS: [&str; 8] = [
    "fastModel",
    "advisorModel",
    "visionModel",
    "compactionModel",
    "imageModel",
    "voiceModel",
    "modelFallbacks",
    "agents.builtin.exploreModel",
];
/// Flags that outrank the endpoint's address or key.
const OTHER_PROVIDER: &str = "authtype openaibaseurl openaiapikey fallbackmodel";
/// Set for a run on an endpoint.
const BASE_URL: &str = "OPENAI_BASE_URL";

impl Harness for Qwen {
    fn capabilities(&self) -> &'static Capabilities {
        &Capabilities {
            tested_on: Some("0.24.4"),
            approvals: Support::Yes("all but read-only tools, questions and plans"),
            model_switch: Support::Yes(""),
            plan: Support::Yes(""),
            resume: Support::Yes(""),
            gaps: &["a denial ends the turn", "subagents are turned off, since their edits never ask"],
            ..acp::HEADLESS
        }
    }

    fn endpoint_apis(&self) -> &'static [Api] {
        &[Api::Chat]
    }

    fn model_families(&self) -> &'static [&'static str] {
        &["qwen", "qwq"]
    }

    fn prepare(&self, launch: &mut Launch) -> Result<Box<dyn Conversation>> {
        if launch.gating == Gating::Every {
            // Qwen reads in the project unasked, where no pattern could stop it.
            let reads = std::mem::take(&mut launch.has_restrictions).then_some("Read");
            let ask = Vec::from_iter(settings::ASK.iter().copied().chain(reads));
            settings::add(launch, &json!({"permissions": {"ask": ask, "deny": SUBAGENTS}}))?;
        }
        // Over ACP it takes only the models of its settings.
        launch.prepend(launch.model.clone().map(|model| format!("--model={model}")));
        acp::enter_with(launch, &["--acp", "--experimental-acp"]);
        let dialect = Dialect {
            asking_mode: Some("default"),
            plan_mode: Some("plan"),
            in_progress_means_running: true,
            // For a run with --bare or --safe-mode, which reads no rules.
            escapes_gate: |call| SUBAGENTS.contains(&&*call.tool).then_some("a subagent of Qwen edits without asking"),
            model_name,
            allows_model: if launch.sets_var(BASE_URL) { |id| id.ends_with("(openai)") } else { |_| true },
            questions,
            transcript: Some(Transcript {
                path: |launch, id| conversations::find(id, Some(&settings::user_dir_of(launch).ok()?)).ok()?,
                outcomes: pictures,
            }),
            sign_in: Some("qwen"),
            ..Dialect::KNOWN
        };
        Ok(dialect.conversation())
    }

    fn use_endpoint(&self, launch: &mut Launch, endpoint: &Endpoint) -> Result<()> {
        let args = Args::parse(&launch.words());
        if let Some(flag) = args.flag(OTHER_PROVIDER) {
            // Without its value, which may be a key.
            let flag = args.words[flag.words.start].split('=').next().unwrap_or_default();
            bail!("qwen's {flag} could take the conversation away from the endpoint {}", endpoint.name);
        }
        // An entry of `modelProviders` with the model's id outranks the flags. An object would be merged with the
        // user's, and a list replaces it.
        let mut enforced = vec![("modelProviders", json!([])), ("model.generationConfig.customHeaders", Value::Null)];
        enforced.extend(SIDE_MODELS.map(|setting| (setting, json!(""))));
        settings::enforce(launch, &enforced)?;
        acp::clear_openai_account(launch);
        launch.set_env(BASE_URL, endpoint.openai_base());
        launch.set_env("OPENAI_API_KEY", endpoint.key()?);
        launch.set_env("OPENAI_MODEL", launch.model.clone().unwrap_or_default());
        launch.prepend(["--auth-type=openai".into(), format!("--openai-base-url={}", endpoint.openai_base())]);
        Ok(())
    }
}

/// Qwen lists `coder(openai)` or `$runtime|openai|coder(openai)` for what `--model` calls `coder`.
fn model_name(listed: &str) -> &str {
    let name = listed.rsplit('|').next().unwrap_or(listed);
    name.rsplit_once('(').filter(|_| name.ends_with(')')).map_or(name, |(name, _)| name)
}

fn pictures(line: &Value, logged_id: &LoggedId) -> Vec<Change> {
    let of_result = |result: &Value| Some(Change::pictures(&logged_id(text_of(&result["id"]))?, None, result));
    items_of(&line["message"]["parts"])
        .iter()
        .filter_map(|part| of_result(&part["functionResponse"]))
        .flatten()
        .collect()
}

fn questions(call: &Value) -> Option<Vec<Question>> {
    let question = |asked: &Value| {
        Some(Question { multiple: asked["multiSelect"] == true, ..serde_json::from_value(asked.clone()).ok()? })
    };
    call["_meta"]["qwenQuestions"].as_array()?.iter().map(question).collect()
}
