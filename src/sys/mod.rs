//! The operating system: paths, files, locks, processes and time. Nothing here knows git, and only `platform` knows
//! which system it runs on.

pub mod access;
pub mod attributes;
pub mod child;
pub mod clock;
pub mod copy;
pub mod disk_jobs;
pub mod duration;
pub mod files;
pub mod identity;
pub mod input;
pub mod lock;
pub mod meta;
pub mod mounts;
pub mod path_list;
pub mod paths;
mod platform;
pub mod process;
pub mod runtime;
mod spelling;
pub mod stored;
mod time_limit;
pub mod usage;
pub mod working_dir;
pub mod writable;
pub mod write;
