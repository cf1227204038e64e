//! What tools give and ask for: pictures, forms and notebook edits.

use serde_json::json;

use super::*;

/// `calls` each give the agent the picture in `a.png`.
pub fn pictures_are_files_for_the_owner(session: &Session, calls: &[String]) {
    let (world, id) = (&session.world, &session.id);
    session.send(&format!("{} [[say seen]]", calls.join(" ")));
    session.finish_turn("seen");
    let (log, png) = (session.log(), live_model::picture::encode(&std::fs::read(world.project.join("a.png")).unwrap()));
    let pictures = of_kind(&log, "picture");
    assert_eq!(pictures.len(), calls.len());
    assert!(!json!(log).to_string().contains(&png[..40]));
    let (owner, shared) = (world.owner(), world.share(id, "viewer"));
    for picture in pictures {
        assert_eq!(world.wait_for_event(id, "tool_result", field(picture, "call"))["ok"], true);
        let path = format!("/api/sessions/{id}/pictures/{}", field(picture, "file"));
        assert_eq!(owner.get(&path), json!({"media_type": "image/png", "data": png}));
        assert_eq!(owner.with_token(shared["token"].as_str()).send("GET", &path, Value::Null).status, 403);
    }
    owner
        .send("GET", &format!("/api/sessions/{id}/pictures/..%2F..%2F..%2Flive.db"), Value::Null)
        .refused(404, "picture");
}

pub fn a_form_is_answered_or_declined(session: &Session) {
    let (world, id) = (&session.world, &session.id);
    let next_form = || session.allow_until(|request| request["kind"] == "question", |mut forms| forms.pop());
    session.send("[[tool mcp__table__book {} ]] [[tool mcp__table__book {} ]] [[say booked]]");
    let form = next_form();
    let request = field(&form, "request");
    assert!(session.summary()["state"] == "blocked" && form["questions"][0]["header"] == "table", "{form}");
    wait_until("the alert", || session.told("question").iter().any(|body| body.starts_with("Book a table")));
    world.try_live(&["answer", request, "Ada", "9", "2", "", ""]).refused("seats takes a whole number, from 1 to 8");
    world.live(&["answer", request, "Ada", "4", "2", "No", ""]);
    let received = world.wait_for_event(id, "tool_result", "accept");
    let content = json!({"name": "Ada", "seats": 4, "place": "out", "cake": false});
    assert_eq!(json_lines(field(&received, "text")), [json!({"action": "accept", "content": content})]);
    world.live(&["deny", field(&next_form(), "request")]);
    world.wait_for_event(id, "tool_result", r#"\"action\": \"decline\""#);
    session.finish_turn("booked");
}

pub fn a_notebook_edit_has_its_diff(session: &Session) {
    let cell = json!({"id": "a", "cell_type": "code", "source": ["x = 1"], "metadata": {}, "outputs": []});
    let notebook = json!({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5});
    let path = session.world.write("n.ipynb", notebook.to_string());
    let edit = tool("NotebookEdit", json!({"notebook_path": path, "cell_id": "a", "new_source": "x = 2"}));
    session.send(&format!("{} {edit} [[say edited]]", tool("Read", json!({"file_path": path}))));
    let request = session.allow_until(|request| request["tool"] == "NotebookEdit", |mut edits| edits.pop());
    session.finish_turn("edited");
    let stored = session.world.wait_for_event(&session.id, "file_diff", "n.ipynb");
    for shown in [&request["action"]["files"][0], &stored] {
        assert!(field(shown, "diff").ends_with("-x = 1\n+x = 2\n"), "{shown}");
    }
}
