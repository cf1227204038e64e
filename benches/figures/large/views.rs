//! Every view of the page, from the start of its load until it is drawn in Chromium. Memory is the JavaScript heap.

use std::process::{Command, Stdio};
use std::time::Duration;

use super::cost::{Cost, Costs};
use super::history::{History, RARE_WORD};
use crate::start_session;
use crate::support::repository;

/// Each address, and what shows that its data has arrived. The first is a bare file, for the browser's own share.
const VIEWS: &[(&str, &str)] = &[
    ("/manifest.webmanifest", "pre"),
    ("/", "main .project"),
    ("/?q=WORD", "main .excerpt"),
    ("/?q=error", "main .excerpt"),
    ("/s/AGENT", ".rows > .row"),
    ("/s/AGENT?at=2&q=WORD", ".rows > .row"),
    ("/s/ROWS", ".rows > .row"),
    ("/s/AGENT#changes", ".changed-file"),
    ("/s/RUNNING", ".request-summary"),
    ("/s/RUNNING#terminal", ".terminal-grid"),
    ("/#settings", ".entry"),
    ("/#new", "main form"),
];

pub fn measure(history: &History) -> Costs {
    let world = &history.world;
    let (_launcher, running) = start_session(world);
    let _gate = world.gated(&running, &["true"]);
    world.wait_for_request();
    let names =
        [("AGENT", &*history.sessions[0]), ("ROWS", &history.sessions[1]), ("RUNNING", &running), ("WORD", RARE_WORD)];
    let fill =
        |address: &str| names.iter().fold(address.to_owned(), |address, (name, value)| address.replace(name, value));
    let mut node = Command::new("node");
    node.arg(repository().join("benches/figures/large/views.js")).arg(world.live(&["url"]).trim());
    node.args(VIEWS.iter().flat_map(|(address, selector)| [fill(address), selector.to_string()]));
    let output = node.stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success());
    let cost = |line: &str| {
        let [millis, bytes] =
            <[_; 2]>::from(line.split_once(' ').unwrap()).map(|number| number.parse::<f64>().unwrap());
        Cost { time: Duration::from_secs_f64(millis / 1000.0), mebibytes: bytes / f64::from(1 << 20), failure: None }
    };
    let names = VIEWS.iter().map(|(address, _)| format!("The page at {address}"));
    names.zip(String::from_utf8(output.stdout).unwrap().lines().map(cost)).collect()
}
