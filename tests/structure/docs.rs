//! Checks that the manual's links, and the paths into it from code, lead somewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex_lite::Regex;

use super::entries;

fn files_below(folder: &str) -> Vec<PathBuf> {
    let below = |path: PathBuf| if path.is_dir() { files_below(path.to_str().unwrap()) } else { vec![path] };
    entries(folder).into_iter().flat_map(below).collect()
}

fn pages() -> Vec<PathBuf> {
    let all = files_below("docs").into_iter().chain(entries("."));
    all.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// The anchors that GitHub gives the headings. A repeated heading gets `-1`, `-2` and so on.
fn anchors(page: &str) -> BTreeSet<String> {
    let (mut found, mut counts, mut heading) = (BTreeSet::new(), BTreeMap::new(), String::new());
    for event in Parser::new_ext(page, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading.push_str(&text),
            Event::End(TagEnd::Heading(_)) => {
                let mut anchor = heading.to_lowercase().replace(' ', "-");
                anchor.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
                let repeats = *counts.entry(anchor.clone()).and_modify(|count| *count += 1).or_insert(0);
                found.insert(if repeats == 0 { anchor } else { format!("{anchor}-{repeats}") });
            }
            _ => {}
        }
    }
    found
}

/// The targets of links and pictures, apart from those on the web.
fn links(page: &str) -> Vec<String> {
    let attribute = Regex::new(r#"(?:src|href)="([^"]*)""#).unwrap();
    let targets = Parser::new_ext(page, Options::ENABLE_TABLES).flat_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => vec![dest_url.to_string()],
        Event::Html(html) | Event::InlineHtml(html) => {
            attribute.captures_iter(&html).map(|found| found[1].into()).collect()
        }
        _ => vec![],
    });
    targets.filter(|target| !target.contains("://")).collect()
}

/// The file that a link in `from` leads to, or `None` if the file or the anchor is missing.
fn follow(from: &Path, link: &str) -> Option<PathBuf> {
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let file = if path.is_empty() { from.to_owned() } else { from.parent()?.join(path) }.canonicalize().ok()?;
    (anchor.is_empty() || anchors(&std::fs::read_to_string(&file).ok()?).contains(anchor)).then_some(file)
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_and_every_page_and_picture_is_linked() {
    let (mut broken, mut linked) = (Vec::new(), BTreeSet::new());
    for page in pages() {
        for link in links(&std::fs::read_to_string(&page).unwrap()) {
            match follow(&page, &link) {
                Some(file) => linked.extend((!link.starts_with('#')).then_some(file)),
                None => broken.push(format!("{}: {link}", page.display())),
            }
        }
    }
    assert!(broken.is_empty(), "these links lead nowhere:\n{}", broken.join("\n"));
    let unlinked =
        Vec::from_iter(files_below("docs").into_iter().filter(|file| !linked.contains(&file.canonicalize().unwrap())));
    assert!(unlinked.is_empty(), "no page links to {unlinked:?}");
}

/// Tests of the policy make up projects with a `docs` folder of their own, so these are left out.
fn is_sample(file: &Path, line: &str) -> bool {
    let is_comment = ["//", "#"].iter().any(|mark| line.trim_start().starts_with(mark));
    let is_test = file.starts_with("tests") || file.ends_with("tests.rs") || file.starts_with("shared/policy");
    is_test && !is_comment && !line.to_lowercase().contains("repository")
}

#[test]
fn every_docs_path_in_the_code_exists() {
    let mention = Regex::new(r"(?:^|[^\w/.-])(docs/[\w/.-]+\.(?:md|png)(?:#[\w-]+)?)").unwrap();
    let folders = ["bins", "shared", "tests", "benches", "scripts", "plugins", "extensions", ".github", ".ci"];
    let files = folders.into_iter().flat_map(files_below).chain(entries(".")).chain(files_below("docs"));
    let mut missing = Vec::new();
    for file in files.filter(|file| !file.starts_with("tests/captures")) {
        let text = std::fs::read_to_string(&file).unwrap_or_default();
        for line in text.lines().filter(|line| line.contains("docs/") && !is_sample(&file, line)) {
            let paths = mention.captures_iter(line).map(|found| found[1].to_owned());
            let lost = paths.filter(|path| follow(Path::new("./README.md"), path).is_none());
            missing.extend(lost.map(|path| format!("{}: {path}", file.display())));
        }
    }
    assert!(missing.is_empty(), "these paths do not exist:\n{}", missing.join("\n"));
}

#[test]
fn a_missing_file_or_heading_is_found_but_code_holds_no_links_or_headings() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.md");
    let text = "# `live` time-outs, again\n## Limits\n## Limits\n```\n# Comment [a](code.md)\n```\n\
        [a](#live-time-outs-again) [b](page.md#limits-1) [c](#comment) [d](gone.md) [e](https://example.com) <img src=\"gone.png\">";
    std::fs::write(&page, text).unwrap();
    let broken = Vec::from_iter(links(text).into_iter().filter(|link| follow(&page, link).is_none()));
    assert_eq!(broken, ["#comment", "gone.md", "gone.png"]);
}
