//! Who owns what we create, and who else may use it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, lchown};
use std::path::Path;

use super::meta::{Meta, Owner};
use super::paths;
use crate::error::{Cannot, Result};

pub const ROOT: u32 = 0;

pub fn our_user() -> u32 {
    rustix::process::geteuid().as_raw()
}

pub fn owner_of(path: &Path) -> Option<Owner> {
    Some(path.metadata().ok()?.owner())
}

/// Changes the owner where we may. Where we may not, the file stays ours, which is the best that we can do.
pub fn give(path: &Path, owner: Owner) {
    if lchown(path, Some(owner.user), Some(owner.group)).is_err() {
        let _ = lchown(path, None, Some(owner.group));
    }
}

/// Gives what root has just created to the owner of its folder, who could otherwise never change it.
pub fn give_to_folder_owner(path: &Path) {
    if our_user() == ROOT
        && let Some(owner) = owner_of(paths::parent(path))
        && owner.user != ROOT
    {
        give(path, owner);
    }
}

pub fn set_mode(path: &Path, mode: u32) -> Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode)).at("write", path)
}

/// Lets everybody who may read a file run it too.
pub fn make_executable(file: &Path) -> Result<()> {
    let mode = file.metadata().at("write", file)?.mode_bits();
    set_mode(file, with_search_bits(mode))
}

fn with_search_bits(mode: u32) -> u32 {
    mode | ((mode & 0o444) >> 2)
}

/// How far a new file or folder is opened to other users.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sharing {
    /// The umask decides.
    Umask,
    /// A file gets these bits besides those that the umask leaves.
    AtLeast(u32),
    /// A file gets exactly these bits.
    Exactly(u32),
}

impl Sharing {
    /// Sets the mode of a file or folder. One that another user made is shared already, and not ours to change.
    pub fn apply(self, path: &Path) {
        if self != Self::Umask
            && let Ok(meta) = path.metadata()
        {
            let _ = set_mode(path, self.mode(meta.mode_bits(), meta.is_dir()));
        }
    }

    fn mode(self, present: u32, is_folder: bool) -> u32 {
        const GROUP_ACCESS: u32 = 0o060;
        const INHERIT_GROUP: u32 = 0o2000;
        let mut mode = match self {
            Self::Umask => return present,
            Self::AtLeast(bits) => present | bits,
            Self::Exactly(bits) => bits,
        };
        if is_folder {
            mode = with_search_bits(mode);
            if mode & GROUP_ACCESS != 0 {
                mode |= INHERIT_GROUP;
            }
        }
        mode
    }
}
