//! A hub's database from each release must open whole. Beside it is what that version answered from it.

use super::*;

#[test]
fn the_first_schema_opens_whole_and_takes_more() {
    let fixture = repository().join("tests/fixtures/hub-1");
    let mut hub = Hub::start(Storage::Sqlite, &[]);
    hub.kill();
    std::fs::remove_dir_all(hub.world.root.join("hub")).unwrap();
    hub.world.write(hub.world.root.join("hub/hub.db"), std::fs::read(fixture.join("hub.db")).unwrap());
    hub.resume();
    let answers = json_lines(&std::fs::read_to_string(fixture.join("answers.jsonl")).unwrap());
    let client = |answer: &Value| Client::new(&hub.url, Some(field(answer, "token")));
    for answer in &answers {
        assert_holds(&client(answer).get(field(answer, "path")), &answer["reply"], field(answer, "path"));
    }

    // The first token is a machine's secret.
    let machine = client(&answers[0]);
    assert_eq!(Simulated::link(&machine).mirror(Simulated::session("later", 1..3, "more marmalade")).unwrap(), None);
    assert_eq!(list(&machine, "/api/sessions?q=marmalade", "sessions").len(), 2);
}

/// Later versions may add fields.
#[track_caller]
fn assert_holds(found: &Value, stored: &Value, place: &str) {
    match stored {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, value)| assert_holds(&found[name], value, &format!("{place} {name}")));
        }
        Value::Array(items) => {
            assert_eq!(found.as_array().map(Vec::len), Some(items.len()), "{place}");
            items.iter().enumerate().for_each(|(index, item)| assert_holds(&found[index], item, place));
        }
        _ => assert_eq!(found, stored, "{place}"),
    }
}
