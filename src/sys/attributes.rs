//! All that a file has besides its bytes: mode, owner, time, extended attributes, and whether it has holes.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use bstr::BString;
use jiff::Timestamp;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT};
use serde::{Deserialize, Serialize};

use super::access;
use super::meta::{Meta, Owner};
use crate::error::{Cannot, Result};

const ACCESS_LISTS: [&str; 2] = ["system.posix_acl_access", "system.posix_acl_default"];
const RUNS_AS_USER: u32 = 0o4000;
const RUNS_AS_GROUP: u32 = 0o2000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attributes {
    pub mode: u32,
    pub owner: Owner,
    /// With none, a file keeps the time at which it is written.
    pub modified: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    extended: Vec<(BString, BString)>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_holes: bool,
}

impl Attributes {
    /// `meta` is that of `path` itself, also if it is a symlink.
    pub fn read(path: &Path, meta: &impl Meta) -> Self {
        Self {
            mode: meta.mode_bits(),
            owner: meta.owner(),
            modified: Some(meta.modified_at()),
            extended: read_extended(path),
            has_holes: meta.has_holes(),
        }
    }

    pub fn without_time(self) -> Self {
        Self {
            modified: None,
            ..self
        }
    }

    pub fn is_readable_by_all(&self) -> bool {
        self.mode & 0o004 != 0
    }

    pub fn is_executable(&self) -> bool {
        self.mode & 0o100 != 0
    }

    /// Gives those of a folder that has yet to be filled.
    pub fn open_to_owner(self) -> Self {
        Self {
            mode: self.mode | 0o700,
            ..self
        }
    }

    /// Whether nothing differs but the time and the layout on disk.
    pub fn is_alike(&self, other: &Self) -> bool {
        self.mode == other.mode && self.owner == other.owner && self.extended == other.extended
    }

    /// Gives `path` these attributes, and the owner where we may. One that fails does not stop the others.
    pub fn apply(&self, path: &Path) -> Result<()> {
        let mut meta = path.symlink_metadata().at("look at", path)?;
        if meta.owner() != self.owner {
            access::give(path, self.owner);
            meta = path.symlink_metadata().at("look at", path)?;
        }
        let us = access::our_user();
        if us != access::ROOT && meta.owner().user != us {
            return Ok(());
        }
        // A read-only file takes no extended attribute, so those go before the mode.
        let extended = self.write_extended(path);
        if !meta.is_symlink() {
            access::set_mode(path, self.mode_for(meta.owner()))?;
        }
        if let Some(time) = self.modified {
            set_modified(path, time).at("set the time of", path)?;
        }
        extended.at("set the extended attributes of", path)
    }

    /// A file that has had to get another owner or group must not give that one the rights of the old.
    fn mode_for(&self, actual: Owner) -> u32 {
        let mut mode = self.mode;
        if actual.user != self.owner.user {
            mode &= !RUNS_AS_USER;
        }
        if actual.group != self.owner.group {
            let beyond_others = 0o070 & !(mode << 3);
            mode &= !(RUNS_AS_GROUP | beyond_others);
        }
        mode
    }

    fn write_extended(&self, path: &Path) -> io::Result<()> {
        let mut outcome = Ok(());
        // A new file inherits its folder's list, which could open it to others. As a rule there is none to remove.
        for list in ACCESS_LISTS
            .into_iter()
            .filter(|list| !self.extended.iter().any(|(name, _)| name == list))
        {
            let _ = xattr::remove(path, list);
        }
        for (name, value) in &self.extended {
            match xattr::set(path, OsStr::from_bytes(name), value) {
                // Some are the system's own, such as a security label, and it gives those to a new file itself.
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {}
                written => outcome = outcome.and(written),
            }
        }
        outcome
    }
}

/// Whether more than the mode decides who may use a file.
pub fn has_access_list(path: &Path) -> bool {
    matches!(xattr::get(path, ACCESS_LISTS[0]), Ok(Some(_)))
}

/// A volume that has no extended attributes refuses the question, and so does a file that we may not read.
fn read_extended(path: &Path) -> Vec<(BString, BString)> {
    let mut found = Vec::new();
    for name in xattr::list(path).into_iter().flatten() {
        if let Ok(Some(value)) = xattr::get(path, &name) {
            found.push((BString::from(name.into_vec()), BString::from(value)));
        }
    }
    found.sort();
    found
}

fn set_modified(path: &Path, time: Timestamp) -> io::Result<()> {
    const NANOS: i128 = 1_000_000_000;
    let times = Timestamps {
        last_access: Timespec {
            tv_sec: 0,
            tv_nsec: UTIME_OMIT,
        },
        last_modification: Timespec {
            tv_sec: time.as_nanosecond().div_euclid(NANOS) as _,
            tv_nsec: time.as_nanosecond().rem_euclid(NANOS) as _,
        },
    };
    Ok(rustix::fs::utimensat(
        CWD,
        path,
        &times,
        AtFlags::SYMLINK_NOFOLLOW,
    )?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_owner_or_group_does_not_inherit_the_rights_of_the_old_one() {
        let owner = |user, group| Owner { user, group };
        let saved = Attributes {
            mode: 0o6754,
            owner: owner(1, 1),
            modified: None,
            extended: Vec::new(),
            has_holes: false,
        };
        assert_eq!(saved.mode_for(owner(1, 1)), 0o6754);
        assert_eq!(saved.mode_for(owner(0, 1)), 0o2754);
        assert_eq!(saved.mode_for(owner(1, 0)), 0o4744);
    }
}
