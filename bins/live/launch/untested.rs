//! Pointing out an agent that is newer than any we tested, once for each version.

use std::fs::File;
use std::time::Duration;

use live_agents::{Agent, Launch, Purpose, Stage, Version};
use live_os::home;
use live_store::Gating;

/// By then the agent has started, and asking for its version slows nothing down.
const ASK_AFTER: Duration = Duration::from_secs(20);

/// The start never waits for `--version`. Where only that tells, the line comes at the next start.
pub fn point_out(agent: &dyn Agent, launch: &mut Launch) {
    let is_provable = || agent.rehearsal(&Stage::nowhere()).is_some();
    let counts_on_the_gate = launch.gating != Gating::Off && launch.purpose == Purpose::Interactive;
    let Some(tested) = Version::tested(agent).filter(|_| counts_on_the_gate && is_provable()) else { return };
    let installed = Version::packaged(&launch.program).or_else(|| {
        let (home, program) = (launch.home.clone(), launch.program.clone());
        std::thread::spawn(move || {
            std::thread::sleep(ASK_AFTER);
            Version::of(&home, &program)
        });
        Version::last_said(&launch.home, &launch.program)
    });
    let Some(installed) = installed.filter(|installed| *installed > tested) else { return };
    let (name, told) = (agent.profile().name, launch.home.join("untested"));
    if home::private_dir(&told).and_then(|()| File::create_new(told.join(format!("{name}-{installed}")))).is_ok() {
        let command = launch.entry.as_ref().map_or(name, |entry| &entry.name);
        launch.notices.push(format!(
            "{name} {installed} is newer than the tested {tested}; `live doctor --prove {command}` checks its gate"
        ));
    }
}
