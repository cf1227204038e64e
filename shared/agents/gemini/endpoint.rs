//! Pointing Gemini at a local or custom endpoint, and keeping it there.

use anyhow::{Result, ensure};

use super::args::Args;
use super::settings::Settings;
use crate::Launch;
use live_os::endpoints::Endpoint;

const BASE_URL: &str = "GOOGLE_GEMINI_BASE_URL";
/// The kinds of sign-in that honour [`BASE_URL`]. The others talk to Google, and no flag or variable outranks them.
const BY_KEY: [&str; 2] = ["gemini-api-key", "gateway"];
const SIGN_IN: &str = "/security/auth/selectedType";
/// These would choose another sign-in, or add another server's headers. An empty one also outranks a `.env` file.
const CLEARED: [&str; 5] = [
    "GOOGLE_GENAI_USE_GCA",
    "GOOGLE_GENAI_USE_VERTEXAI",
    "GOOGLE_API_KEY",
    "GEMINI_CLI_AUTH_OVERRIDE",
    "GEMINI_CLI_CUSTOM_HEADERS",
];

pub fn point_at(launch: &mut Launch, endpoint: &Endpoint) -> Result<()> {
    let settings = Settings::load(launch, &Args::parse(&launch.words()))?;
    for (path, sign_in) in settings.possible_values(SIGN_IN) {
        ensure!(
            BY_KEY.iter().any(|kind| sign_in == kind),
            "gemini would send the conversation to Google and not to {}, since {} selects the sign-in {sign_in}; \
            choose an API key with gemini's /auth, or use another home with `live --account NAME`",
            endpoint.name,
            path.display()
        );
    }
    CLEARED.iter().for_each(|name| launch.set_env(name, ""));
    launch.set_env(BASE_URL, endpoint.root());
    launch.set_env("GEMINI_API_KEY", endpoint.key()?);
    Ok(())
}

/// With no sign-in selected, Gemini's terminal opens a dialog that offers Google's.
pub fn check_for_terminal(launch: &Launch, args: &Args) -> Result<()> {
    ensure!(
        !launch.sets_var(BASE_URL) || Settings::load(launch, args)?.value(SIGN_IN).is_some(),
        "gemini has no sign-in selected, and only an API key keeps it on the endpoint; \
        run it once without --model and choose \"Use Gemini API Key\", or add --headless"
    );
    Ok(())
}
