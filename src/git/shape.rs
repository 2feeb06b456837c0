//! Shapes: the places where agents keep their worktrees.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use gix::glob::wildmatch;

use super::settings::{Settings, bad_value};
use crate::error::Result;
use crate::sys::{files, paths};

const BUILT_IN: [&str; 8] = [
    ".claude/worktrees/*",
    ".gemini/worktrees/*",
    ".omc/agent-worktrees/*",
    ".omx/agent-worktrees/*",
    "~/.codex/worktrees/*/*",
    "~/.cursor/worktrees/*/*",
    "/private/tmp/*-*-wt",
    "/tmp/*-*-wt",
];

/// A glob for a path. An absolute one matches the whole path, a relative one its end.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern(PathBuf);

impl Pattern {
    /// `None` for a pattern below a home folder that we do not know.
    pub fn new(text: &[u8]) -> Option<Self> {
        let path = match text.strip_prefix(b"~/") {
            Some(rest) => paths::home()?.join(paths::from_bytes(rest)),
            None => paths::from_bytes(text.strip_prefix(b"./").unwrap_or(text)),
        };
        // Paths are compared after their symlinks are resolved, so the pattern's fixed start must be too.
        Some(Self(if path.is_absolute() {
            paths::resolve(&path)
        } else {
            path.components().collect()
        }))
    }

    pub fn fits(&self, path: &Path) -> bool {
        let (pattern, path) = (paths::bytes(&self.0), paths::bytes(path));
        let fits = |end: &[u8]| {
            wildmatch(
                pattern.as_bstr(),
                end.as_bstr(),
                wildmatch::Mode::NO_MATCH_SLASH_LITERAL,
            )
        };
        fits(path)
            || (self.0.is_relative() && path.find_iter("/").any(|slash| fits(&path[slash + 1..])))
    }
}

/// A glob for a name such as a branch's, in which `*` matches `/` too.
pub fn name_fits(pattern: &[u8], name: &[u8]) -> bool {
    wildmatch(pattern.as_bstr(), name.as_bstr(), wildmatch::Mode::empty())
}

#[derive(Clone, Debug)]
pub struct Shapes(Vec<Pattern>);

impl Shapes {
    pub fn built_in() -> Self {
        Self(
            BUILT_IN
                .iter()
                .filter_map(|shape| Pattern::new(shape.as_bytes()))
                .collect(),
        )
    }

    /// Settings can only add shapes.
    pub fn add_from(mut self, settings: &Settings) -> Result<Self> {
        for value in settings.all("upkeep.shape") {
            if value.iter().all(|byte| b"*/.~ ".contains(byte)) {
                return Err(bad_value(
                    "upkeep.shape",
                    &value,
                    "name a folder, as in `.agents/trees/*`",
                ));
            }
            self.0.extend(Pattern::new(&value));
        }
        Ok(self)
    }

    pub fn fit(&self, path: &Path) -> bool {
        self.0.iter().any(|shape| shape.fits(path))
    }

    /// The folders that a relative shape names directly below `top`.
    pub fn folders_below(&self, top: &Path) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for shape in self.0.iter().filter(|shape| shape.0.is_relative()) {
            found.extend(shape.0.iter().fold(vec![top.to_owned()], |dirs, part| {
                let entries = dirs
                    .iter()
                    .flat_map(|dir| files::list(dir).unwrap_or_default());
                let fitting =
                    entries.filter(|entry| name_fits(part.as_encoded_bytes(), paths::name(entry)));
                fitting
                    .filter(|entry| entry.is_dir() && !entry.is_symlink())
                    .collect()
            }));
        }
        found.sort();
        found.dedup();
        found
    }
}
