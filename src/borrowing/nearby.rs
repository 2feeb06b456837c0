//! The repositories around a folder, and the folders that are nobody's own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::git::find;
use crate::git::repo::Repo;
use crate::sys::identity;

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

/// Searches each folder once.
#[derive(Default)]
pub struct Nearby(HashMap<PathBuf, Vec<Repo>>);

impl Nearby {
    /// Gives the repositories a few levels below a folder.
    pub fn repos(&mut self, folder: &Path) -> &[Repo] {
        let search = || {
            if is_somebodys_own(folder) {
                find::near(folder).repos()
            } else {
                Vec::new()
            }
        };
        self.0.entry(folder.into()).or_insert_with(search)
    }
}
