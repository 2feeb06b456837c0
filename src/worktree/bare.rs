//! A `core.bare = true` that makes git refuse to work in a checkout.
//!
//! A `git init` that inherits `GIT_DIR`, as in a test that a hook has started, writes it into the real repository.

use std::path::PathBuf;

use crate::error::{Error, Hint, Result};
use crate::git::config_files;
use crate::git::repo::Repo;
use crate::text::show;

pub struct StrayBare {
    /// The config file that has the setting.
    pub set_in: PathBuf,
    /// The one in which `false` mends it.
    pub mended_in: PathBuf,
}

impl StrayBare {
    pub fn find(repo: &Repo) -> Result<Option<Self>> {
        let shared = repo.common_dir.join("config");
        let own = repo.git_dir.join("config.worktree");
        let settings = config_files::read_one(&shared)?;
        let has_own_config = settings.is_on("extensions.worktreeConfig")?;
        // A bare repository has no index. One that a caller gives a worktree, as for dotfiles, works.
        let has_main_checkout =
            repo.common_dir.ends_with(".git") && repo.common_dir.join("index").exists();
        let is_at_stake = if repo.is_linked() {
            has_own_config
        } else {
            has_main_checkout && repo.work_tree.is_none()
        };
        if !is_at_stake {
            return Ok(None);
        }
        if has_own_config {
            let own_settings = config_files::read_one(&own)?;
            if own_settings.bytes("core.bare").is_some() {
                let stray = Self {
                    set_in: own.clone(),
                    mended_in: own,
                };
                return Ok(own_settings.is_on("core.bare")?.then_some(stray));
            }
        }
        let mended_in = if has_main_checkout {
            shared.clone()
        } else {
            own
        };
        Ok(settings.is_on("core.bare")?.then_some(Self {
            set_in: shared,
            mended_in,
        }))
    }

    pub fn hint(&self) -> Hint {
        Hint::UnsetBare {
            file: self.mended_in.clone().into(),
        }
    }

    pub fn into_error(self) -> Error {
        let message = format!(
            "git does not work in this checkout, because core.bare is true in {}",
            show(&self.set_in)
        );
        Error::new(message).hint(self.hint())
    }
}
