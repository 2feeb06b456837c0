//! What the system knows of a file beyond its size and type.

use std::os::unix::fs::MetadataExt as _;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use walkdir::os::unix::MetadataExt as _;

/// A file or folder itself, whatever names it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    pub device: u64,
    pub inode: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Owner {
    pub user: u32,
    pub group: u32,
}

/// The inode, the size and the time of change. Any write to a file, or change of its attributes, gives it another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp(u64, u64, i64);

pub trait Meta {
    fn stamp(&self) -> Stamp;
    /// Whether this is a file that takes less disk than its length.
    fn has_holes(&self) -> bool;
    fn file_id(&self) -> FileId;
    fn owner(&self) -> Owner;
    fn modified_at(&self) -> Timestamp;
    /// When the inode last changed. No program can set this time back.
    fn changed_at(&self) -> Timestamp;
    /// Not every volume records this.
    fn born_at(&self) -> Option<Timestamp>;
    fn disk_used(&self) -> u64;
    fn mode_bits(&self) -> u32;
    /// Whether this is a file with more than one hard link.
    fn has_other_names(&self) -> bool;
    fn count_names(&self) -> u64;

    fn is_executable(&self) -> bool {
        self.mode_bits() & 0o100 != 0
    }

    /// Whether `user` may read the file or enter the folder. Of the user's groups, only the given one counts.
    fn is_open_to(&self, user: Owner, is_folder: bool) -> bool {
        let needed = if is_folder { 0o1 } else { 0o4 };
        let shift = if self.owner().user == user.user {
            6
        } else if self.owner().group == user.group {
            3
        } else {
            0
        };
        (self.mode_bits() >> shift) & needed != 0
    }

    fn is_readable_by_all(&self) -> bool {
        self.mode_bits() & 0o004 != 0
    }
}

/// A walk has its own type of metadata, with the same methods as the standard one.
macro_rules! implement_meta {
    ($metadata:ty) => {
        impl Meta for $metadata {
            fn stamp(&self) -> Stamp {
                let changed = self.changed_at().as_nanosecond() as i64;
                Stamp(self.ino(), self.len(), changed)
            }

            fn has_holes(&self) -> bool {
                self.is_file() && self.disk_used() < self.len()
            }

            fn file_id(&self) -> FileId {
                FileId {
                    device: self.dev(),
                    inode: self.ino(),
                }
            }

            fn owner(&self) -> Owner {
                Owner {
                    user: self.uid(),
                    group: self.gid(),
                }
            }

            fn modified_at(&self) -> Timestamp {
                Timestamp::new(self.mtime(), self.mtime_nsec() as i32).unwrap_or(Timestamp::MAX)
            }

            fn changed_at(&self) -> Timestamp {
                Timestamp::new(self.ctime(), self.ctime_nsec() as i32).unwrap_or(Timestamp::MAX)
            }

            fn born_at(&self) -> Option<Timestamp> {
                self.created().ok()?.try_into().ok()
            }

            fn disk_used(&self) -> u64 {
                self.blocks() * 512
            }

            fn mode_bits(&self) -> u32 {
                self.mode() & 0o7777
            }

            fn count_names(&self) -> u64 {
                self.nlink()
            }

            fn has_other_names(&self) -> bool {
                !self.is_dir() && self.nlink() > 1
            }
        }
    };
}

implement_meta!(std::fs::Metadata);
implement_meta!(walkdir::Metadata);
