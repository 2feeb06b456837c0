//! Writes a set of files into a folder. Only a file that git can give back ever makes way for one of them.

use std::path::{Path, PathBuf};

use super::file_set::{FileSet, Item, Source};
use super::note::{Clash, Note};
use crate::error::{Cannot, ErrorKind, Result};
use crate::git::index::Index;
use crate::git::objects;
use crate::git::repo::Repo;
use crate::rescue::entry::Contents;
use crate::rescue::snapshot::FileKind;
use crate::sys::access::{self, Sharing};
use crate::sys::attributes::Attributes;
use crate::sys::copy::{self, Method};
use crate::sys::writable::OpenedFolders;
use crate::sys::{files, input, paths, write};

/// Ends the name of a saved file that could not take its place.
pub const BESIDE: &str = ".checkpoint";

/// What has been put back so far, and what the user should know of it.
#[derive(Default)]
pub struct Tally {
    pub changes: usize,
    pub notes: Vec<Note>,
}

pub struct FileWriter<'a> {
    pub repo: &'a Repo,
    pub root: &'a Path,
    /// Where `root` lies in the worktree, for the notes.
    pub place: &'a Path,
    pub contents: &'a Contents,
    /// Hard links need no disk, but only a rescue that is about to be dropped may share its files.
    pub method: Method,
    /// The files that are as this index has them make way. With none, all that is on disk stays.
    pub clean: Option<Index>,
    pub tally: &'a mut Tally,
}

impl FileWriter<'_> {
    /// Removes the absent paths and writes the files. The folders stay writable until [`Self::finish`].
    pub fn lay(&mut self, set: &FileSet) -> Result<()> {
        let mut opened = OpenedFolders::default();
        for (path, error) in &set.damaged {
            self.attempt(path, |_| Err(error.clone()))?;
        }
        for path in &set.absent {
            self.attempt(path, |layer| layer.take_away(path, &mut opened))?;
        }
        // Those that we are about to fill must not get their old mode back before the end.
        drop(opened);
        for (path, attributes) in &set.folders {
            self.attempt(path, |layer| layer.make_folder(path, attributes))?;
        }
        let mut opened = OpenedFolders::default();
        for (path, item) in &set.files {
            self.attempt(path, |layer| {
                opened.open_way_to(layer.root, path)?;
                layer.put(path, item)
            })?;
        }
        Ok(())
    }

    /// Gives their attributes to the folders, and to the files that git has written.
    pub fn finish(&mut self, set: &FileSet) {
        for (path, attributes) in &set.unchanged {
            if self.is_clean(path) {
                self.give(path, attributes, &self.root.join(path));
            }
        }
        for (path, attributes) in set.folders.iter().rev() {
            if files::stat_below(self.root, path)
                .is_ok_and(|meta| meta.is_some_and(|meta| meta.is_dir()))
            {
                self.give(path, attributes, &paths::joined(self.root, path));
            }
        }
    }

    /// One file that fails does not stop the rest, unless the disk is full.
    fn attempt(&mut self, path: &Path, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        match step(self) {
            Err(error) if error.kind() != ErrorKind::DiskFull => {
                self.tally.notes.push(Note::NotBroughtBack {
                    path: paths::joined(self.place, path),
                    error,
                });
                Ok(())
            }
            other => other,
        }
    }

    fn give(&mut self, path: &Path, attributes: &Attributes, file: &Path) {
        if let Err(error) = attributes.apply(file) {
            self.tally.notes.push(Note::AttributesLost {
                path: paths::joined(self.place, path),
                error,
            });
        }
    }

    fn is_clean(&self, path: &Path) -> bool {
        let Some(entry) = self
            .clean
            .as_ref()
            .and_then(|index| index.entries_of(path).next())
        else {
            return false;
        };
        let Ok(Some(meta)) = files::stat_below(self.root, path) else {
            return false;
        };
        !meta.is_dir()
            && (entry.is_same_file(&meta)
                || objects::blob_id_on_disk(self.repo, &self.root.join(path))
                    .is_ok_and(|id| id == entry.id()))
    }

    /// Clears `path` of a clean file, or of a folder with nothing else in it. Gives what is still in the way.
    fn make_way(&self, path: &Path) -> Result<Option<PathBuf>> {
        let Some(obstacle) = files::obstacle(self.root, path)? else {
            return Ok(None);
        };
        if self.is_clean(&obstacle) {
            write::remove(&self.root.join(&obstacle))?;
            return Ok(None);
        }
        self.clear_folder(&obstacle)?;
        Ok(files::exists(&self.root.join(&obstacle)).then_some(obstacle))
    }

    /// Removes the clean files below `path`, and the folders that then are empty.
    fn clear_folder(&self, path: &Path) -> Result<()> {
        let folder = self.root.join(path);
        if self.clean.is_some() && files::is_folder(&folder) {
            for entry in files::list(&folder)? {
                self.make_way(&paths::moved_into(path, &entry))?;
            }
        }
        let _ = std::fs::remove_dir(folder);
        Ok(())
    }

    fn take_away(&mut self, path: &Path, opened: &mut OpenedFolders) -> Result<()> {
        if files::stat_below(self.root, path)?.is_none() {
            self.tally.changes += 1;
            return Ok(());
        }
        // A folder with something in it has taken the place of the file, and stays.
        if self.is_clean(path) || (self.clean.is_some() && files::is_vacant(&self.root.join(path))?)
        {
            opened.open_way_to(self.root, path)?;
            if self.make_way(path)?.is_none() {
                self.tally.changes += 1;
                write::remove_emptied_folders(self.root, path)?;
            }
        }
        Ok(())
    }

    /// A folder is closed to others before any file goes into it.
    fn make_folder(&mut self, path: &Path, attributes: &Attributes) -> Result<()> {
        let folder = paths::joined(self.root, path);
        if !files::stat_below(self.root, path)?.is_some_and(|meta| meta.is_dir()) {
            if self.make_way(path)?.is_some() {
                return Ok(());
            }
            write::make_private_folder(&folder)?;
        }
        // What fails here fails again at the end, and is told then.
        let _ = attributes.clone().open_to_owner().apply(&folder);
        Ok(())
    }

    fn put(&mut self, path: &Path, item: &Item) -> Result<()> {
        if let Some(why) = item.clash {
            return self.put_beside(path, path, item, why);
        }
        let file = self.root.join(path);
        if files::stat_below(self.root, path)?.is_some() && item.is_at(&file, self.repo) {
            if let Some(attributes) = &item.attributes {
                self.give(path, attributes, &file);
            }
            return Ok(());
        }
        match self.make_way(path)? {
            Some(obstacle) => self.put_beside(path, &obstacle, item, Clash::NewerFile),
            None if self.create(path, &file, item)? => {
                self.tally.changes += 1;
                Ok(())
            }
            None => self.put_beside(path, path, item, Clash::NewerFile),
        }
    }

    /// A saved file must not stay only in an entry that expires. `obstacle` is `path`, or a file above it.
    fn put_beside(&mut self, path: &Path, obstacle: &Path, item: &Item, why: Clash) -> Result<()> {
        let above = files::obstacle(self.root, path)?.filter(|above| above != path);
        let obstacle = above.as_deref().unwrap_or(obstacle);
        for number in 1.. {
            let suffix = if number == 1 {
                BESIDE.into()
            } else {
                format!("{BESIDE}.{number}")
            };
            let beside = paths::joined(
                &paths::suffixed(obstacle, &suffix),
                paths::below(obstacle, path),
            );
            let file = self.root.join(&beside);
            let is_there = match files::obstacle(self.root, &beside)? {
                Some(taken) => taken == beside && item.is_at(&file, self.repo),
                None => self.create(path, &file, item)?,
            };
            if is_there {
                let (path, place) = (paths::joined(self.place, path), self.place.join(beside));
                self.tally.notes.push(Note::KeptBeside { path, why, place });
                break;
            }
        }
        Ok(())
    }

    /// The file appears whole. Returns `false` if something else has just taken the name.
    fn create(&mut self, path: &Path, file: &Path, item: &Item) -> Result<bool> {
        write::make_folders(paths::parent(file))?;
        if item.kind == FileKind::Symlink {
            write::symlink(paths::from_bytes(&item.bytes(self.contents)?), file)?;
            if let Some(attributes) = &item.attributes {
                self.give(path, attributes, file);
            }
            return Ok(true);
        }
        // A link is also the only way to give back a file that we may not read.
        if let Source::File(saved) = &item.source
            && (self.method == Method::HardLink || input::open(saved).is_err())
            && std::fs::hard_link(saved, file).is_ok()
        {
            return Ok(true);
        }
        let temp = match item.attributes {
            Some(_) => write::private_temp_beside(file)?,
            None => write::temp_beside(file, Sharing::Umask)?,
        };
        let has_holes = item
            .attributes
            .as_ref()
            .is_some_and(|attributes| attributes.has_holes);
        let filled = match &item.source {
            Source::File(saved) => copy::copy_bytes(
                &input::open(saved).at("read", saved)?.0,
                temp.as_file(),
                has_holes,
            ),
            _ => copy::write_bytes(&item.bytes(self.contents)?, temp.as_file(), has_holes),
        };
        filled.at("write", file)?;
        if self.method == Method::HardLink {
            // This copy is soon the only one.
            write::sync_file(temp.as_file()).at("write", file)?;
        }
        match &item.attributes {
            Some(attributes) => self.give(path, attributes, temp.path()),
            None if item.kind == FileKind::Executable => access::make_executable(temp.path())?,
            None => {}
        }
        write::persist_if_free(temp, file)
    }
}
