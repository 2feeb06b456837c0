//! Where our own programs and those of others are.

use std::path::{Path, PathBuf};

use crate::agents::Agent;
use crate::error::{Cannot, Error, Hint, Result};
use crate::sys::meta::Meta;
use crate::sys::{identity, paths};
use crate::text::show;

pub fn on_the_path(program: &str) -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let candidates = std::env::split_paths(&path).map(|folder| folder.join(program));
    candidates
        .filter(|file| file.is_absolute() && can_run(file))
        .collect()
}

pub fn can_run(file: &Path) -> bool {
    file.metadata()
        .is_ok_and(|meta| meta.is_file() && meta.is_executable())
}

/// Gives the full path of one of our five programs, as it is to stand in a file of settings.
///
/// That is the name by which we were started or are on the PATH. A package manager keeps that as a symlink, and
/// replaces the folder that it leads to with each upgrade.
pub fn lasting_path(program: &str) -> Result<String> {
    let running = identity::resolve(&std::env::current_exe().cannot("find this program")?);
    let real = paths::parent(&running).join(program);
    if !can_run(&real) {
        let message = format!("{program} is not installed beside {}", show(&running));
        return Err(Error::new(message).hint(Hint::InstallAll));
    }
    let started_as = std::env::args_os().next().map(PathBuf::from);
    let mut names = on_the_path(program);
    names.extend(
        started_as
            .filter(|name| name.is_absolute())
            .map(|name| name.with_file_name(program)),
    );
    names.retain(|name| identity::resolve(name) == real);
    let path = names.iter().find(|name| **name != real).unwrap_or(&real);
    let not_text = || {
        Error::new(format!(
            "a file of settings cannot name {}, which is not UTF-8",
            show(path)
        ))
    };
    path.to_str()
        .map(str::to_owned)
        .ok_or_else(|| not_text().hint(Hint::InstallElsewhere))
}

pub fn is_on_this_machine(agent: &dyn Agent) -> bool {
    agent.users_folder().is_some_and(|folder| folder.exists())
        || !on_the_path(agent.name()).is_empty()
}
