//! Installed copies, outside the checkout and under a path with a space.

use std::path::{Path, PathBuf};

use crate::support::*;

fn install(world: &World) -> PathBuf {
    let prefix = world.root.join("my programs");
    let mut script = world.command(repository().join("scripts/install"));
    finish(script.arg(bin("live").parent().unwrap()).arg(&prefix), "").ok();
    prefix
}

/// `scripts/check-install` runs this on other installations, which it names in `INSTALLED_BIN`.
#[test]
fn the_main_job_works_when_installed_and_through_an_upgrade() {
    let mut world = World::new();
    let given = std::env::var_os("INSTALLED_BIN").map(PathBuf::from);
    let folder = given.clone().unwrap_or_else(|| install(&world).join("bin"));
    let path = world.env[std::ffi::OsStr::new("PATH")].to_str().unwrap();
    world.set("PATH", path.replace(bin("live").parent().unwrap().to_str().unwrap(), folder.to_str().unwrap()));
    let _model = world.set_up(Agent::Claude);
    let terminal = Tmux::bare(&world);
    terminal.run("live claude");
    terminal.wait_for_text(Agent::Claude.ready_text());
    terminal.submit("[[run touch allowed]] [[run touch denied]] [[say finished]]");
    let first = world.wait_for_request();
    if given.is_none() {
        install(&world);
    }
    world.run(&["live", "allow", field(&first, "request")]).ok();
    world.answer_next("deny");
    world.wait_for_event(&world.session(), "reply", "finished");
    assert!(world.exists("allowed") && !world.exists("denied"));
    let server = world.run(&["live", "token", "--json"]).json().remove(0);
    let page = world.run(&["curl", "--silent", "--fail", field(&server, "url")]).ok();
    assert!(page.to_lowercase().starts_with("<!doctype html"), "{page}");
}

#[test]
fn every_executable_gets_a_man_page_and_each_shell_its_completions() {
    let world = World::new();
    let prefix = install(&world);
    let read = |path: &Path| std::fs::read_to_string(prefix.join("share").join(path)).unwrap();
    let executables = std::fs::read_dir(prefix.join("bin")).unwrap().map(|entry| entry.unwrap().file_name());
    for name in executables.chain(["live-pending".into()]) {
        let page = read(&Path::new("man/man1").join(&name).with_extension("1"));
        assert!(
            page.contains(&format!(".TH {} 1", name.display())) && page.to_lowercase().contains("example"),
            "{page}"
        );
    }
    for script in
        ["bash-completion/completions/live", "zsh/site-functions/_live", "fish/vendor_completions.d/live.fish"]
    {
        assert!(read(Path::new(script)).contains("live complete-words"), "{script}");
    }
}
