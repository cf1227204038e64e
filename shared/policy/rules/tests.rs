use super::*;
use live_model::call::FileEdit;

fn call(action: Action, cwd: &Path) -> Call {
    Call { id: "1".into(), tool: "t".into(), input: ().into(), action, cwd: cwd.into(), subagent: None }
}

fn command(text: &str) -> Call {
    call(Action::Command { command: text.into(), unsandboxed: false }, Path::new("/p"))
}

fn rules(call: &Call, project: &Path) -> Vec<Rule> {
    offers(call, Some(project), false).into_iter().map(|offer| offer.rule).collect()
}

#[test]
fn the_narrow_rule_is_one_command_in_one_folder() {
    let narrow = rules(&command("git status"), Path::new("/p")).remove(0);
    assert!(covers(&narrow, &command("git status"), false));
    assert!(!covers(&narrow, &command("git status -s"), false));
    assert!(!covers(&narrow, &Call { cwd: "/p/sub".into(), ..command("git status") }, false));
    assert!(!covers(
        &narrow,
        &call(Action::Command { command: "git status".into(), unsandboxed: true }, Path::new("/p")),
        true
    ));
}

#[test]
fn two_commands_never_read_as_one() {
    let call = command("git log -1\n\n\nmv a b");
    assert_eq!(call.summary(), "git log -1 ⏎ mv a b");
    assert!(offers(&call, None, false)[0].label.contains(&call.summary()));
}

#[test]
fn a_wider_rule_stops_at_its_words_and_at_high_risk() {
    let wider = rules(&command("git status"), Path::new("/p")).remove(1);
    assert!(covers(&wider, &command("git status -s 'a b'"), false));
    assert!(!covers(&wider, &command("git status -s"), true));
    for other in ["git push", "git status; rm x", "git statusx", "X=1 git status", "git status\nrm x"] {
        assert!(!covers(&wider, &command(other), false), "{other}");
    }
    assert_eq!(rules(&command("bash -c ls"), Path::new("/p")).len(), 1);
    let after_flag = rules(&command("git -C app status -s"), Path::new("/p")).remove(1);
    assert!(covers(&after_flag, &command("git -C app status"), false));
    assert!(!covers(&after_flag, &command("git -C app push"), false));
}

#[test]
fn a_wider_rule_names_what_runs() {
    let widened = |text: &str| match rules(&command(text), Path::new("/p")).pop() {
        Some(Rule::CommandsStarting { words, .. }) => words.join(" "),
        _ => String::new(),
    };
    assert_eq!(widened("uv run --frozen pytest -q"), "uv run --frozen pytest");
    assert_eq!(widened("sleep 5"), "sleep");
    assert_eq!(widened("go test -run Name ./..."), "go test");
    for unknown in
        ["/usr/bin/python3.12 x.py", "npx tsc", "uv run python x.py", "aws s3 ls", "git checkout main", "./ls"]
    {
        assert_eq!(widened(unknown), "", "{unknown}");
    }
}

#[test]
fn a_wider_rule_covers_no_form_that_writes_deletes_or_runs_a_program() {
    // The shown command, the rule that release 0.2.0 made of it, and what neither that nor today's may cover.
    let samples: &[(&str, &str, &[&str])] = &[
        (
            "sed -n 1p f.txt",
            "sed -n",
            &["-i 9p f", "-ni 9p f", "1p f --in-place", "'w out' f", "'1e rm x;p' f", "1p -f x"],
        ),
        ("git checkout main", "git checkout", &["-- .", ".", "-f main", "file"]),
        ("git branch", "git branch", &["-D old", "new"]),
        ("git diff", "git diff", &["--output=f", "--outp f", "--ext-diff"]),
        ("git grep x", "git grep", &["-Orm x", "--open-files-in-pager=rm x"]),
        ("git ./x", "git", &["status", "-c core.pager=x log"]),
        ("git commit -m x", "git commit", &["--amend"]),
        ("rg x.y", "rg", &["--pre rm x", "-z x"]),
        ("sort a.txt", "sort", &["-o a b"]),
        ("uniq a.txt", "uniq", &["a b"]),
        ("cargo clippy", "cargo clippy", &["--fix", "--config build.rustc=x"]),
        ("pytest a.py", "pytest", &["--basetemp=src", "@more"]),
        ("aws s3 ls", "aws s3", &["rm s3://bucket"]),
    ];
    for (shown, start, endings) in samples {
        let stored = Rule::CommandsStarting { words: plain_words(start).unwrap(), project: "/p".into() };
        for rule in rules(&command(shown), Path::new("/p")).into_iter().chain([stored]) {
            for ending in *endings {
                assert!(!covers(&rule, &command(&format!("{start} {ending}")), false), "{start} {ending}: {rule:?}");
            }
        }
    }
    let printing = rules(&command("sed -n 1p f"), Path::new("/p")).remove(1);
    assert!(covers(&printing, &command("sed -n '20,40p' src/main.rs"), false));
}

#[test]
fn whatever_a_wider_rule_covers_the_shell_reads_as_one_command_with_those_words() {
    let wider = rules(&command("printf ok"), Path::new("/p")).remove(1);
    let pieces = [
        " ", " ", " a", "b", "'", "\"", ";", "&&", "|", "$(", ")", "`", "\n", "\\", ">", "#", "*", "=", "é", "{", "~",
        "!",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let commands = (0..4000).map(|_| {
        (0..random.usize(1..7)).fold("printf ok ".to_owned(), |text, _| text + random.choice(pieces).unwrap())
    });
    let covered: Vec<_> = commands.filter(|text| covers(&wider, &command(text), false)).collect();
    assert!(covered.len() > 50);
    // The real shell is the judge: a function in place of the program reports each call.
    let script = format!("printf() {{ echo \"$1\"; }}\n{}", covered.join("\n"));
    let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
    assert_eq!((String::from_utf8_lossy(&output.stdout), output.stderr), ("ok\n".repeat(covered.len()).into(), vec![]));
}

#[test]
fn links_and_dots_never_lead_a_rule_out_of_the_project() {
    let root = tempfile::tempdir().unwrap();
    let project = root.path().canonicalize().unwrap().join("app");
    std::fs::create_dir(&project).unwrap();
    std::os::unix::fs::symlink("../absent", project.join("link")).unwrap();
    let read = |path: &str| call(Action::Read { path: path.into() }, &project);
    let edit = |path: &str| call(Action::Edit { files: vec![FileEdit::new(path)] }, &project);
    let (reads, edits) = (rules(&read("a"), &project).remove(0), rules(&edit("a"), &project));
    assert!(covers(&reads, &read("src/../b"), false) && !covers(&reads, &read(".env"), true));
    assert!(
        covers(&edits[0], &edit("./a"), false)
            && !covers(&edits[0], &edit("b"), false)
            && covers(&edits[1], &edit("b"), false)
    );
    for outside in ["link", "link/x", "../app2/x", "new/../../x", "~/x"] {
        assert!(!covers(&reads, &read(outside), false) && !covers(&edits[1], &edit(outside), false), "{outside}");
    }
}
