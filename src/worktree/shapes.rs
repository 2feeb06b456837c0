//! Globs for paths and names. A shape is a glob for a place where agents keep their worktrees.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use gix::glob::wildmatch;

use crate::error::Result;
use crate::git::settings::{Settings, bad_value};
use crate::sys::{files, identity, paths};

/// A glob for a path. An absolute one matches the whole path, and a relative one its end.
#[derive(Clone, Debug, PartialEq)]
pub struct PathGlob {
    glob: PathBuf,
    folded: Vec<u8>,
}

impl PathGlob {
    /// Gives `None` for a glob below a home folder that we do not know.
    pub fn new(text: &[u8]) -> Option<Self> {
        let path = paths::expand_home(text.strip_prefix(b"./").unwrap_or(text))?;
        // Paths are matched with their symlinks resolved, so those in the glob's fixed start must be too.
        let glob = if path.is_absolute() {
            identity::follow_links(&path)
        } else {
            path.components().collect()
        };
        Some(Self {
            folded: identity::fold(paths::bytes(&glob)),
            glob,
        })
    }

    /// `path` is real and absolute.
    pub fn fits(&self, path: &Path) -> bool {
        self.fits_below(Path::new(""), path)
    }

    /// As [`Self::fits`] for a path that starts at `root`, where the glob does not see `root`.
    pub fn fits_below(&self, root: &Path, path: &Path) -> bool {
        if self.matches(paths::bytes(&self.glob), paths::bytes(path)) {
            return true;
        }
        self.matches(&self.folded, &identity::fold(paths::bytes(path)))
            && identity::ignores_case(&root.join(path))
    }

    fn matches(&self, glob: &[u8], path: &[u8]) -> bool {
        let fits = |end: &[u8]| {
            wildmatch(
                glob.as_bstr(),
                end.as_bstr(),
                wildmatch::Mode::NO_MATCH_SLASH_LITERAL,
            )
        };
        let mut ends = path.find_iter("/").map(|slash| &path[slash + 1..]);
        fits(path) || (self.glob.is_relative() && ends.any(fits))
    }
}

/// Gives the folders of a glob before its first wildcard.
pub fn fixed_start(glob: &Path) -> &Path {
    let is_fixed = |start: &&Path| !paths::bytes(start).iter().any(|byte| b"*?[".contains(byte));
    glob.ancestors().find(is_fixed).unwrap_or(glob)
}

/// Matches a glob in which `*` matches `/` too, as for the name of a branch.
pub fn name_fits(glob: &[u8], name: &[u8], ignores_case: bool) -> bool {
    let fits = |glob: &[u8], name: &[u8]| {
        wildmatch(glob.as_bstr(), name.as_bstr(), wildmatch::Mode::empty())
    };
    fits(glob, name) || (ignores_case && fits(&identity::fold(glob), &identity::fold(name)))
}

#[derive(Clone, Debug, Default)]
pub struct Shapes(Vec<PathGlob>);

impl Shapes {
    pub fn new(built_in: &[PathBuf]) -> Self {
        Self(
            built_in
                .iter()
                .filter_map(|shape| PathGlob::new(paths::bytes(shape)))
                .collect(),
        )
    }

    /// Settings can only add shapes.
    pub fn add_from(&mut self, settings: &Settings) -> Result<()> {
        const KEY: &str = "upkeep.shape";
        for value in settings.all(KEY) {
            let fits_everything = value.iter().all(|byte| b"*/.~ ".contains(byte));
            if fits_everything {
                return Err(bad_value(
                    KEY,
                    &value,
                    "name a folder, as in `.agents/trees/*`",
                ));
            }
            self.0.extend(PathGlob::new(&value));
        }
        Ok(())
    }

    pub fn fit(&self, path: &Path) -> bool {
        self.0.iter().any(|shape| shape.fits(path))
    }

    /// Gives the folders that a relative shape names directly below `top`, as far as they can be listed.
    pub fn folders_below(&self, top: &Path) -> Vec<PathBuf> {
        self.folders(top, Path::is_relative)
    }

    /// Gives the folders that the absolute shapes name.
    pub fn folders_elsewhere(&self) -> Vec<PathBuf> {
        self.folders(Path::new("/"), Path::is_absolute)
    }

    fn folders(&self, top: &Path, is_wanted: fn(&Path) -> bool) -> Vec<PathBuf> {
        let ignores_case = identity::ignores_case(top);
        let mut found = Vec::new();
        for shape in self.0.iter().filter(|shape| is_wanted(&shape.glob)) {
            let start = if shape.glob.is_absolute() {
                fixed_start(paths::parent(&shape.glob))
            } else {
                Path::new("")
            };
            let mut level = vec![paths::joined(top, start)];
            for part in paths::below(start, &shape.glob) {
                level = level
                    .iter()
                    .flat_map(|folder| files::list(folder).unwrap_or_default())
                    .filter(|entry| {
                        name_fits(part.as_encoded_bytes(), paths::name(entry), ignores_case)
                    })
                    .filter(|entry| files::is_folder(entry))
                    .collect();
            }
            found.extend(level);
        }
        found.sort();
        found.dedup();
        found
    }
}
