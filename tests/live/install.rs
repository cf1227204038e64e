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
    // A release's gate has no tables for a backtrace, and must still get to say why it denies.
    let refusal = world.shell("echo nonsense | RUST_BACKTRACE=1 live-gate claude");
    assert!(refusal.stdout.contains("the payload is not JSON"), "{refusal:#?}");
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

fn listing(world: &World, folder: &Path) -> String {
    world.run(&["sh", "-c", "cd \"$0\" && find . | sort", folder.to_str().unwrap()]).ok()
}

#[test]
fn uninstalling_removes_the_hooks_and_every_installed_file_and_nothing_else() {
    let mut world = World::new();
    let prefix = world.root.join("my programs");
    world.write(prefix.join("bin/live-wire"), "another program");
    std::fs::create_dir_all(prefix.join("share/man")).unwrap();
    let before = listing(&world, &prefix);
    install(&world);
    world.prepend_path(&prefix.join("bin"));
    world.run(&["live", "hooks", "claude", "--install"]).ok();
    let has_hooks = |world: &World| world.read(world.home.join(".claude/settings.json")).unwrap().contains("live-gate");
    assert!(has_hooks(&world));
    let make = || {
        world.run(&["make", "-C", repository().to_str().unwrap(), "uninstall", &format!("PREFIX={}", prefix.display())])
    };

    let (_running, session) = world.idle_session();
    assert!(make().stderr.contains("a session is still running") && prefix.join("bin/live-gate").exists());
    world.live(&["stop", &session]);
    make().ok();
    assert_eq!(listing(&world, &prefix), before);
    assert!(!world.read(world.home.join(".claude/settings.json")).unwrap_or_default().contains("live-gate"));
    assert_eq!(world.ls().len(), 1, "the history stays");
    assert!(make().ok().contains("Nothing is installed"));
}

/// The files of a release, on a loopback server. Packing real executables takes long, so scripts that call them
/// stand in. `make test-install` tries the real ones.
#[cfg(target_os = "linux")]
mod release {
    use std::sync::{Arc, Mutex};

    use super::*;

    const VERSION: &str = env!("CARGO_PKG_VERSION");

    type Damage = fn(&mut Vec<u8>);

    fn target() -> String {
        format!("{}-unknown-linux-musl", std::env::consts::ARCH)
    }

    fn manifest() -> toml::Table {
        std::fs::read_to_string(repository().join("Cargo.toml")).unwrap().parse().unwrap()
    }

    fn executables() -> Vec<String> {
        manifest()["bin"].as_array().unwrap().iter().map(|bin| bin["name"].as_str().unwrap().to_owned()).collect()
    }

    fn pack(world: &World, address: &str) -> Finished {
        let mut script = world.command(repository().join("scripts/pack"));
        let folder = format!("releases/download/v{VERSION}");
        finish(script.env("REPOSITORY", address).args(["built", &target(), &folder]), "")
    }

    /// Serves the project folder, and passes each file through `damage` first.
    fn serve(world: &World, damage: Arc<Mutex<Damage>>) -> String {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let (address, folder) = (format!("http://{}", server.server_addr()), world.project.clone());
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let _ = match std::fs::read(folder.join(&request.url()[1..])) {
                    Ok(mut bytes) => {
                        if request.url().ends_with(".tar.gz") {
                            damage.lock().unwrap()(&mut bytes);
                        }
                        request.respond(tiny_http::Response::from_data(bytes))
                    }
                    Err(_) => request.respond(tiny_http::Response::empty(404)),
                };
            }
        });
        address
    }

    #[test]
    fn a_release_installs_by_script_only_when_it_is_whole_and_matches_its_metadata() {
        let mut world = World::new();
        for name in executables() {
            world.write_executable(
                format!("built/{name}"),
                &format!("#!/bin/sh\nexec '{}' \"$@\"\n", bin(&name).display()),
            );
        }
        let damage = Arc::new(Mutex::<Damage>::new(|_| {}));
        let address = serve(&world, damage.clone());
        pack(&world, &address).ok();
        let folder = format!("releases/download/v{VERSION}");
        assert!(world.shell(&format!("cd {folder} && sha256sum --check SHA256SUMS")).ok().contains("tar.gz: OK"));
        let (script, prefix) = (world.read(format!("{folder}/install.sh")).unwrap(), world.home.join(".local"));

        for end in (1..=20).map(|part| (script.trim_end().len() - 1) * part / 20) {
            world.run_with_input(&["sh"], &script.as_bytes()[..end]);
            assert!(!prefix.exists(), "the script ran when cut off at byte {end}");
        }
        assert!(world.run_with_input(&["sh"], &script).ok().contains("not on your PATH"));
        assert_eq!(
            world.run(&[prefix.join("bin/live").to_str().unwrap(), "--version"]).ok(),
            format!("live {VERSION}\n")
        );

        // A file of an older version stays through failed upgrades, and goes with one that works.
        let (stale, record) = (world.write(prefix.join("bin/live-old"), ""), prefix.join("share/live/installed"));
        world.write(&record, world.read(&record).unwrap() + "bin/live-old\n");
        let installed = listing(&world, &prefix);
        let damages: [Damage; 2] = [|bytes| bytes.truncate(bytes.len() / 2), |bytes| bytes[4] ^= 1];
        for broken in damages {
            *damage.lock().unwrap() = broken;
            assert!(world.run_with_input(&["sh"], &script).stderr.contains("the checksum of"));
        }
        *damage.lock().unwrap() = |_| {};
        world.set("LIVE_DOWNLOAD_URL", format!("{address}/elsewhere"));
        assert!(world.run_with_input(&["sh"], &script).stderr.contains("cannot download"));
        assert_eq!(listing(&world, &prefix), installed);
        world.unset("LIVE_DOWNLOAD_URL");
        world.run_with_input(&["sh"], &script).ok();
        assert!(!stale.exists());
        world.run(&[prefix.join("share/live/uninstall").to_str().unwrap()]).ok();
        assert_eq!(listing(&world, &prefix), ".\n");
        assert_eq!(listing(&world, &world.root.join("tmp")), ".\n");

        let binstall = |key: &str| {
            let template = manifest()["package"]["metadata"]["binstall"][key].as_str().unwrap().to_owned();
            let values = [("repo", "."), ("name", "live"), ("version", VERSION), ("target", &target())];
            values.iter().fold(template, |text, (name, value)| text.replace(&format!("{{ {name} }}"), value))
        };
        let archived = world.run(&["tar", "-tzf", &binstall("pkg-url")]).ok();
        for name in executables() {
            assert!(archived.lines().any(|path| path == binstall("bin-dir").replace("{ bin }", &name)), "{name}");
        }
        if which::which("dpkg-deb").is_ok() {
            let packaged = world.shell(&format!("dpkg-deb --contents {folder}/*.deb")).ok();
            for path in ["bin/live-gate", "share/man/man1/live.1.gz", "share/zsh/vendor-completions/_live"] {
                assert!(packaged.contains(&format!("./usr/{path}\n")), "{path} is not in {packaged}");
            }
        }

        world.run(&["cp", "/bin/true", "built/live-hook"]).ok();
        assert!(pack(&world, &address).stderr.contains("live-hook is not static"));
    }
}
