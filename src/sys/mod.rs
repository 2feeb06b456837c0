//! The operating system: paths, files, locks, processes and time. Nothing here knows git.

pub mod child;
pub mod duration;
pub mod files;
pub mod input;
pub mod lock;
pub mod mounts;
pub mod paths;
pub mod process;
pub mod stored;
pub mod words;
