//! Codex with no terminal, over its app server on stdio. It has the hooks of a terminal session,
//! since the server's own approvals leave out whatever the user's rules allow.

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::args::{Args, is_setting};
use super::conversation::Thread;
use super::wiring::{self, Wiring};
use super::{Codex, TESTED_ON, terminal};
use crate::headless::{Conversation, Harness};
use crate::{Capabilities, Launch, Support};
use live_model::text::is_listed;
use live_os::endpoints::{Api, Endpoint};
use live_os::env;
use live_store::Gating;

/// The flags of Codex's terminal that have a counterpart in the protocol, beside its settings.
const TRANSLATED: &str =
    "ask-for-approval dangerously-bypass-approvals-and-sandbox model no-daemon sandbox search yolo";
const KEY_VARIABLE: &str = "LIVE_ENDPOINT_KEY";
/// The provider that stands for the endpoint of a `MODEL@ENDPOINT`.
const PROVIDER: &str = "liveshortly";

impl Harness for Codex {
    fn capabilities(&self) -> &'static Capabilities {
        &Capabilities {
            source: "app server",
            tested_on: TESTED_ON,
            approvals: Support::Yes("every tool call, with diffs; questions too"),
            messages: Support::Yes("they join a running turn"),
            interrupt: Support::Yes(""),
            model_switch: Support::Yes("effort too"),
            plan: Support::Yes("native"),
            resume: Support::Yes(""),
            handoff: Support::Yes(""),
            gaps: &["hosted web search is recorded, but no hook can gate it"],
        }
    }

    fn speaks_acp(&self) -> bool {
        false
    }

    fn endpoint_apis(&self) -> &'static [Api] {
        &[Api::Responses]
    }

    fn model_families(&self) -> &'static [&'static str] {
        &["gpt"]
    }

    fn wanted(&self) -> bool {
        env::flag("LIVE_CODEX_APPSERVER") == Some(true)
    }

    fn prepare(&self, launch: &mut Launch) -> Result<Box<dyn Conversation>> {
        let args = Args::parse(&launch.words());
        if let Some(flag) = args.flags.iter().find(|flag| !is_setting(flag) && !is_listed(TRANSLATED, &flag.name)) {
            bail!("a headless Codex does not take `{}`; give it as a setting, with -c", args.spelling(flag));
        }
        ensure!(
            args.subcommands.is_empty() || (args.subcommands == ["resume"] && args.conversation().is_some()),
            "a headless Codex takes no subcommand but `resume ID`"
        );
        terminal::settle_gating(launch, &args)?;
        let value = |name| args.value(name);
        launch.resume = launch.resume.take().or(args.conversation().map(Into::into));
        // With no `cwd` it takes the server's, and leaves the folder's trust as the user has set it.
        let options = json!({
            "model": launch.model.as_deref().or(value("model")),
            // A resumed thread would keep its own provider, whatever the settings say.
            "modelProvider": launch.sets_var(KEY_VARIABLE).then_some(PROVIDER),
            "sandbox": if args.drops_sandbox() { Some("danger-full-access") } else { value("sandbox") },
            "approvalPolicy": if launch.skip_permissions || args.never_asks() { Some("never") } else { value("ask-for-approval") },
        });
        let wiring = match launch.gating {
            Gating::Every => Wiring::new(Gating::Every, &[wiring::SERVER])?,
            _ if launch.plan => Wiring::for_plan_mode()?,
            // Where Codex's own rules are to decide, its questions come over the protocol.
            _ => Wiring::with_patterns(Gating::Off, &[], launch.needs_pattern_gate())?,
        };
        launch.has_restrictions = false;
        let search = wiring::settings(args.flag("search").map(|_| r#"web_search="live""#.into()));
        let words = wiring.flags().into_iter().chain(search).chain(args.settings()).chain(["app-server".into()]);
        launch.args = words.map(Into::into).collect();
        Ok(Box::new(Thread::new(options, wiring)))
    }

    fn use_endpoint(&self, launch: &mut Launch, endpoint: &Endpoint) -> Result<()> {
        let args = Args::parse(&launch.words());
        if let Some(flag) = args.other_provider().map(|flag| args.spelling(flag)).or(args.elsewhere()) {
            bail!("`{flag}` would take the conversation past the endpoint {}; drop one of the two", endpoint.name);
        }
        launch.set_env(KEY_VARIABLE, endpoint.key()?);
        let (name, url) = (wiring::quote(&endpoint.name), wiring::quote(&endpoint.openai_base()));
        let provider =
            format!(r#"name = {name}, base_url = {url}, wire_api = "responses", env_key = "{KEY_VARIABLE}""#);
        launch.prepend(wiring::settings([
            format!("model_providers.{PROVIDER}={{ {provider} }}"),
            format!(r#"model_provider="{PROVIDER}""#),
            // The model's commands would inherit the key.
            format!(r#"shell_environment_policy.set.{KEY_VARIABLE}="""#),
        ]));
        Ok(())
    }
}
