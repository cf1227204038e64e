//! The limits on what a checkpoint holds.

use std::collections::BTreeMap;
use std::fs::Metadata;

use rustix::fs::Access;
use serde::{Deserialize, Serialize};

use super::index::Listing;
use super::stamp;
use crate::file;
use crate::repository::Repository;

pub const MAX_FILE_BYTES: u64 = 10 << 20;
const MAX_FILES: usize = 250_000;
/// The most that one checkpoint adds in new files.
const MAX_NEW_BYTES: u64 = 2 << 30;

/// A file or folder that a checkpoint does not hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skipped {
    pub why: String,
    /// Tells whether it has changed. `None` if that cannot be known.
    pub stamp: Option<String>,
}

#[derive(Default)]
pub struct Admitted {
    pub files: Vec<(String, Metadata)>,
    pub skipped: BTreeMap<String, Skipped>,
}

/// Sorts the listed files into those to store and those to leave out. The index holds `held` files already.
pub fn admit(repository: &Repository, listing: &Listing, held: usize) -> Admitted {
    let (mut admitted, mut new) = (Admitted::default(), Vec::new());
    for path in &listing.unnamable {
        admitted.skipped.insert(path.clone(), Skipped { why: "its name is not UTF-8".into(), stamp: None });
    }
    let mut folders = file::Folders::new(&repository.root);
    for path in listing.changed.union(&listing.new) {
        let Some(found) = folders.look_up(path).ok().flatten().filter(|found| !found.is_dir()) else { continue };
        let why = if found.is_symlink() {
            None
        } else if !found.is_file() {
            Some("it is not a regular file".into())
        } else if found.len() > MAX_FILE_BYTES {
            Some(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20))
        } else {
            rustix::fs::access(repository.root.join(path), Access::READ_OK).err().map(|_| "it cannot be read".into())
        };
        match why {
            Some(why) => drop(admitted.skipped.insert(path.clone(), Skipped { why, stamp: Some(stamp(&found)) })),
            None if listing.changed.contains(path) => admitted.files.push((path.clone(), found)),
            None => new.push((path.clone(), found)),
        }
    }
    let room = Room { files: (MAX_FILES + listing.gone.len()).saturating_sub(held), bytes: MAX_NEW_BYTES };
    admit_by_folder(new, room, &mut admitted);
    admitted
}

struct Room {
    files: usize,
    bytes: u64,
}

/// Admits top-level folders whole, smallest first, so that a folder of data does not crowd out the source.
fn admit_by_folder(new: Vec<(String, Metadata)>, mut room: Room, admitted: &mut Admitted) {
    let mut folders = BTreeMap::<String, Vec<_>>::new();
    for (path, found) in new {
        folders.entry(path.find('/').map_or("./", |at| &path[..=at]).into()).or_default().push((path, found));
    }
    let mut folders = Vec::from_iter(folders);
    folders.sort_by_key(|(_, files)| files.len());
    for (folder, files) in folders {
        let bytes: u64 = files.iter().map(|(_, found)| found.len()).sum();
        let why = if files.len() > room.files {
            format!("its new files would take the project past {MAX_FILES} files")
        } else if bytes > room.bytes {
            format!("its new files would take one checkpoint past {} GiB", MAX_NEW_BYTES >> 30)
        } else {
            room = Room { files: room.files - files.len(), bytes: room.bytes - bytes };
            admitted.files.extend(files);
            continue;
        };
        admitted.skipped.insert(folder, Skipped { why, stamp: None });
    }
    // Git inserts into its index much faster in order.
    admitted.files.sort_by(|(left, _), (right, _)| left.cmp(right));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_holds_250_000_files_and_a_checkpoint_adds_2_gib() {
        let project = tempfile::tempdir().unwrap();
        let home = live_os::home::Home::at(&project.path().join("state")).unwrap();
        let repository = Repository::of(&home, project.path().to_str().unwrap());
        // The files are sparse, so they take no room.
        let listing = |sizes: &[u64]| {
            let create = |(name, size): (usize, &u64)| {
                std::fs::File::create(project.path().join(name.to_string())).unwrap().set_len(*size).unwrap();
                name.to_string()
            };
            Listing { new: sizes.iter().enumerate().map(create).collect(), ..Listing::default() }
        };
        let why = |listing: Listing, held| admit(&repository, &listing, held).skipped.remove("./").map(|left| left.why);
        assert_eq!(why(listing(&[1, 1]), 249_998), None);
        assert!(why(listing(&[1, 1]), 249_999).unwrap().contains("past 250000 files"));
        assert_eq!(why(Listing { gone: ["old".into()].into(), ..listing(&[1, 1]) }, 249_999), None);
        let two_gib = [8 << 20; 256];
        assert_eq!(why(listing(&two_gib), 0), None);
        assert!(why(listing(&[&two_gib[..], &[1]].concat()), 0).unwrap().contains("past 2 GiB"));
    }

    #[test]
    fn the_largest_folder_is_left_out_when_there_is_no_room() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "12345").unwrap();
        let new = ["data/1", "data/2", "data/3", "src/a", "src/b", "top"]
            .map(|path| (path.to_owned(), file.as_file().metadata().unwrap()));
        for room in [Room { files: 5, bytes: 1000 }, Room { files: 1000, bytes: 29 }] {
            let mut admitted = Admitted::default();
            admit_by_folder(new.to_vec(), room, &mut admitted);
            assert_eq!(Vec::from_iter(admitted.files.iter().map(|(path, _)| path)), ["src/a", "src/b", "top"]);
            assert_eq!(Vec::from_iter(admitted.skipped.keys()), ["data/"]);
        }
    }
}
