//! One changed file of a branch, held against version after version of it in the base.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use bstr::ByteSlice;

use super::steps::Step;
use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::git::merge::{Merged, merge_entry};
use crate::git::objects::{Difference, Objects, TreeEntry, is_binary};
use crate::history::likeness;
use crate::sys::paths;

/// In a commit that adds more files than this, a rename is found only if it has kept the content or the name.
const MOST_COMPARED: usize = 50;
/// Git takes a file for renamed from this likeness on, in percent.
const RENAMED: u8 = 50;

/// The later one is the closer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    /// This version has not taken the change in.
    Lacks,
    /// It shows the change, but a merge of this file alone cannot tell.
    Shows,
    /// To merge the change would add nothing.
    Has,
}

/// One line by which most versions can be ruled out without a merge.
enum Witness {
    Added(Vec<u8>),
    Removed(Vec<u8>),
    None,
}

pub struct Probe {
    change: Difference,
    /// The names to which the base has renamed the file.
    new_names: Vec<PathBuf>,
    witness: Option<Witness>,
    /// Each version is judged once, however many commits have it.
    signs: HashMap<Option<TreeEntry>, Sign>,
    /// The commits that are known to lack the change.
    lacking: HashSet<ObjectId>,
    /// So many candidates have been searched for a rename.
    followed: usize,
}

impl Probe {
    pub fn new(change: Difference) -> Self {
        Self {
            followed: 0,
            change,
            new_names: Vec::new(),
            witness: None,
            signs: HashMap::new(),
            lacking: HashSet::new(),
        }
    }

    pub fn note_lacking_in(&mut self, commit: ObjectId) {
        self.lacking.insert(commit);
    }

    /// Whether `step` starts from a commit that lacks the change, and leaves the file alone.
    pub fn is_still_lacking_after(&self, step: &Step) -> bool {
        let may_move_its_folder = |file: &Difference| {
            self.change.is_addition()
                && file.is_deletion()
                && file.path.starts_with(paths::parent(&self.change.path))
        };
        let matters = |file| self.is_about(file) || may_move_its_folder(file);
        self.lacking.contains(&step.parent) && !step.changes.iter().any(matters)
    }

    fn is_about(&self, file: &Difference) -> bool {
        file.path == self.change.path || self.new_names.contains(&file.path)
    }

    fn version_in(&self, objects: &Objects, tree: ObjectId) -> Result<Option<TreeEntry>> {
        for path in [&self.change.path].into_iter().chain(&self.new_names) {
            if let Some(entry) = objects
                .entry(tree, path)?
                .filter(|entry| !entry.is_folder())
            {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    /// If an edited file is not in `tree`, which is that of the last of `line`, looks for where it has gone.
    pub fn catch_up(&mut self, objects: &Objects, line: &[ObjectId], tree: ObjectId) -> Result<()> {
        let is_edit = self.change.old.is_some() && self.change.new.is_some();
        if !is_edit || self.version_in(objects, tree)?.is_some() {
            return Ok(());
        }
        for commit in &line[self.followed..] {
            let Some(parent) = objects.parents(*commit)?.first().copied() else {
                continue;
            };
            let has_it = |commit| {
                Ok::<_, Error>(
                    self.version_in(objects, objects.tree_of(commit)?)?
                        .is_some(),
                )
            };
            if !has_it(*commit)? && has_it(parent)? {
                let changes = objects.changes_of(*commit)?;
                let found = changes
                    .iter()
                    .find(|file| self.is_about(file))
                    .and_then(|gone| new_name(objects, gone, &changes));
                self.new_names.extend(found);
            }
        }
        self.followed = line.len();
        Ok(())
    }

    pub fn sign_in(&mut self, objects: &Objects, tree: ObjectId) -> Result<Sign> {
        let version = self.version_in(objects, tree)?;
        // Git puts a new file into the folder to which the base has renamed its own.
        if version.is_none()
            && self.change.is_addition()
            && objects
                .entry(tree, paths::parent(&self.change.path))?
                .is_none()
        {
            return Ok(Sign::Shows);
        }
        if let Some(sign) = self.signs.get(&version) {
            return Ok(*sign);
        }
        // A blob that a partial clone lacks proves nothing.
        let sign = self.judge(objects, version).unwrap_or(Sign::Lacks);
        self.signs.insert(version, sign);
        Ok(sign)
    }

    fn judge(&mut self, objects: &Objects, version: Option<TreeEntry>) -> Result<Sign> {
        if version == self.change.new {
            return Ok(Sign::Has);
        }
        let (Some(found), Some(new)) = (version, self.change.new) else {
            return Ok(Sign::Lacks);
        };
        if version == self.change.old || !found.is_file() || !new.is_file() {
            return Ok(Sign::Lacks);
        }
        let witness = match &mut self.witness {
            Some(witness) => witness,
            unknown => unknown.insert(Witness::of(objects, &self.change)?),
        };
        if !witness.fits(&objects.blob(found.id)?) {
            return Ok(Sign::Lacks);
        }
        Ok(match merge_entry(objects, &self.change, version)? {
            Merged::Contained => Sign::Has,
            Merged::Clean | Merged::Conflict => Sign::Shows,
        })
    }
}

impl Witness {
    fn of(objects: &Objects, change: &Difference) -> Result<Self> {
        let text = |side: Option<TreeEntry>| {
            side.filter(TreeEntry::is_file)
                .map_or(Ok(Vec::new()), |side| objects.blob(side.id))
        };
        let (old, new) = (text(change.old)?, text(change.new)?);
        if is_binary(&old) || is_binary(&new) {
            return Ok(Self::None);
        }
        let longest_only_in = |text: &[u8], other: &[u8]| {
            let known: HashSet<_> = other.lines().collect();
            text.lines()
                .filter(|line| !known.contains(line))
                .max_by_key(|line| line.len())
                .map(<[u8]>::to_vec)
        };
        let added = longest_only_in(&new, &old).map(Self::Added);
        Ok(added
            .or_else(|| longest_only_in(&old, &new).map(Self::Removed))
            .unwrap_or(Self::None))
    }

    fn fits(&self, text: &[u8]) -> bool {
        match self {
            Self::Added(line) => text.contains_str(line),
            Self::Removed(line) => !text.lines().any(|other| other == line),
            Self::None => true,
        }
    }
}

/// Gives the file among `changes` that has most likely taken the place of `gone`.
fn new_name(objects: &Objects, gone: &Difference, changes: &[Difference]) -> Option<PathBuf> {
    let old = gone.old?.id;
    let mut added: Vec<_> = changes
        .iter()
        .filter(|file| file.is_addition())
        .filter_map(|file| Some((&file.path, file.new?.id)))
        .collect();
    if let Some((path, _)) = added.iter().find(|(_, id)| *id == old) {
        return Some((*path).clone());
    }
    if added.len() > MOST_COMPARED {
        added.retain(|(path, _)| paths::name(path) == paths::name(&gone.path));
    }
    let text = objects.blob(old).ok()?;
    let scored = added
        .into_iter()
        .take(MOST_COMPARED)
        .filter_map(|(path, id)| Some((likeness::percent(&text, &objects.blob(id).ok()?), path)));
    scored
        .filter(|(percent, _)| *percent >= RENAMED)
        .max()
        .map(|(_, path)| path.clone())
}
