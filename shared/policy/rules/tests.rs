use live_model::call::{Action, FileEdit};
use live_model::rule::{Offer, Rule};
use live_model::trust::Trust;

use crate::fixture::{Project, command};

fn labels(project: &Project, text: &str, trust: Trust) -> Vec<String> {
    let root = project.root.display().to_string();
    let question = project.question(command(text), trust, &[]);
    question.offers.iter().map(|offer| offer.label.replace(&root, "P")).collect()
}

fn learn(project: &Project, text: &str, index: usize) -> Vec<Offer> {
    vec![project.question(command(text), Trust::Ask, &[]).offers.remove(index)]
}

#[test]
fn the_narrow_rule_is_one_command_in_one_folder() {
    let project = Project::new();
    let rules = learn(&project, "git status", 0);
    assert!(project.passes(command("git status"), Trust::Ask, &rules));
    for other in ["git status -s", "cd src && git status"] {
        assert!(!project.passes(command(other), Trust::Ask, &rules), "{other}");
    }
    assert!(!project.passes(Action::Command { command: "git status".into(), unsandboxed: true }, Trust::Edit, &rules));
    assert!(labels(&project, "git log -1\n\n\nmv a b", Trust::Ask)[0].contains("git log -1 ⏎ mv a b"));
}

#[test]
fn always_works_on_the_parts_of_a_command() {
    let project = Project::new();
    let rules = learn(&project, "npm test 2>&1 | tail -20", 0);
    for same in ["npm test -- cart | head", "cd src && CI=1 timeout 60 npm test; echo $?", "npm test > /dev/null"] {
        assert!(project.passes(command(same), Trust::Ask, &rules), "{same}");
    }
    let others = ["npm test | sh", "npm test && npm publish", "npm test > out", "npm test; cat README.md", "echo hi"];
    for other in
        others.into_iter().chain(["cd .. && npm test", "NODE_OPTIONS=-r./x npm test", "npm test $(cat README.md)"])
    {
        assert!(!project.passes(command(other), Trust::Ask, &rules), "{other}");
    }
    let text = "echo é; npm test | ./report.sh";
    let marks = project.question(command(text), Trust::Read, &rules).parts;
    let marked: Vec<String> = marks.iter().map(|mark| text.chars().take(mark.end).skip(mark.start).collect()).collect();
    assert_eq!(marked, ["./report.sh"]);
}

#[test]
fn offers_go_from_narrowest_to_widest() {
    let project = Project::new();
    let offered = |text| labels(&project, text, Trust::Read);
    assert_eq!(
        offered("cargo test -q"),
        [
            "the command `cargo test -q` in P",
            "`cargo test` with its usual options in P",
            "the usual commands that test, build, lint and format in P",
        ]
    );
    assert_eq!(
        offered("git add . && git commit -m x")[1],
        "`git add` with its usual options, and `git commit` with its usual options in P"
    );
    assert_eq!(offered("./check.sh -q 2>&1 | tail")[1..], ["exactly `./check.sh -q` in P"]);
    assert_eq!(offered("curl -s https://Example.com/a")[1], "web pages from example.com");
    assert_eq!(offered("npm run deploy").len(), 2, "a script that is no check is never part of a wider rule");
    for only_exact in ["aws s3 ls", "git checkout main", "cat x.py | python3", "rm -rf src", "pushd src && ls"] {
        assert_eq!(offered(only_exact).len(), 1, "{only_exact}");
    }
}

#[test]
fn a_rule_for_reading_covers_no_form_that_writes_or_runs_a_program() {
    let project = Project::new();
    // The shown command, the words of a stored rule, and what neither that nor a new rule may cover.
    let samples: &[(&str, &str, &[&str])] = &[
        ("sed -n 1p f.txt", "sed", &["-n -i 9p f", "-ni 9p f", "1p f --in-place", "'w out' f", "1p -f x"]),
        ("git checkout main", "git checkout", &["-- .", ".", "-f main", "file"]),
        ("git branch", "git branch", &["-D old", "new"]),
        ("git diff", "git diff", &["--output=f", "--outp f", "--ext-diff", "> f"]),
        ("git ./x", "git", &["status", "-c core.pager=x log"]),
        ("git -C src status", "git -C src", &["push"]),
        ("cat README.md", "cat", &[".env", "../outside.txt"]),
        ("aws s3 ls", "aws s3", &["rm s3://bucket"]),
    ];
    for (shown, start, endings) in samples {
        let rule = Rule::CommandsStarting { words: shlex::split(start).unwrap(), project: project.root.clone() };
        let mut rules = project.question(command(shown), Trust::Ask, &[]).offers;
        rules.push(Offer { label: String::new(), rule });
        for ending in *endings {
            assert!(!project.passes(command(&format!("{start} {ending}")), Trust::Ask, &rules), "{start} {ending}");
        }
    }
    let rule =
        Rule::CommandsStarting { words: shlex::split("git -C src status").unwrap(), project: project.root.clone() };
    assert!(project.passes(command("git -C src status -s"), Trust::Ask, &[Offer { label: "stored".into(), rule }]));
}

#[test]
fn links_and_dots_never_lead_a_rule_out_of_the_project() {
    let project = Project::new();
    let read = |path: &str| Action::Read { path: path.into() };
    let edit = |path: &str| Action::Edit { files: vec![FileEdit::new(path)] };
    let (reads, edits) =
        (project.question(read("a"), Trust::Ask, &[]).offers, project.question(edit("a"), Trust::Ask, &[]).offers);
    assert!(project.passes(read("src/../b"), Trust::Ask, &reads) && !project.passes(read(".env"), Trust::Ask, &reads));
    assert!(
        project.passes(edit("./a"), Trust::Ask, &edits[..1]) && !project.passes(edit("b"), Trust::Ask, &edits[..1])
    );
    assert!(
        project.passes(edit("b"), Trust::Ask, &edits)
            && !project.passes(edit(".live/policy.json"), Trust::Edit, &edits)
    );
    for outside in ["way-out", "way-out/x", "../app2/x", "new/../../x", "~/x"] {
        assert!(
            !project.passes(read(outside), Trust::Edit, &reads) && !project.passes(edit(outside), Trust::Edit, &edits),
            "{outside}"
        );
    }
}

#[test]
fn a_folder_outside_the_project_is_learned_for_tools_and_commands() {
    let project = Project::new();
    let rules = project.question(Action::Read { path: "../other/a.txt".into() }, Trust::Read, &[]).offers;
    assert!(project.passes(command("grep -n x ../other/b.txt README.md"), Trust::Read, &rules));
    for other in ["cat ../outside.txt", "cat ../other/.env", "touch ../other/b.txt"] {
        assert!(!project.passes(command(other), Trust::Edit, &rules), "{other}");
    }
}

#[test]
fn a_domain_is_learned_for_that_host_alone() {
    let project = Project::new();
    let fetch = |url: &str| Action::Fetch { url: url.into() };
    let rules = vec![project.question(fetch("https://docs.rs/a"), Trust::Edit, &[]).offers.remove(1)];
    assert!(project.passes(fetch("https://docs.rs/b?c"), Trust::Ask, &rules));
    for other in
        ["https://docs.rs.test/", "https://docs.rs@evil.test/", "https://docs.rs\\@evil.test/", "https://docs.rs:81/"]
    {
        assert!(!project.passes(fetch(other), Trust::Edit, &rules), "{other}");
    }
}
