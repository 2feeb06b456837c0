//! The repositories around a folder, and the folders that are nobody's own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::find::{self, Found};
use super::repo::Repo;
use crate::sys::{files, identity, paths};

static TEMP_FOLDERS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let mut folders = ["/tmp", "/var/tmp", "/dev/shm", "/var/folders"]
        .map(PathBuf::from)
        .to_vec();
    let chosen = std::env::temp_dir();
    if chosen.is_absolute() && chosen != Path::new("/") {
        folders.push(chosen);
    }
    folders
        .iter()
        .map(|folder| identity::resolve(folder))
        .collect()
});

pub fn is_in_temp_folder(path: &Path) -> bool {
    TEMP_FOLDERS.iter().any(|temp| path.starts_with(temp))
}

/// Whether a folder is one project's or one person's, and so a place to look around in unasked.
fn is_somebodys_own(folder: &Path) -> bool {
    let is_shared = ["/", "/home", "/Users", "/usr", "/var"]
        .iter()
        .any(|shared| folder == Path::new(shared));
    !is_shared && !TEMP_FOLDERS.iter().any(|temp| folder == temp)
}

/// Looks a few levels below a folder, unless that is everybody's.
pub fn search(folder: &Path) -> Found {
    if is_somebodys_own(folder) {
        find::near(folder)
    } else {
        Found::default()
    }
}

/// Gives the repositories in the folder that holds `path`, and in the one above that.
pub fn beside(path: &Path) -> Vec<Repo> {
    let folders = path
        .ancestors()
        .skip(1)
        .take(2)
        .filter(|folder| is_somebodys_own(folder));
    let entries = folders.flat_map(|folder| files::list(folder).unwrap_or_default());
    entries.filter_map(|entry| Repo::at(&entry).ok()?).collect()
}

/// Gives the folders in which to look for something that is no longer at `old_place`.
pub fn around_old_place(old_place: &Path) -> Vec<&Path> {
    let Some(surviving) = old_place.ancestors().skip(1).find(|folder| folder.is_dir()) else {
        return Vec::new();
    };
    let mut places = vec![surviving];
    // A whole folder of repositories has gone, perhaps into an attic beside its old home.
    if surviving != paths::parent(old_place) {
        places.extend(surviving.parent());
    }
    places
}

/// Searches each folder once.
#[derive(Default)]
pub struct Nearby(HashMap<PathBuf, Vec<Repo>>);

impl Nearby {
    /// Gives the repositories a few levels below a folder.
    pub fn repos(&mut self, folder: &Path) -> &[Repo] {
        self.0
            .entry(folder.into())
            .or_insert_with(|| search(folder).repos())
    }
}
