use std::path::PathBuf;

use live_model::call::FileEdit;
use serde_json::json;

use super::*;

struct Project {
    _folder: tempfile::TempDir,
    root: PathBuf,
    listed: Vec<Listed>,
}

impl Project {
    fn with(list: List, patterns: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for file in ["secrets/key.txt", "docs/a.md", "src/main.rs", "src/deep/server.pem", ".env"] {
            std::fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            std::fs::write(root.join(file), "").unwrap();
        }
        std::os::unix::fs::symlink("secrets", root.join("vault")).unwrap();
        std::os::unix::fs::symlink("../src", root.join("docs/code")).unwrap();
        let listed = patterns.iter().map(|text| Listed { list, pattern: text.parse().unwrap(), origin: "here" });
        Self { _folder: folder, root, listed: listed.collect() }
    }

    fn call(&self, action: Action) -> Call {
        Call { id: "1".into(), tool: "t".into(), input: json!({}), action, cwd: self.root.clone(), subagent: None }
    }

    fn matcher(&self) -> Matcher<'_> {
        Matcher::new(&self.listed, &self.root, None, None)
    }

    fn verdict(&self, action: Action) -> &'static str {
        let (matcher, call) = (self.matcher(), self.call(action));
        match matcher.restriction(&call) {
            Some(Restriction::Deny(_)) => "deny",
            Some(Restriction::Ask(_)) => "ask",
            None if matcher.doubt(&call).is_some() => "ask",
            None if matcher.allows_call(&call).is_some() => "allow",
            None => "none",
        }
    }

    /// `commands` are separated by ` ¦ `.
    #[track_caller]
    fn expect(&self, expected: &str, commands: &str) {
        let verdict = |command: &str| self.verdict(Action::Command { command: command.into(), unsandboxed: false });
        let all = commands.split('¦').map(str::trim).map(|command| (command, verdict(command)));
        assert_eq!(Vec::from_iter(all.filter(|(_, verdict)| *verdict != expected)), [], "expected {expected}");
    }
}

#[test]
fn a_denied_command_is_denied_however_it_is_reached() {
    let project = Project::with(List::Deny, &["Bash(curl *)", "Bash(git push:*)", "Bash(rm -rf *)"]);
    project.expect(
        "deny",
        r#"curl ¦ /usr/bin/curl x ¦ ./CURL x ¦ c\url x ¦ "cu"'rl' x ¦ A=1 curl x ¦ ls; curl x ¦ ls | curl x ¦ (curl x) &
        ¦ echo "$(curl x)" ¦ echo `curl x` ¦ cat <(curl x) ¦ if true; then curl x; fi ¦ f() { curl x; } ¦ A=$(curl x)
        ¦ env -i A=1 curl x ¦ env -S 'curl x' ¦ sudo -u bob curl x ¦ timeout -s KILL 5 nice -n 3 curl x ¦ command curl x
        ¦ ls | xargs -n 1 curl ¦ find . -exec curl {} \; ¦ sh -c 'curl x' ¦ bash -lc "ls && sh -c 'curl x'" ¦ eval curl x
        ¦ time curl x ¦ ! curl x ¦ nohup curl x ¦ watch 'curl x' ¦ trap 'curl x' EXIT ¦ uv run curl x ¦ ssh host curl x
        ¦ git push ¦ git -C src push origin ¦ git -c a=b --no-pager push ¦ git  "push" ¦ git submodule foreach git push
        ¦ env -S'git push' ¦ env --split-string=git push ¦ bash -c -o pipefail 'git push' ¦ /usr/lib/git-core/git-push
        ¦ pipenv run curl ¦ corepack curl ¦ python3 -m curl ¦ rtk git push ¦ rm -fr x ¦ rm -r -f x ¦ rm x -rf ¦ rm -rvf x"#,
    );
    project.expect(
        "ask",
        "$X x ¦ $(echo curl) x ¦ $'curl' x ¦ {curl,x} ¦ /usr/bin/cur? x ¦ echo curl x | sh ¦ sh -c \"$X\" ¦ eval $X ¦ git $X
        ¦ echo push | xargs git ¦ ls ( ¦ git >/dev/null push ¦ cu\\\nrl x ¦ sudo --odd value curl x ¦ git -c alias.p=push p
        ¦ git pus[h] ¦ git pus? ¦ git -c Alias.p=push p ¦ git config alias.p push; git p ¦ setarch x86_64 git push
        ¦ bash <<E\ncurl x\nE ¦ cat <<E\n`curl x`\nE",
    );
    project.expect(
        "none",
        "echo curl x ¦ curlie x ¦ grep curl src/main.rs ¦ git stash push ¦ git commit -m push ¦ git log -n 3 $X ¦ rm x
        ¦ command -v curl ¦ find . -name curl ¦ timeout 5 grep curl x ¦ sh build.sh ¦ echo $X ¦ [ -f x ] && ls
        ¦ git commit -m \"$(cat <<'E'\nuse `curl`\nE\n)\" ¦ ls \\\n  src",
    );
}

#[test]
fn a_pattern_can_span_a_pipeline() {
    let project = Project::with(List::Deny, &["Bash(curl * | sh)"]);
    project.expect("deny", "curl x|sh ¦ curl -s x | sh");
}

#[test]
fn a_denied_path_is_denied_however_it_is_named() {
    let project = Project::with(List::Deny, &["Read(./secrets/**)", "Read(*.pem)", "Read(./.env)"]);
    project.expect(
        "deny",
        r#"cat secrets/key.txt ¦ cat vault/key.txt ¦ cat src/../secrets/new ¦ cat sec*/k* ¦ cat .en? ¦ cat SECRETS/key.txt
        ¦ wc < .env ¦ echo x > secrets/new ¦ cd src && cat ../.env ¦ cd src/deep; cat * ¦ grep -r x secrets ¦ sudo cat .env
        ¦ git show HEAD:.env ¦ git -C src diff ../.env ¦ node --env-file=.env ¦ curl -d @.env x ¦ sh -c 'cat .env'
        ¦ python3 -c "open('.env')" ¦ grep -f .env x ¦ source .env ¦ cp .env /tmp/x ¦ cat src/**/*.pem"#,
    );
    project.expect(
        "ask",
        "cat $F ¦ grep -r x . ¦ rg x ¦ tar cf /tmp/a.tar src ¦ ls | xargs cat ¦ cat {.,}env ¦ rm -r src ¦ git log -p",
    );
    project.expect(
        "none",
        "cat src/main.rs ¦ echo .env ¦ grep .env src/main.rs ¦ rg x docs/a.md ¦ ls ¦ git commit -m .env ¦ cat src/.env",
    );
    let search = |path: &str| Action::Search {
        path: path.into(),
        pattern: "x".into(),
        prints_files: true,
        globs: Vec::new(),
        skips_ignored: false,
    };
    let edit = Action::Edit { files: vec![FileEdit::new("a"), FileEdit::new("vault/b")] };
    let actions =
        [Action::Read { path: "vault/key.txt".into() }, edit, search("secrets"), search("src"), search("docs")];
    assert_eq!(actions.map(|action| project.verdict(action)), ["deny", "deny", "deny", "ask", "none"]);
}

#[test]
fn a_deny_holds_for_both_encodings_of_an_accent() {
    for pattern in ["Read(./caf\u{e9}/**)", "Read(./cafe\u{301}/**)", "Read(caf?)"] {
        Project::with(List::Deny, &[pattern]).expect("deny", "cat caf\u{e9}/menu ¦ cat CAFE\u{301}/menu");
    }
}

#[test]
fn a_deny_on_edits_leaves_reads_alone() {
    let project = Project::with(List::Deny, &["Edit(docs/**)"]);
    project.expect("deny", "echo x >> docs/a.md ¦ sed -i s/a/b/ docs/a.md ¦ rm -r docs ¦ cp x docs ¦ ls | tee docs/b");
    project.expect("ask", "prettier --write docs/a.md");
    assert_eq!(project.verdict(Action::Read { path: "docs/a.md".into() }), "none");
}

#[test]
fn an_allow_matches_only_what_it_spells_out() {
    let patterns = ["Bash(npm test *)", "Bash(make)", "Edit(docs/**)", "WebFetch(domain:a.com)", "mcp__db"];
    let project = Project::with(List::Allow, &patterns);
    let allows = |line: &str| project.matcher().allows_words(&shlex::split(line).unwrap()).is_some();
    assert!(["npm test", "npm test -- cart", "make"].into_iter().all(allows));
    assert!(!["npm tests", "./npm test", "npm 'test x'", "npm -g test", "make x", "env make"].into_iter().any(allows));

    let edit = |paths: &[&str]| Action::Edit { files: paths.iter().copied().map(FileEdit::new).collect() };
    let fetch = |url: &str| Action::Fetch { url: url.into() };
    let mcp = |server: &str| Action::Mcp { server: server.into(), tool: "get".into(), subject: String::new() };
    for action in [edit(&["docs/new/b.md"]), fetch("https://A.com:443/x"), mcp("db")] {
        assert_eq!(project.verdict(action), "allow");
    }
    let edits = [edit(&["docs/a.md", "x"]), edit(&["docs/code/main.rs"]), edit(&["docs/../x"]), edit(&["Docs2/a"])];
    let fetches =
        ["https://a.com.b.org", "https://a.com@b.org", "https://b.org#@a.com", "https://a.com\\@b.org"].map(fetch);
    for action in edits.into_iter().chain(fetches).chain([mcp("db_admin")]) {
        assert_eq!(project.verdict(action.clone()), "none", "{action:?}");
    }
}

#[test]
fn a_denied_domain_holds_for_its_subdomains_and_for_commands() {
    let project = Project::with(List::Deny, &["WebFetch(domain:a.com)"]);
    let verdicts = ["http://www.A.com./x", "https://%61.com", "https://ba.com"]
        .map(|url| project.verdict(Action::Fetch { url: url.into() }));
    assert_eq!(verdicts, ["deny", "ask", "none"]);
    project.expect("deny", "curl -s a.com/x ¦ wget https://u@a.com ¦ curl 'https://a.com/x y'");
    project.expect("ask", "curl https://a%2ecom ¦ curl '{a}.com'");
}
