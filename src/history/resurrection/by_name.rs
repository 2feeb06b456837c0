//! Paths that name a deleted file: planned, cited in a ticket, or lying ignored in the worktree.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::found::{Gap, Origin, Resemblance};
use super::search::Search;
use crate::error::Result;
use crate::history::deletions::DeletionTable;
use crate::history::ticket::Ticket;
use crate::sys::path_list::PathList;
use crate::sys::{files, identity, paths};

/// A folder of dependencies that was once committed would otherwise fill the screen.
const MOST_FILES_OF_AN_IGNORED_FOLDER: usize = 3;

impl Search<'_> {
    fn is_live(&self, path: &Path) -> Result<bool> {
        Ok(self.objects.entry(self.tree, path)?.is_some())
    }

    /// Notes `path` if `deleted` is a file or folder that was deleted and that HEAD does not have.
    fn note_if_gone(
        &mut self,
        path: &Path,
        origin: Origin,
        resemblance: Resemblance,
        deleted: &Path,
    ) -> Result<()> {
        if deleted.file_name().is_some()
            && !self.table.below(deleted).is_empty()
            && !self.is_live(deleted)?
            && let Some(deletion) = self.table.last(deleted)
        {
            self.notes.add(path, origin, resemblance, deleted, deletion);
        }
        Ok(())
    }

    pub fn check_planned(&mut self, planned: &PathList, submodules: &[&Path]) -> Result<()> {
        let mut by_folded_path = HashMap::new();
        for row in &self.table.rows {
            by_folded_path
                .entry(identity::fold(paths::bytes(&row.path)))
                .or_insert_with(|| row.path.clone());
        }
        for path in planned.iter() {
            if let Some(submodule) = submodules
                .iter()
                .find(|folder| path.starts_with(folder) && path != **folder)
            {
                self.note_gap(Gap::Submodule(submodule.into()));
                continue;
            }
            let without_prefix = ["a", "b"]
                .iter()
                .find_map(|prefix| path.strip_prefix(prefix).ok());
            let in_other_case = by_folded_path
                .get(&identity::fold(paths::bytes(path)))
                .map(PathBuf::as_path);
            let mut suspects = vec![(Resemblance::SamePath, path)];
            suspects.extend(
                without_prefix
                    .into_iter()
                    .chain(in_other_case)
                    .map(|near| (Resemblance::NearPath, near)),
            );
            suspects.extend(
                path.ancestors()
                    .skip(1)
                    .map(|folder| (Resemblance::InDeletedFolder, folder)),
            );
            // The table is quicker to ask than the tree, and clears most paths.
            suspects.retain(|(_, deleted)| {
                deleted.file_name().is_some() && !self.table.below(deleted).is_empty()
            });
            if !suspects.is_empty() && !self.is_live(path)? {
                for (resemblance, deleted) in suspects {
                    self.note_if_gone(path, Origin::Planned, resemblance, deleted)?;
                }
            }
        }
        Ok(())
    }

    /// `start` is the folder of the worktree at which the caller's relative paths start.
    pub fn check_ticket(&mut self, ticket: &Ticket, start: &Path) -> Result<()> {
        let live_files = self.objects.files(self.tree)?;
        let names = KnownNames::new(
            &self.table,
            live_files.iter().map(|(path, _)| path.as_path()),
        );
        let mut by_word = BTreeMap::new();
        ticket.for_each_citation(|word| {
            if let Some(cited) = names.cited_by(word, start) {
                by_word.insert(PathBuf::from(word).into_os_string(), cited);
            }
        });

        let mut cited = Vec::new();
        for (word, citation) in by_word {
            if !self.is_live(Path::new(&word))? && !self.is_live(&start.join(&word))? {
                cited.push(citation);
            }
        }
        for row in &self.table.rows {
            if paths::bytes(&row.path).contains(&b' ') && ticket.contains(&row.path) {
                cited.push((row.path.clone(), Resemblance::SamePath));
            }
        }
        for (path, resemblance) in cited {
            self.note_if_gone(&path, Origin::Ticket, resemblance, &path)?;
        }
        Ok(())
    }

    /// Looks for deleted files, and their compiled remains, that an ignore rule hides.
    pub fn check_ignored(&mut self, ignored: &[PathBuf]) -> Result<()> {
        let root = self.repo.root()?;
        for path in ignored {
            if path.extension().is_some_and(|extension| extension == "pyc") {
                self.note_if_gone(
                    path,
                    Origin::Ignored,
                    Resemblance::Compiled,
                    &path.with_extension("py"),
                )?;
            }
            let deleted = self.table.below(path).iter().map(|row| row.path.clone());
            let present = deleted.filter(|file| files::exists(&root.join(file)));
            for file in Vec::from_iter(present.take(MOST_FILES_OF_AN_IGNORED_FOLDER)) {
                self.note_if_gone(&file, Origin::Ignored, Resemblance::SamePath, &file)?;
            }
        }
        Ok(())
    }
}

/// The names by which a ticket may mean a file.
struct KnownNames<'a> {
    table: &'a DeletionTable,
    live_ends: HashSet<&'a Path>,
    deleted_by_end: HashMap<&'a Path, &'a Path>,
}

impl<'a> KnownNames<'a> {
    fn new(table: &'a DeletionTable, live_files: impl Iterator<Item = &'a Path>) -> Self {
        let mut deleted_by_end = HashMap::new();
        for row in &table.rows {
            deleted_by_end.extend(ends(&row.path).map(|end| (end, row.path.as_path())));
        }
        let live_ends = live_files
            .flat_map(Path::ancestors)
            .flat_map(ends)
            .collect();
        Self {
            table,
            live_ends,
            deleted_by_end,
        }
    }

    /// A ticket may give a path whole, as the end of a URL or absolute path, by its last parts, or as a Python module.
    fn cited_by(&self, word: &str, start: &Path) -> Option<(PathBuf, Resemblance)> {
        let path = Path::new(word);
        for whole in [path.to_owned(), start.join(path)] {
            if whole.is_relative() && self.was_deleted(&whole) {
                return Some((whole, Resemblance::SamePath));
            }
        }
        let has_foreign_start =
            path.is_absolute() || ["a", "b", ".."].iter().any(|first| path.starts_with(first));
        // The longest end that we know decides, so a live `src/x.py` is no citation of a deleted `x.py`.
        if has_foreign_start
            && let Some(end) =
                ends(path).find(|end| self.live_ends.contains(end) || self.was_deleted(end))
            && end.extension().is_some()
            && !self.live_ends.contains(end)
        {
            return Some((end.into(), Resemblance::SamePath));
        }
        if word.contains(['.', '/'])
            && let Some(deleted) = self.only_deleted_file_ending_in(path)
        {
            return Some((deleted.into(), Resemblance::SamePath));
        }
        let module = PathBuf::from(word.replace('.', "/")).with_extension("py");
        Some((
            self.only_deleted_file_ending_in(&module)?.into(),
            Resemblance::NearPath,
        ))
    }

    fn was_deleted(&self, path: &Path) -> bool {
        !self.table.below(path).is_empty()
    }

    /// Gives `None` also if a live file ends in the same way.
    fn only_deleted_file_ending_in(&self, end: &Path) -> Option<&Path> {
        self.deleted_by_end
            .get(end)
            .copied()
            .filter(|_| !self.live_ends.contains(end))
    }
}

/// Gives `a/b/c`, `b/c` and `c`.
fn ends(path: &Path) -> impl Iterator<Item = &Path> {
    let mut parts = path.components();
    let all = std::iter::from_fn(move || {
        let end = parts.as_path();
        parts.next()?;
        Some(end)
    });
    all.filter(|end| end.is_relative())
}
