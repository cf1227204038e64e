//! Turns, diffs, files and undo over HTTP.

use serde_json::{Value, json};

use super::*;

#[test]
fn the_owner_reads_turns_and_diffs_and_undoes_once() {
    let world = project("seq 20 > a; seq 30 60 > old");
    let (worker, owner) = (Worker::start(&world), world.owner());
    let path = |rest: &str| format!("/api/sessions/{}/{rest}", worker.id);
    worker.turn("echo 21 >> a; mv old new");
    worker.begin_and_hold("echo b > b");
    let prompts =
        of_kind(&world.log(&worker.id), "prompt").iter().map(|event| event["seq"].clone()).collect::<Vec<_>>();
    let turns = owner.get(&path("turns"))["turns"].take();
    let told = |turn: &Value| json!([turn["turn"], turn["seq"], turn["open"], turn["files"]]);
    assert_eq!(
        [told(&turns[0]), told(&turns[1])],
        [json!([1, prompts[0], false, 3]), json!([2, prompts[1], true, null])]
    );
    assert_eq!(owner.get(&path("diff?turn=2"))["files"][0]["path"], "b");
    owner.send("POST", &path("undo"), json!({"id": "early"})).refused(409, "working");
    worker.finish();

    let diff = owner.get(&path("diff"));
    assert_eq!((&diff["added"], &diff["files"][2]["from"]), (&json!(2), &json!("old")));
    assert_eq!(owner.get(&path("diff/file?path=a&context=1"))["diff"], "@@ -20 +20,2 @@\n 20\n+21\n");
    assert_eq!(field(&owner.get(&path("diff/file?path=a&context=all")), "diff").lines().count(), 22);
    owner.send("GET", &path("diff/file?path=b&turn=1"), Value::Null).refused(404, "not among");

    let stale = owner.get(&path("undo?turn=1"))["plan"].take();
    sh(&world, "echo mine >> a");
    owner.send("POST", &path("undo"), json!({"id": "u", "turn": 1, "plan": stale})).refused(409, "since the preview");
    owner.send("POST", &path("undo"), json!({"id": "../u"})).refused(400, "id");
    let request = json!({"id": "u", "plan": owner.get(&path("undo"))["plan"]});
    let replies = std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(|| owner.post(&path("undo"), request.clone()))).map(|sent| sent.join().unwrap())
    });
    assert_eq!(
        replies,
        [(); 3].map(|()| json!({"id": "u", "files": [{"path": "b", "action": "delete", "merged": false}]}))
    );
    let turns = owner.get(&path("turns"));
    assert_eq!(
        json!([turns["turns"][0]["undone"], turns["turns"][1]["undone"], turns["undo"]["id"]]),
        json!([false, true, "u"])
    );
    owner.post(&path("undo"), json!({"id": "r", "undo": "u"}));
    assert!(world.exists("b") && world.summary(&worker.id)["checkpoint"] == 4);
}

#[test]
fn a_guest_sees_the_diff_masked_and_without_credential_files() {
    let key = String::from_iter((0..12).map(|line| format!("keykeykeykeykeykeykeykeykeykey{line}\n")));
    let world =
        project(&format!("seq 30 > .env; echo '-----BEGIN PRIVATE KEY-----\n{key}-----END PRIVATE KEY-----' > notes"));
    let session = record(
        &world,
        "echo 'password = \"hunter2-Zq81x\"' > app.py; mv .env plain; echo x > id_rsa; echo more >> notes",
    );
    let link = world.share(&session, "commenter");
    let guest = world.owner().with_token(Some(field(&link, "token")));
    let path = |rest: &str| format!("/api/sessions/{session}/{rest}");
    let diff = guest.get(&path("diff"));
    let paths = |list: &str| Vec::from_iter(diff[list].as_array().unwrap().iter().map(|file| field(file, "path")));
    assert_eq!((paths("files"), paths("left_out")), (vec!["app.py", "notes"], vec!["id_rsa", "plain"]));
    for (file, secret) in [("app.py", "hunter2"), ("notes", "keykey")] {
        let shown = guest.get(&path(&format!("diff/file?path={file}")));
        assert!(shown["masked"] == true && !shown.to_string().contains(secret), "{shown}");
    }
    guest.send("GET", &path("diff/file?path=plain&context=all"), Value::Null).refused(403, "credentials");
    assert_eq!(guest.get(&path("turns"))["root"], Value::Null);
}

#[test]
fn the_owner_opens_only_files_of_the_project() {
    let world = project(
        "echo inside > a; echo outside > ../secret; ln -s ../secret out; ln -s a in; ln -s .. up; printf '\\0' > bin",
    );
    let session = record(&world, "mkfifo pipe; head -c 5000000 /dev/zero > large");
    let owner = world.owner();
    let open = |path: &str| owner.send("GET", &format!("/api/sessions/{session}/file?path={path}"), Value::Null);
    for path in ["a", "in", "up/project/a", &format!("{}/a", world.project.display())] {
        assert_eq!(open(path).ok(), json!({"path": "a", "bytes": 7, "binary": false, "text": "inside\n"}));
    }
    for path in ["../secret", "out", "up/secret", "~/.gitconfig", &format!("{}/secret", world.root.display())] {
        open(path).refused(403, "outside the project");
    }
    assert_eq!(open("bin").ok()["text"], Value::Null);
    for (path, status) in [("missing", 404), ("a/b", 404), ("pipe", 400), (".", 400), ("a%00", 400), ("large", 413)] {
        assert_eq!(open(path).status, status, "{path}");
    }
}

#[test]
fn a_diff_lists_5000_files_and_counts_the_rest() {
    let world = project("");
    let session = record(&world, "touch {1..5002}");
    let diff = world.owner().get(&format!("/api/sessions/{session}/diff"));
    assert_eq!((diff["files"].as_array().unwrap().len(), &diff["more"]), (5000, &json!(2)));
}
