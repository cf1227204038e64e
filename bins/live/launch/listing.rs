//! Starting an agent only to ask for its models.

use anyhow::{Result, ensure};
use live_agents::headless::Model;
use live_os::accounts;
use live_os::config::Config;
use live_os::home::{self, Home};

use super::{Options, Target, headless};

pub fn models(home: &Home, config: &Config, name: &str, account: Option<&str>) -> Result<Vec<Model>> {
    let options = Options { command: vec![name.into()], headless: true, ..Options::default() };
    let mut target = Target::find(home, &options.command)?;
    if let Some(entry) = target.entry.as_ref().filter(|entry| !entry.models.is_empty()) {
        return Ok(entry.models.iter().map(|model| Model::new(model, model)).collect());
    }
    let Some(harness) = headless::harness(&target, &options)? else { return Ok(Vec::new()) };
    if let Some(account) = account {
        ensure!(accounts::names(home, config, &target.name).contains(account), "{name} has no account {account}");
    }
    target.use_account(home, config, account)?;
    // Always the same empty folder: agents keep a record of each that they start in, and obey its settings.
    let cwd = home.join("models/empty");
    home::private_dir(&cwd)?;
    let dir = tempfile::tempdir()?;
    harness.models(&mut target.into_launch(home, "", dir.path().into(), cwd))
}
