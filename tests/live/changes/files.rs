//! Every kind of file and repository.

use super::*;

/// Records `script`, checks that its patch and its undo are exact in both directions, and gives the changed files.
#[track_caller]
fn round_trip(world: &World, script: &str) -> Vec<String> {
    let before = inventory(world);
    let session = record(world, script);
    let (after, files) = (inventory(world), changed(world, &session, &[]));
    sh(world, &format!("live diff {session} > ../patch"));
    undo(world, &session, &[]).ok();
    assert_eq!(inventory(world), before);
    assert_eq!(world.live(&["diff", &session]), "");
    let applied = sh(world, &format!("cp -a . ../copy; cd ../copy; rm -rf .git; git apply ../patch; {INVENTORY}"));
    assert_eq!(applied, after);
    undo(world, &session, &["--redo"]).ok();
    assert_eq!(inventory(world), after);
    files
}

#[test]
fn odd_names_links_modes_line_endings_and_binaries() {
    let world = project(
        r#"echo a > 'with space.txt'; echo a > 'é日本.txt'; echo a > $'line\nbreak'; echo a > ./-dash; echo a > ':(top)*'
        printf 'a\r\nb\r\n' > crlf; printf 'no end' > cut; printf '\0\1' > image; seq 50 > old-name; echo a > script
        ln -s crlf link; echo a > becomes-link; echo a > becomes-folder; mkdir becomes-file; echo a > becomes-file/in"#,
    );
    sh(&world, "echo mine >> crlf; echo mine > untracked; echo mine > untouched");
    let files = round_trip(
        &world,
        r#"for file in 'with space.txt' 'é日本.txt' $'line\nbreak' ./-dash ':(top)*' cut; do echo b >> "$file"; done
        printf 'c\r\n' >> crlf; printf '\0\2' > image; mv old-name new-name; chmod +x script; rm untracked
        ln -sfn /nowhere link; ln -sf cut becomes-link; rm -r becomes-folder becomes-file; echo b > becomes-file
        mkdir -p becomes-folder/deep; echo b > becomes-folder/deep/in; touch empty"#,
    );
    for expected in ["changed é日本.txt", "changed line\nbreak", "renamed new-name", "changed script", "added empty"]
    {
        assert!(files.contains(&expected.into()), "{expected}: {files:#?}");
    }
    assert!(!files.iter().any(|file| file.contains("untouched")));
    let stat = world.live(&["diff", "--stat"]);
    assert!(stat.contains("binary") && stat.contains("old-name → new-name") && stat.contains("100755"), "{stat}");
}

#[test]
fn a_plain_folder_and_a_repository_with_no_commit() {
    for prepare in ["rm -rf .git", "git add a"] {
        let world = World::new();
        sh(&world, &format!("echo 1 > a; echo 2 > b; {prepare}"));
        assert_eq!(round_trip(&world, "echo 3 >> a; rm b; echo 4 > c"), ["changed a", "deleted b", "added c"]);
    }
}

#[test]
fn submodules_are_followed_and_linked_worktrees_are_not() {
    let world = project(
        "git init -q ../lib; echo 1 > ../lib/a; git -C ../lib add a; git -C ../lib commit -qm a
        git -c protocol.file.allow=always submodule -q add ../lib lib",
    );
    assert_eq!(round_trip(&world, "echo 2 >> lib/a; echo 3 > lib/b"), ["changed lib/a", "added lib/b"]);
    let session = record(&world, "git worktree add -q side; echo 4 > side/c; git init -q nested; echo 5 > nested/d");
    assert_eq!(changed(&world, &session, &[]), ["added nested/d"]);
}

#[test]
fn a_merge_in_progress_a_commit_and_a_branch_switch() {
    let world = project("echo base > a");
    sh(&world, "git checkout -qb side; echo side > a; git commit -qam side; git checkout -q -; echo main > a");
    sh(&world, "git commit -qam main; git merge side || true");
    assert_eq!(round_trip(&world, "echo resolved > a"), ["changed a"]);
    assert_eq!(sh(&world, "git status --short"), "UU a\n");

    let session =
        record(&world, "git commit -qam merged; git checkout -q side; echo new > b; git add b; git commit -qm b");
    assert_eq!(changed(&world, &session, &[]), ["changed a", "added b"]);
    let head = sh(&world, "git rev-parse HEAD");
    assert!(undo(&world, &session, &[]).ok().contains("restores files only"));
    assert_eq!((sh(&world, "cat a; ls"), sh(&world, "git rev-parse HEAD")), ("resolved\na\n".into(), head));
}

#[test]
fn nothing_of_the_users_git_runs_changes_bytes_or_is_changed() {
    let mut world =
        project("printf 'a\\r\\n$Id: x $\\n' > text; echo '* filter=spy diff=spy text eol=lf ident' > .gitattributes");
    let spy = world.write_executable(world.root.join("spy"), "#!/bin/sh\ntouch \"$0.ran\"\n");
    let spy = spy.display();
    sh(
        &world,
        &format!(
            "for scope in --global --local; do
                for key in filter.spy.clean filter.spy.smudge diff.spy.textconv diff.external core.fsmonitor; do
                    git config $scope $key {spy}
                done
                git config $scope core.autocrlf true; git config $scope diff.noprefix true
            done
            for hook in post-index-change reference-transaction post-checkout; do cp {spy} .git/hooks/$hook; done"
        ),
    );
    world.set("GIT_INDEX_FILE", world.project.join(".git/index")).set("GIT_EXTERNAL_DIFF", spy.to_string());
    let repository = || sh(&world, &format!("cd .git; {INVENTORY}; ls -lRi"));
    let (before, untouched) = (inventory(&world), repository());
    let session = record(&world, "printf 'b\\r\\n' >> text");
    assert!(world.live(&["diff", &session]).contains("+++ b/text\n@@ -1,2 +1,3 @@\n a\r\n $Id: x $\n+b\r\n"));
    undo(&world, &session, &[]).ok();
    assert_eq!((inventory(&world), repository()), (before, untouched));
    assert_eq!(sh(&world, "find .. -name '*.ran'"), "");
}

#[test]
fn ignore_rules_hold_but_not_for_tracked_files() {
    let world = project(
        "mkdir build; echo 1 > build/kept; echo 1 > kept.log; git add .; printf 'build/\n*.log\n' > .gitignore",
    );
    sh(
        &world,
        "echo local > .git/info/exclude; echo global > ~/rules; git config --global core.excludesFile '~/rules'",
    );
    let session =
        record(&world, "for file in build/kept build/out kept.log new.log local global; do echo 2 >> $file; done");
    assert_eq!(changed(&world, &session, &[]), ["changed build/kept", "changed kept.log"]);
    undo(&world, &session, &[]).ok();
    assert_eq!(sh(&world, "cat build/kept build/out local global"), "1\n2\n2\n2\n");
}

#[test]
fn a_change_of_the_ignore_rules_neither_adds_nor_deletes() {
    let world = project("printf '.env\ncache/\n' > .gitignore; echo secret > .env; mkdir cache; echo 1 > cache/a");
    world.write("notes", "1\n");
    let worker = Worker::start(&world);
    worker.turn("echo notes > .gitignore; echo 2 >> notes");
    worker.turn("echo 3 >> notes");
    assert_eq!(changed(&world, &worker.id, &["--turn", "1"]), ["changed .gitignore", "changed notes"]);
    assert_eq!(changed(&world, &worker.id, &["--turn", "2"]), [""; 0]);
    assert!(world.try_live(&["diff", &worker.id]).stderr.contains("left out .env"));
    undo(&world, &worker.id, &[]).ok();
    assert_eq!(sh(&world, "cat .env cache/a notes"), "secret\n1\n1\n3\n");
}

#[test]
fn what_is_past_a_limit_is_named_and_never_touched() {
    let world = project("echo small > grows; echo 1 > a");
    sh(&world, "head -c 11000000 /dev/zero > shrinks; cp shrinks stays; cp shrinks goes");
    let session =
        record(&world, "cp stays grows; cp stays new; echo small > shrinks; rm goes; mkfifo pipe; echo 2 > a");
    assert_eq!(changed(&world, &session, &[]), ["changed a"]);
    let said = world.try_live(&["diff", &session]).stderr;
    let expected =
        ["goes", "grows", "new", "shrinks"].map(|name| format!("● live left out {name}: it is larger than 10 MiB\n"));
    assert_eq!(said, expected.concat());
    undo(&world, &session, &[]).ok();
    assert_eq!(sh(&world, "cmp stays grows; cmp stays new; cat a shrinks"), "1\nsmall\n");
}

#[test]
fn an_edit_that_keeps_the_size_and_time_is_seen() {
    let world = project("touch -t 202001010000 ../stamp");
    let worker = Worker::start(&world);
    for digit in 1..=4 {
        worker.turn(&format!("echo {digit} > fresh; echo {digit} > dated; touch -r ../stamp dated"));
        assert_eq!(changed(&world, &worker.id, &["--turn", &digit.to_string()]).len(), 2);
    }
}

#[test]
fn a_private_file_stays_private_in_the_store_and_after_undo() {
    let world = project("echo 1 > .env; echo 1 > diary; chmod 600 diary");
    record(&world, "true");
    sh(&world, "chmod 600 .env");
    let (before, session) = (inventory(&world), record(&world, "rm .env diary"));
    undo(&world, &session, &[]).ok();
    assert_eq!(inventory(&world), before);
    assert_eq!(sh(&world, "find $LIVE_HOME/checkpoints -prune -perm 700; find $LIVE_HOME/checkpoints -path '*/objects/*' -type f -perm -004").lines().count(), 1);
}
