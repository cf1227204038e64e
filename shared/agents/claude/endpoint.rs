//! Pointing Claude at a local or custom endpoint, and at nothing else.

use anyhow::Result;

use crate::Launch;
use live_os::endpoints::Endpoint;

/// Each `CLAUDE_CODE_USE_*` of these sends the conversation to a cloud, whatever the base URL says.
const PROVIDERS: &str = "ANTHROPIC_AWS ANTHROPIC_GOOGLE_CLOUD BEDROCK FOUNDRY GATEWAY GATEWAY_AUTH MANTLE VERTEX";
/// These hold another provider's keys, or reach it by another way.
const CLEARED: &str = "ANTHROPIC_API_KEY ANTHROPIC_CUSTOM_HEADERS ANTHROPIC_UNIX_SOCKET ANTHROPIC_PROFILE \
    CLAUDE_CODE_OAUTH_TOKEN";
/// Side requests and subagents name these.
const MODELS: &str = "ANTHROPIC_DEFAULT_HAIKU_MODEL ANTHROPIC_DEFAULT_SONNET_MODEL ANTHROPIC_DEFAULT_OPUS_MODEL \
    ANTHROPIC_DEFAULT_FABLE_MODEL ANTHROPIC_SMALL_FAST_MODEL";
/// Makes Claude ignore the provider, its keys and `apiKeyHelper` in every settings file, managed ones too.
const IGNORE_SETTINGS: &str = "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST";

pub fn point_at(launch: &mut Launch, endpoint: &Endpoint) -> Result<()> {
    launch.set_env("ANTHROPIC_BASE_URL", endpoint.root());
    launch.set_env("ANTHROPIC_AUTH_TOKEN", endpoint.key()?);
    launch.set_env(IGNORE_SETTINGS, "1");
    for provider in PROVIDERS.split_whitespace() {
        launch.set_env(&format!("CLAUDE_CODE_USE_{provider}"), "");
    }
    for name in CLEARED.split_whitespace() {
        launch.set_env(name, "");
    }
    for name in MODELS.split_whitespace() {
        launch.set_env(name, launch.model.clone().unwrap_or_default());
    }
    Ok(())
}
