//! Claude's arguments for a run under `live`, in its terminal or headless.

use anyhow::{Result, bail};

use super::args::Args;
use super::settings;
use crate::Launch;
use live_os::home;
use live_store::Gating;

pub const SETTINGS_FILE: &str = "settings.json";
const BRIEFING_FILE: &str = "briefing.md";

/// Puts our settings and the launcher's options into Claude's arguments.
pub fn configure(launch: &mut Launch, keeps_hook: settings::HookFilter) -> Result<()> {
    let args = Args::parse(&launch.words());
    if args.skips_permissions() {
        launch.gating = Gating::Off;
    } else if args.value("permission-mode") == Some("dontAsk") {
        launch.leave_ungated("claude's own rules decide this run: in dontAsk mode no call can be approved");
    } else if let Some(flag) = args.flag_that_runs_elsewhere() {
        launch.leave_ungated(format!("with {flag}, claude's tools run elsewhere, out of reach of live's gate"));
    }
    if let Some(flag) = args.word_that_escapes_hooks() {
        if launch.gating != Gating::Off {
            bail!(
                "claude {flag} runs out of reach of live's gate; drop it, or run `live --no-permissions claude {flag}`"
            );
        }
        launch.notices.push(format!("with {flag}, claude's prompts and tool calls are not recorded"));
    }
    let own = args.value("settings").map(|given| settings::read_own(given, &launch.cwd)).transpose()?;
    launch.notices.extend(settings::hooks_turned_off(own.as_ref(), &launch.cwd, launch.gating));
    let path = launch.dir.join(SETTINGS_FILE);
    let merged = settings::for_launch(launch, keeps_hook, own)?;
    launch.has_restrictions &= args.word_that_escapes_hooks().is_some() || args.flag_that_runs_elsewhere().is_some();
    home::replace_file(&path, merged.to_string().as_bytes())?;
    // Of two `--settings`, Claude takes only the last.
    for index in args.positions("settings").into_iter().rev() {
        launch.args.remove(index);
    }
    let mut ours = vec!["--settings".into(), path.into_os_string()];
    if let Some(briefing) = launch.briefing.take() {
        home::replace_file(&launch.dir.join(BRIEFING_FILE), briefing.as_bytes())?;
        ours.extend(["--append-system-prompt-file".into(), launch.dir.join(BRIEFING_FILE).into()]);
    }
    ours.extend(launch.plan.then(|| "--permission-mode=plan".into()));
    ours.extend(launch.model.iter().map(|model| format!("--model={model}").into()));
    ours.extend(launch.resume.iter().map(|conversation| format!("--resume={conversation}").into()));
    launch.prepend(ours);
    Ok(())
}
