//! The files of `tests/captures`: what real agents sent, and the golden events that it gives.

use std::path::PathBuf;

use super::repository;

fn path(name: &str) -> PathBuf {
    repository().join("tests/captures").join(name)
}

pub fn capture(name: &str) -> String {
    std::fs::read_to_string(path(name)).unwrap()
}

#[track_caller]
pub fn assert_golden_text(name: &str, actual: &str) {
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        std::fs::write(path(name), actual).unwrap();
    }
    assert_eq!(actual, capture(name), "if the change is meant, run this test with UPDATE_GOLDEN=1");
}
