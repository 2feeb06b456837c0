//! The format of a repository, and whether this release can work in it.

use std::path::Path;

use super::settings::Settings;
use crate::error::{Error, Hint, Result};
use crate::text::show;

/// Extensions under which our reading of refs, objects and worktrees holds. gix would open any.
const KNOWN_EXTENSIONS: [&str; 10] = [
    "compatobjectformat",
    "noop",
    "noop-v1",
    "objectformat",
    "partialclone",
    "preciousobjects",
    "refstorage",
    "relativeworktrees",
    "submodulepathconfig",
    "worktreeconfig",
];

#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub hash: gix::hash::Kind,
    pub is_reftable: bool,
    /// A remote has promised the objects that this clone lacks.
    pub is_partial: bool,
    /// Git never deletes an object here.
    pub has_precious_objects: bool,
}

impl Format {
    /// `config` is the repository's own file alone, since git takes the format from nowhere else.
    pub fn read(config: &Settings, common_dir: &Path) -> Result<Self> {
        let unknown = |what: &str| {
            let message = format!(
                "{} uses {what}, which this release does not know",
                show(common_dir)
            );
            Err(Error::new(message).hint(Hint::Upgrade))
        };
        match config.text("core.repositoryFormatVersion").as_deref() {
            None | Some("0") => {}
            Some("1") => {
                for setting in config.in_section("extensions") {
                    if !KNOWN_EXTENSIONS.contains(&setting.key.trim_start_matches("extensions.")) {
                        return unknown(&setting.key);
                    }
                }
            }
            Some(other) => return unknown(&format!("repository format {other}")),
        }
        let hash = match config.text("extensions.objectFormat").as_deref() {
            None | Some("sha1") => gix::hash::Kind::Sha1,
            Some("sha256") => gix::hash::Kind::Sha256,
            Some(other) => return unknown(&format!("the object format {other}")),
        };
        let is_reftable = match config.text("extensions.refStorage").as_deref() {
            None | Some("files") => false,
            Some("reftable") => true,
            Some(other) => return unknown(&format!("the ref storage {other}")),
        };
        Ok(Self {
            hash,
            is_reftable,
            is_partial: !config.promisor_remotes()?.is_empty(),
            has_precious_objects: config.is_on("extensions.preciousObjects")?,
        })
    }
}
