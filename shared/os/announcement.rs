//! News for the owner that belongs to no session. Any process can post it, and the server sends it.

use std::fs;

use anyhow::Result;
use live_model::clock::{self, Millis};
use live_model::text;
use serde::{Deserialize, Serialize};

use crate::doorbell;
use crate::home::{self, Home};

const FOLDER: &str = "announcements";
/// What no server has sent within this time is out of date.
const MAX_AGE: Millis = 60 * 60 * 1000;

#[derive(Serialize, Deserialize)]
pub struct Announcement {
    pub title: String,
    pub body: String,
    /// It goes to chat services, so it must hold no secret.
    pub url: String,
}

pub fn post(home: &Home, announcement: &Announcement) -> Result<()> {
    let name = format!("{}.{}", clock::now(), text::new_id());
    home::replace_file(&home.join(FOLDER).join(name), &serde_json::to_vec(announcement)?)?;
    doorbell::ring(home, []);
    Ok(())
}

pub fn is_waiting(home: &Home) -> bool {
    !waiting(home).is_empty()
}

/// Removes all that has been posted, and returns what is still news, oldest first.
pub fn take(home: &Home) -> Vec<Announcement> {
    let taken = waiting(home).into_iter().filter_map(|(at, file)| {
        let content = fs::read(file.path());
        fs::remove_file(file.path()).ok().filter(|()| clock::now() - at < MAX_AGE)?;
        serde_json::from_slice(&content.ok()?).ok()
    });
    taken.collect()
}

fn waiting(home: &Home) -> Vec<(Millis, fs::DirEntry)> {
    let posted_at = |file: &fs::DirEntry| file.file_name().to_str()?.split_once('.')?.0.parse().ok();
    let files = fs::read_dir(home.join(FOLDER)).into_iter().flatten().flatten();
    let mut posted: Vec<_> = files.filter_map(|file| Some((posted_at(&file)?, file))).collect();
    posted.sort_by_key(|(at, _)| *at);
    posted
}
