//! A real `sshd` on loopback, with throw-away keys and accounts.

use std::net::TcpListener;

use live_os::process::signal;
use rustix::process::Signal;

use super::*;

struct Sshd {
    /// A command line that opens a shell in the world, through this server.
    log_in: String,
    _server: Running,
}

impl Sshd {
    fn start(world: &World) -> Self {
        let tool = |name: &str| {
            let unpacked = which::which(agents_dir().join("bin").join(name));
            let found = unpacked.or_else(|_| which::which(name));
            found.unwrap_or_else(|_| panic!("{name} is missing: run `make test`")).display().to_string()
        };
        let (root, home) = (world.root.display(), world.home.display());
        for key in ["host-key", "user-key"] {
            world.run(&[&tool("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", &format!("{root}/{key}")]).ok();
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let settings = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {root}/host-key\nAuthorizedKeysFile {root}/user-key.pub\n\
             PidFile none\nStrictModes no\nUsePAM no\nAuthenticationMethods publickey\nPermitUserRC no\n\
             DisableForwarding yes\nSetEnv HOME={home}\n"
        );
        // As root, sshd wants an account and a folder of its own on the machine. So it is told that it is not root.
        let id = |real: u32| if real == 0 { 1000 } else { real }.to_string();
        let (uid, gid) = (id(rustix::process::getuid().as_raw()), id(rustix::process::getgid().as_raw()));
        let user = world.run(&["id", "-un"]).ok();
        let user = user.trim();
        let accounts = world.write(world.root.join("passwd"), format!("{user}:*:{uid}:{gid}::{home}:/bin/sh\n"));
        let groups = world.write(world.root.join("group"), format!("{user}:*:{gid}:\n"));
        let mut command = world.command(tool("sshd"));
        command.env("NSS_WRAPPER_PASSWD", accounts).env("NSS_WRAPPER_GROUP", groups).env("UID_WRAPPER", "1");
        for kind in ["R", "E", "S"] {
            command.env(format!("UID_WRAPPER_INITIAL_{kind}UID"), &uid);
            command.env(format!("UID_WRAPPER_INITIAL_{kind}GID"), &gid);
        }
        let server = Running::start(command.arg("-Def").arg(world.write(world.root.join("sshd_config"), settings)));
        server.wait_for_text("Server listening");

        let variables = world.env.iter().map(|(name, value)| format!("{}={}", name.display(), value.display()));
        let variables = shlex::try_join(variables.collect::<Vec<_>>().iter().map(String::as_str)).unwrap();
        let shell = format!("cd {}; exec env -i {variables} PS1='remote$?> ' bash --norc", world.project.display());
        let shell = world.write(world.root.join("remote-shell"), shell);
        let host_key = world.read(world.root.join("host-key.pub")).unwrap();
        world.write(world.root.join("known_hosts"), format!("[127.0.0.1]:{port} {host_key}"));
        let options =
            format!("-F none -i {root}/user-key -o IdentitiesOnly=yes -o UserKnownHostsFile={root}/known_hosts");
        let log_in = format!("{} -t {options} -p {port} {user}@127.0.0.1 exec sh {}", tool("ssh"), shell.display());
        Self { log_in, _server: server }
    }

    /// A terminal that is logged in, and the process of its `ssh`.
    fn terminal(&self, world: &World) -> (Tmux, i32) {
        let terminal = Tmux::bare(world);
        terminal.run(&self.log_in);
        terminal.wait_for_text("remote0>");
        let client = attached_process(world, &terminal);
        (terminal, client)
    }
}

#[test]
fn claude_code_finishes_its_turn_after_the_link_is_killed_and_comes_back_over_a_new_one() {
    let mut world = World::new();
    world.unset("LIVE_TMUX");
    let _model = world.set_up(Agent::Claude);
    let sshd = Sshd::start(&world);
    let (first, link) = sshd.terminal(&world);
    first.run("live claude");
    first.wait_for_text(Agent::Claude.ready_text());
    let session = world.session();
    world.write("slow.sh", "touch begun; until [ -e go ]; do sleep 0.05; done");
    first.submit("[[run sh slow.sh]] [[run sh -c 'touch made']] [[say turn-over]]");
    world.answer_next("allow");
    world.wait_for_file("begun");
    signal(link, Signal::KILL);
    wait_until_detached(&world, &session);
    world.write("go", "");
    assert!(world.wait_for_request().to_string().contains("touch made"));
    assert!(!world.exists("made") && world.summary(&session)["gated"] == true);

    let (second, link) = sshd.terminal(&world);
    second.run("live attach");
    assert!(second.wait_for_text("y allow").contains("touch made"));
    second.keys(&["y"]);
    world.finish_turn(&session, "turn-over");
    second.wait_for_text("● turn-over");
    assert!(world.exists("made"));
    let log = world.log(&session);
    assert_eq!(["prompt", "tool_result", "turn_end"].map(|kind| of_kind(&log, kind).len()), [1, 2, 1]);

    // A link that goes silent sends no hang-up.
    signal(link, Signal::STOP);
    let (third, _) = sshd.terminal(&world);
    third.run("live attach");
    third.wait_for_text("● turn-over");
    third.submit("[[say once-more]]");
    third.wait_for_text("● once-more");
    third.keys(&[DETACH]);
    third.wait_for_text("remote0>");
    third.run("exit");
    third.wait_for_text("Connection to 127.0.0.1 closed");
    assert_eq!(world.summary(&session)["detached"], true);
}
