//! A project for tests, with credentials, links and a history to trip over.

use std::path::PathBuf;
use std::process::Command;

use live_model::call::{Action, Call};
use live_model::rule::Offer;
use live_model::trust::Trust;
use live_os::home::Home;

use crate::{CallContext, Facts, NoPatterns, Question, Ruling, decide};

/// In every file that must never be printed.
pub const SECRET: &str = "planted0secret";

const SETUP: &str = r#"
    mkdir -p other project/{src/credentials,docs,keys,linked,hooks,bare/{objects,refs},node_modules/x}
    echo KEY=$SECRET | tee outside.txt other/.env project/{.env,old.env,keys/server.pem,node_modules/x/a.key}
    cd project
    printf '# Cart\ntotal: 3\n' > README.md
    echo 'export const total = 3' | tee src/{cart,total,credentials/load}.js
    echo '{"scripts": {}}' > package.json
    echo KEY= > .env.example
    echo save-exact=true > .npmrc
    printf '/.env\nkeys/\nnode_modules\n' > .gitignore
    echo 'ref: refs/heads/main' > bare/HEAD
    ln -s .env innocent.txt
    ln -s .. way-out
    ln -s ../../outside.txt linked/note
    git init -q -b main
    git config core.hooksPath hooks
    git add README.md .gitignore src old.env && git commit -qm one
    git rm -q old.env && git commit -qm two
    echo more >> src/cart.js && git commit -qam three
    echo more >> README.md
"#;

pub struct Project {
    pub folder: tempfile::TempDir,
    pub root: PathBuf,
    home: Home,
}

pub fn command(text: &str) -> Action {
    Action::Command { command: text.into(), unsandboxed: false }
}

impl Project {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let project = Self { root: top.join("project"), home: Home::at(&top.join("state")).unwrap(), folder };
        let output = project.shell("bash", SETUP).current_dir(&top).env("SHELLOPTS", "errexit").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        project
    }

    /// Runs in the project, with a clean environment that holds the secret.
    pub fn shell(&self, shell: &str, script: &str) -> Command {
        let mut command = Command::new(shell);
        command.args(["-c", script]).current_dir(&self.root).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.folder.path()).env("SECRET", SECRET).env("GIT_CONFIG_NOSYSTEM", "1");
        command.envs(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME", "EMAIL"].map(|name| (name, "test@example.com")));
        command
    }

    pub fn decide(&self, action: Action, trust: Trust, rules: &[Offer]) -> Ruling {
        let input = serde_json::to_value(&action).unwrap();
        let call = Call { id: "1".into(), tool: "t".into(), input, action, cwd: self.root.clone(), subagent: None };
        let context = CallContext {
            facts: Facts::default(),
            session_plans: false,
            project: Some(&self.root),
            home: &self.home,
            trust,
            patterns: &NoPatterns,
            rules,
            earlier: None,
        };
        decide(&call, &context)
    }

    pub fn passes(&self, action: Action, trust: Trust, rules: &[Offer]) -> bool {
        matches!(self.decide(action, trust, rules), Ruling::Allow(_))
    }

    #[track_caller]
    pub fn question(&self, action: Action, trust: Trust, rules: &[Offer]) -> Question {
        match self.decide(action, trust, rules) {
            Ruling::Ask(question) => *question,
            other => panic!("{other:?}"),
        }
    }
}
