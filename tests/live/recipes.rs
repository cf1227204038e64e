//! Runs every shell block of `docs/guide/scripts.md`, and checks what it does.

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::*;

const MAKE: &str = "#!/bin/sh\necho \"make $*\" >> ran; echo compiled; echo 'FAILED: connection refused'\n";
const TERRAFORM: &str = "#!/bin/sh\necho \"terraform $*\" >> ran\n";

struct Page {
    world: World,
    /// The blocks that have not been run yet, by their heading.
    blocks: BTreeMap<String, String>,
}

impl Page {
    fn open() -> Self {
        let mut world = World::new();
        world.write_executable("stand-ins/make", MAKE);
        world.write_executable("stand-ins/terraform", TERRAFORM);
        world.prepend_path(&world.project.join("stand-ins"));
        let page = std::fs::read_to_string(repository().join("docs/guide/scripts.md")).unwrap();
        let block = |section: &str| {
            let [before, block, _] = section.split("```").collect::<Vec<_>>()[..] else { panic!("{section}") };
            (before.lines().next().unwrap().to_owned(), block.strip_prefix("sh\n").unwrap().to_owned())
        };
        Self { world, blocks: page.split("\n## ").skip(1).map(block).collect() }
    }

    #[track_caller]
    fn start(&mut self, heading: &str) -> Running {
        let block = self.blocks.remove(heading).unwrap_or_else(|| panic!("no recipe is called {heading:?}"));
        self.world.spawn(&["bash", "-euo", "pipefail", "-c", &block])
    }

    #[track_caller]
    fn run(&mut self, heading: &str) -> String {
        self.start(heading).wait().ok()
    }
}

#[test]
fn every_recipe_does_what_it_says() {
    let mut page = Page::open();
    recording(&mut page);
    gating(&mut page);
    steering(&mut page);
    asking(&mut page);
    tidying(&mut page);
    assert!(page.blocks.is_empty(), "not run: {:?}", page.blocks.keys());
}

fn recording(page: &mut Page) {
    let printed = "compiled\nFAILED: connection refused\n";
    assert_eq!(page.run("Record a build and keep its log"), printed);
    assert_eq!(page.world.read("build.log").unwrap(), printed);
    assert_eq!(page.run("Print what the newest session showed"), printed);
    page.run("Find a session and export it");
    assert!(page.world.read("failure.html").unwrap().contains("connection refused"));
}

fn gating(page: &mut Page) {
    let mut step = page.start("Ask before one step of a script");
    page.world.answer_next("deny");
    assert_eq!(step.wait().ok(), "not applied: status 77\n");

    let mut release = page.start("Give a script a timeline of its own");
    let request = page.world.answer_next("allow");
    release.wait().ok();
    assert!(texts(&page.world.log(field(&request, "session")), "notice").contains(&"releasing v1.2"));

    let _policies =
        ["Allow known commands by policy", "Deny High risk calls while you are away"].map(|h| page.start(h));
    let mut unknown = page.world.spawn(&["live-gate", "--", "make", "test", "publish"]);
    page.world.wait_for_request();
    page.world.run(&["live-gate", "--", "make", "test"]).ok();
    let risky = page.world.run(&["live-gate", "--", "rm", "-rf", "stand-ins"]);
    assert!(risky.code == 77 && risky.stderr.contains("Find a safer way"), "{risky:?}");
    page.world.answer_next("deny");
    assert_eq!(unknown.wait().code, 77);
    assert_eq!(
        page.world.read("ran").unwrap(),
        "make \nterraform plan -out=next.plan\nmake \nmake publish\nmake test\n"
    );
}

fn steering(page: &mut Page) {
    let terminal = Tmux::bare(&page.world);
    terminal.run(
        "live -- sh -c 'echo ready$?; read line; echo \"got $line\"; until [ -e go ]; do sleep 0.1; done; exit 3'",
    );
    terminal.wait_for_text("ready0");
    page.run("Tell every session in this folder something");
    terminal.wait_for_text("[live] owner: main has moved");
    page.run("Type a file's lines into a program");
    terminal.wait_for_text("got [ci] FAILED: connection refused");
    let mut waiting = page.start("Wait for a session to end");
    page.world.write("go", "");
    assert_eq!(waiting.wait().ok(), "exit code 3\n");
}

fn asking(page: &mut Page) {
    let scene = page.world.scene("asked");
    let mut recipe = page.start("Ask a session something, and print its answer");
    let message = page.world.wait_for_event(&scene.id, "message", "Why did this fail?\\nFAILED");
    scene.add([
        json!({"kind": "message_delivered", "message": message["message"]}),
        json!({"kind": "reply", "text": "No server."}),
        json!({"kind": "turn_end"}),
    ]);
    assert_eq!(recipe.wait().ok(), "No server.\n");
    page.world.live(&["rm", &scene.end()]);
}

fn tidying(page: &mut Page) {
    assert!(page.run("List the sessions over HTTP").ends_with("nightly build\n"));
    let before = page.world.ls().len();
    page.world.sql().execute("UPDATE sessions SET updated_at = 0 WHERE title = 'nightly build'", []).unwrap();
    page.run("Export old sessions, then delete them");
    let left = page.world.ls();
    assert!(left.len() == before - 1 && left.iter().all(|session| session["title"] != "nightly build"));
}
