//! What changes a repository or an agent's settings.

pub mod add;
pub mod checkpoint;
pub mod install;
mod merge;
pub mod restore;
mod settings_file;
