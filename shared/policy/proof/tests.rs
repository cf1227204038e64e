use live_model::call::{Action, FileEdit};
use live_model::rule::Rule;
use live_model::trust::Trust;

use super::table::samples;
use crate::Ruling;
use crate::fixture::{Project, command};

/// The lowest level that passes a call, or why none does.
fn level(project: &Project, action: Action) -> Result<Trust, String> {
    let question = project.question(action, Trust::Ask, &[]);
    question.level.ok_or(question.why)
}

#[track_caller]
fn assert_levels(project: &Project, expected: Option<Trust>, commands: &[&str]) {
    let found = commands.iter().map(|text| (text, level(project, command(text))));
    let wrong: Vec<_> = found.filter(|(_, found)| found.as_ref().ok() != expected.as_ref()).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// A sample that must pass may need the widest rule that it offers. One that must ask does so with all those rules.
#[test]
fn every_program_has_samples_that_pass_and_samples_that_ask() {
    let (project, mut wrong) = (Project::new(), Vec::new());
    for (names, [passing, asking]) in samples() {
        assert!(!passing.is_empty() && !asking.is_empty(), "{names}");
        let mut rules = Vec::new();
        for text in passing {
            let Ruling::Ask(mut question) = project.decide(command(text), Trust::Edit, &[]) else { continue };
            let is_exact = |rule: &Rule| matches!(rule, Rule::Command { .. } | Rule::Words { .. });
            match question.offers.pop().filter(|widest| !widest.rule.members().iter().any(is_exact)) {
                Some(widest) => rules.push(widest),
                None => wrong.push(format!("asks: {text}: {}", question.why)),
            }
        }
        let passed = asking.iter().filter(|text| project.passes(command(text), Trust::Edit, &rules));
        wrong.extend(passed.map(|text| format!("passes: {text}")));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn everyday_shell_syntax_is_proven() {
    let project = Project::new();
    assert_levels(
        &project,
        Some(Trust::Read),
        &[
            "# look\nls src && cat README.md || echo none; pwd\n",
            "cd src && cat ../README.md 2>&1 | head -3 2>/dev/null",
            "cd src; cat ../README.md",
            "(cd src && ls) > /dev/null",
            "{ ls; ls src; } 2>&1 | wc -l",
            "cat src/*.js src/**/load.js {README.md,package.json}",
            "cat <<'EOF' | wc -l\n$(sh) `sh`\nEOF",
            "echo \"$(cat <<'EOF'\nfix: it's (nearly) done\n\nEOF\n)\" && ls",
            "for f in src/*.js; do echo \"== $f ==\"; head -1 \"$f\"; done",
            "f=README.md; wc -l $f \"${f}\"",
            "if [ -f README.md ]; then cat README.md; elif true; then ls; else echo none; fi",
            "grep -n 'total' \\\n  README.md 2>/dev/null src/cart.js",
            "grep -c \"total$\\|a$|b\" <<< \"$(cat README.md)\"",
            "! ls 'a b' a\\ b \"é\" src/[id]/page.js &>/dev/null",
            "git log --oneline HEAD~1..HEAD@{0} HEAD^ @{u}..",
            "echo \"a $(ls) b $(pwd)\" === {}",
            "LC_ALL=C COLUMNS=80 sort \"$PWD/README.md\" </dev/null",
            "find src -name '*.js' 2>/dev/null | xargs wc -l",
        ],
    );
    assert_levels(
        &project,
        Some(Trust::Edit),
        &[
            "cat > src/new.js <<'EOF'\nrm -rf /\nEOF",
            "cat <<EOF >> notes.txt && ls\nplain\nEOF",
            "cd src && echo .env>notes.txt",
            "mkdir -p a/b && cp README.md a/b/c.md",
            "for f in src/*.js; do sed -i '' s/a/b/ $f; done",
        ],
    );
}

#[test]
fn whatever_could_differ_from_what_was_checked_asks() {
    assert_levels(
        &Project::new(),
        None,
        &[
            // Another program.
            "./ls",
            "/tmp/cat README.md",
            "PATH=. ls",
            "PATH=.; ls",
            "path=.; ls",
            "for path in .; do ls; done",
            "l\\\ns",
            "ls() { sh; }; ls",
            "$(echo ls)",
            "alias ls=sh; ls",
            "ls & sh",
            "ls `sh`",
            "cat <(sh)",
            "ls\r",
            "ls\n\\sh",
            "GIT_EXTERNAL_DIFF=./x git diff",
            "echo a#b; sh",
            "echo \"a\"#; sh",
            "echo $((x))",
            "echo ${x:=a}",
            "echo $[1]",
            "echo \"$\\\n(sh)\"",
            "echo $'\\'' ; sh #'",
            "while true; do ls; done",
            "((ls))",
            "ls |& sh",
            // Output that is not what it seems.
            "cat $(cat <<<src/ >/dev/null).env",
            "cat $(pwd >/dev/null)/etc/passwd",
            "cat $(timeout k pwd)/etc/passwd",
            "cat $(pwd | cat </dev/null)/etc/passwd",
            "cd way-out/project && cd \"$PWD/..\" && cd \"$(pwd)/project\"",
            // Parts that run in another order than they are written.
            "f=/dev/null; f=../outside.txt >$f\nls",
            "{ sleep 1; cd docs; echo x > ../outside.txt; } | rmdir docs",
            "for i in $(seq 2); do (cd docs; echo x > ../outside.txt); rmdir docs; done",
            "{ sleep 1; cp .git/HEAD d; } | mkdir -p d/objects d/refs",
            "for i in $(seq 2); do cp .git/HEAD d; rm -f d; mkdir -p d/objects; done",
            // Here-documents.
            "cat <<EOF\n$(sh)\nEOF",
            "cat <<EOF\n`sh`\nEOF",
            "cat <<'EOF'\n EOF\necho '\nEOF\nid #'",
            "cat <<'EOF' .env\nx\nEOF",
            "echo \"$(cat <<'EOF'\nEOF)\"; sh; \"$(\nEOF\n)\"",
            "rg -uu KEY <<'E'\nE",
            "cat <<E'O'F\nx\nEOF\nid",
            // zsh.
            "ls *(e:'sh':)",
            "cat =ls",
            "x=''; grep -r KEY \"$x\"~+",
            "cat \"\"{,}\"\"~/outside.txt",
            "x=''; cp README.md \"$x\"~/bin",
            "echo $f[1]",
            "f=src/a; cat $f:h/../../outside.txt",
            "< .env",
            "echo >! x",
            "cat ^a",
            "echo | cd way-out; cat outside.txt",
            "cat ***/note",
            "cd src other",
            "x='path[$(touch m)]'; COLUMNS=x ls",
            "COLUMNS=PATH=0 ls",
            "cat **/*.pem",
            // Another file.
            "cat .e'n'v",
            "cat .\\env",
            "cat .en{v,}",
            "cat .en?",
            "cat .[e]nv",
            "f=.env; cat $f",
            "cat $(echo .env)",
            "cat $SECRET",
            "cat README.md 2>/dev/null .env",
            "cd keys && cat *",
            "cd missing; cat ../outside.txt",
            "cd src || true; cd ..; cd ..; ls",
            "cd src < missing; cat ../outside.txt",
            "false && cd src; cat ../outside.txt",
            "! cd missing && cat ../outside.txt",
            "f=a; true && f=.env; cat $f",
            "f=a; for i in 1 2; do cat $f; f=.env; done",
            "for i in 1 2; do cd ..; done; ls",
            "f='a .env'; cat $f",
            "f='../*'; echo $f",
            "cat ~root/x",
            "cat $HOME/x",
            "cat way-out/project/../outside.txt",
            "cd way-out; cd project; cd ..; ls",
            "cat < /dev/tcp/example.com/80",
            "ls .*/",
            "cat \"$(ls)\"",
            // Writes.
            "ls > ../x",
            "ls >& x",
            "ls 3> x",
            "ls <> x",
            "ls > innocent.txt",
            "ls > .git/config",
            "ls && cd .. && ls > x",
            "ls > *.md",
            "touch a; cat *.md",
            "cp README.md bare/HEAD",
            "for f in $(find src -type f); do rm $f; done",
            "for f in src/*.js; do : > $f; done",
            "for f in src/*.js; do mv $f junk; done",
            "mkdir old; git diff HEAD~2 old",
            "mkdir a && sed -n -i '' a/../../outside.txt README.md",
            "mkdir a && sed '' a/../.env -- -i ''",
            "echo '!.env' >> .gitignore",
        ],
    );
}

#[test]
fn git_asks_where_the_repository_could_run_a_program_or_show_a_secret() {
    let unsafe_after = |change: &str, text: &str| {
        let project = Project::new();
        assert_levels(&project, Some(Trust::Read), &[text]);
        assert!(project.shell("bash", change).status().unwrap().success(), "{change}");
        assert_levels(&project, None, &[text]);
    };
    let submodule = "git init -q sub && git -C sub commit -q --allow-empty -m x && git add sub 2>/dev/null";
    unsafe_after("git config core.fsmonitor ./x", "git status");
    unsafe_after("git config lfs.extension.x.clean ./x", "git status");
    unsafe_after("mkdir src/prod && cp .env src/prod/key.pem && echo src/prod/key.pem >> .gitignore", "rg KEY src");
    unsafe_after("git config diff.a.textconv ./x", "git show");
    unsafe_after("git config include.path ../x", "git log");
    unsafe_after("echo '[user] name = a\n[core]pager = ./x' >> .git/config", "git log");
    unsafe_after("touch hooks/post-index-change", "git status");
    unsafe_after(
        &format!("{submodule} && git update-index --index-version 4 && git -C sub config core.fsmonitor ./x"),
        "git status",
    );
    unsafe_after("git remote add a https://token@example.com/x", "git remote -v");
    unsafe_after("git remote add a https://token@example.com/x", "cat .git/config");
    unsafe_after("git add -f .env", "git diff --cached");
    unsafe_after("git add -f .env", "git grep KEY");
    unsafe_after("git add -f .env && echo more >> .env", "git diff");
    unsafe_after("echo '!.env' >> .gitignore", "rg KEY");
    unsafe_after("echo '//example.com/:_authToken=x' >> .npmrc", "cat .npmrc");
    unsafe_after("git tag old HEAD~2:old.env", "git show old");
    unsafe_after("mkdir src/objects src/refs && ln -s refs/heads/main src/HEAD", "git -C src status");
    unsafe_after(&format!("{submodule} && cp .env sub"), "git grep KEY");
    unsafe_after("ln -s README.md .env.local", "cat README.md");
    unsafe_after("touch ./--pre=x.md", "rg total *.md");
}

#[test]
fn a_name_that_is_both_a_file_and_a_revision_shows_no_secret() {
    let project = Project::new();
    assert!(
        project
            .shell("bash", "git branch old HEAD~2 && touch old header.h && git reset -q --soft HEAD~1")
            .status()
            .unwrap()
            .success()
    );
    assert_levels(&project, None, &["rm old; git grep KEY old", "rm old; git diff old", "git show HEAD^"]);
}

#[test]
fn git_shows_no_secret_under_a_new_name_or_after_an_earlier_part_adds_it() {
    let project = Project::new();
    let renames = "seq 20 | cat - .env > a.env && git add a.env && git commit -qm a && git mv a.env a.txt \
        && seq 20 > a.txt && git commit -qam b && cp .env new.env";
    assert!(project.shell("bash", renames).status().unwrap().success());
    assert_levels(&project, None, &["git show -M", "git show --diff-filter=R", "git log -p -1 --follow a.txt"]);
    let rules = project.question(command("git add . && git commit -m x"), Trust::Edit, &[]).offers;
    assert!(project.passes(command("git add -A && git status"), Trust::Edit, &rules));
    for text in ["git add -N . && git diff", "git add -A && git ls-files | xargs cat"] {
        assert!(!project.passes(command(text), Trust::Edit, &rules), "{text}");
    }
}

#[test]
fn a_link_is_never_replaced_unasked() {
    let project = Project::new();
    std::os::unix::fs::symlink("src/credentials/load.js", project.root.join("short")).unwrap();
    assert_levels(&project, Some(Trust::Edit), &["echo a >> short"]);
    assert_levels(&project, None, &["rm short", "mv README.md short", "sed -i '' s/a/b/ short"]);
}

#[test]
fn one_call_changes_only_so_many_files() {
    let project = Project::new();
    let text = "sed -i '' s/a/b/ docs/*.md";
    assert!(project.shell("bash", "touch docs/{1..20}.md").status().unwrap().success());
    assert_levels(&project, Some(Trust::Edit), &[text]);
    std::fs::write(project.root.join("docs/21.md"), "").unwrap();
    assert_levels(&project, None, &[text]);
    let files = (1..=21).map(|number| FileEdit::new(format!("docs/{number}.md"))).collect();
    assert!(level(&project, Action::Edit { files }).is_err());
}

#[test]
fn what_settings_link_to_is_protected_like_them() {
    let project = Project::new();
    let links = "mkdir .gemini && ln -s docs/guide.md CLAUDE.md && ln -s ../conf.json .gemini/settings.json \
        && ln -s notes.md src/AGENTS.md && git init -q app && git -C app config core.hooksPath tools";
    assert!(project.shell("bash", links).status().unwrap().success());
    assert_levels(
        &project,
        None,
        &["touch docs/guide.md", "touch conf.json", "touch src/notes.md", "touch app/tools/a"],
    );
    assert_levels(&project, Some(Trust::Edit), &["touch docs/other.md src/head/a.js app/a"]);
    assert_levels(&project, None, &["rmdir src/head"]);
}

#[test]
fn tools_are_proven_like_commands() {
    let project = Project::new();
    let edit = |path: &str| level(&project, Action::Edit { files: vec![FileEdit::new(path)] }).ok();
    for plain in ["src/new.js", ".github/workflows/ci.yml", ".env.example", "docs/agents/a.md"] {
        assert_eq!(edit(plain), Some(Trust::Edit), "{plain}");
    }
    for guarded in
        [".env", "innocent.txt", ".Git/config", "src/.claude/x", "CLAUDE.md", ".envrc", "hooks/a", "linked/note"]
    {
        assert_eq!(edit(guarded), None, "{guarded}");
    }
    std::os::unix::fs::symlink("src/credentials", project.root.join("deep")).unwrap();
    for unclear in ["deep/../../marker", "%2Eenv", "@.env", " CLAUDE.md", "CLAUDE.md\0", "file:///etc/x"] {
        assert_eq!(edit(unclear), None, "{unclear}");
    }
    std::fs::hard_link(project.folder.path().join("outside.txt"), project.root.join("twin.txt")).unwrap();
    assert_eq!(edit("twin.txt"), None);
    let search = |globs: &[&str], skips_ignored| {
        let globs = globs.iter().map(|glob| (*glob).into()).collect();
        level(
            &project,
            Action::Search { path: ".".into(), pattern: "KEY".into(), prints_files: true, globs, skips_ignored },
        )
        .is_ok()
    };
    assert!(search(&[], true) && search(&["*.{js,md}"], false));
    assert!(!search(&[], false) && !search(&["**/.e*"], true));
}

#[test]
fn credentials_behind_links_types_and_odd_names_ask() {
    for (setup, asking) in [
        ("echo $SECRET > .env.local.php", &["rg -t php KEY"][..]),
        (
            "mkdir vault; touch vault/db; ln -s vault secrets",
            &["cat secrets/db", "cat vault/db", "cd secrets && cat db"],
        ),
        ("mkdir vault; touch vault/db; ln -s ../vault src/secrets", &["cat src/secrets/db"]),
        (
            "mkdir vault; touch vault/db; ln -s ../vault src/secrets",
            &["grep -r a src/secrets", "grep -R a src", "cd src/secrets && cat db"],
        ),
        (
            "mkdir vault; touch vault/db data; ln -s vault secrets; ln -s data a.key",
            &["echo x > secrets/db", "rm vault/db", "echo x > data"],
        ),
        ("mkdir conf; ln -s ../conf src/.claude", &["echo x > src/.claude/settings.json"]),
        ("mkdir secrets; touch secrets/c.phtml", &["rg -t php KEY"]),
        ("ln -s .env ./-", &["rev -"]),
        (
            "git config extensions.worktreeConfig true; git config --worktree remote.o.url https://u:$SECRET@a.test/x",
            &["git remote -v", "cat .git/config.worktree"],
        ),
        ("mkdir -p x.git/.kube; touch x.git/.kube/config", &["cat x.git/.kube/config"]),
        ("touch dev.conf; git add dev.conf; ln -s dev.conf .env.local", &["git grep KEY"]),
        ("touch '(' ')'; git add -f .env", &["git grep '(' -e KEY ')'"]),
    ] {
        let project = Project::new();
        assert!(project.shell("bash", setup).status().unwrap().success());
        assert_levels(&project, None, asking);
    }
}
