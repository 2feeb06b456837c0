//! Puts a snapshot's files, index and unfinished operation into a checkout whose HEAD is in place.

use std::path::{Path, PathBuf};

use super::file_set::FileSet;
use super::laying::{FileWriter, Tally};
use super::merging;
use super::note::Note;
use crate::error::Result;
use crate::git::index::Index;
use crate::git::objects::Objects;
use crate::git::refs::{self, RefEdit};
use crate::git::repo::Repo;
use crate::git::{checkout, operation, staging};
use crate::rescue::entry::Contents;
use crate::rescue::snapshot::Snapshot;
use crate::sys::copy::{self, Method};
use crate::sys::{files, paths, write};

/// The name of a new index until it is whole.
const NEW_INDEX: &str = "upkeep-index";

/// How much of git's own state comes from the snapshot.
#[derive(Clone, Copy, PartialEq)]
pub enum GitState {
    Nothing,
    Index,
    IndexAndOperation,
}

pub struct PutBack<'a> {
    pub checkout: &'a Repo,
    pub contents: &'a Contents,
    pub snapshot: &'a Snapshot,
    pub method: Method,
}

impl PutBack<'_> {
    /// The checkout is clean, or has no files yet. Its index is at HEAD, unless that is to stay.
    pub fn over_clean_checkout(
        &self,
        set: &FileSet,
        state: GitState,
        tally: &mut Tally,
    ) -> Result<()> {
        self.run(set, Some(Index::read(self.checkout)?), state, tally)
    }

    /// Whatever is on disk is newer than the snapshot, and stays. So do an index that is there, and newer commits.
    pub fn around_what_is_there(&self, tally: &mut Tally) -> Result<()> {
        let set = merging::onto_head(
            self.checkout,
            self.contents,
            self.snapshot,
            &mut tally.notes,
        )?;
        with_index(self.checkout, |checkout, is_new| {
            let put_back = PutBack { checkout, ..*self };
            put_back.run(&set, None, put_back.state_for(is_new)?, tally)
        })
    }

    /// Makes the index of a checkout that has lost it, and leaves the files alone.
    pub fn only_missing_index(&self, tally: &mut Tally) -> Result<()> {
        with_index(self.checkout, |checkout, is_new| {
            let put_back = PutBack { checkout, ..*self };
            put_back.git_state(put_back.state_for(is_new)?, tally)
        })
    }

    fn state_for(&self, is_new_index: bool) -> Result<GitState> {
        let fits = is_new_index && refs::head(self.checkout)?.commit == self.snapshot.head_commit();
        Ok(if fits {
            GitState::IndexAndOperation
        } else {
            GitState::Nothing
        })
    }

    fn layer<'b>(
        &'b self,
        root: &'b Path,
        clean: Option<Index>,
        tally: &'b mut Tally,
    ) -> FileWriter<'b> {
        FileWriter {
            repo: self.checkout,
            root,
            place: &self.snapshot.path,
            contents: self.contents,
            method: self.method,
            clean,
            tally,
        }
    }

    fn run(
        &self,
        set: &FileSet,
        clean: Option<Index>,
        state: GitState,
        tally: &mut Tally,
    ) -> Result<()> {
        let (checkout, root) = (self.checkout, self.checkout.root()?);
        self.layer(root, clean, tally).lay(set)?;
        self.git_state(state, tally)?;
        checkout::write_absent_files(checkout, |path| !set.absent.contains(path))?;
        let mut written = None;
        if !set.unchanged.is_empty() {
            checkout::refresh_index(checkout);
            written = Some(Index::read(checkout)?);
        }
        self.layer(root, written, tally).finish(set);
        checkout::refresh_index(checkout);
        Ok(())
    }

    fn git_state(&self, state: GitState, tally: &mut Tally) -> Result<()> {
        if state != GitState::Nothing {
            self.index(tally)?;
        }
        if state == GitState::IndexAndOperation {
            self.operation(tally)?;
        }
        Ok(())
    }

    fn index(&self, tally: &mut Tally) -> Result<()> {
        let Self {
            checkout, snapshot, ..
        } = self;
        let saved = |name: &Path| snapshot.saved_in.state.join(name);
        if snapshot.state.contains_key(Path::new("index")) {
            for name in snapshot
                .state
                .keys()
                .filter(|name| operation::is_shared_index(paths::bytes(name)))
            {
                copy::file(&saved(name), &checkout.git_dir.join(name))?;
            }
            // This replaces the file in one step, so there is no moment without an index.
            return copy::file(&saved(Path::new("index")), &checkout.index_path());
        }
        let objects = Objects::open(checkout)?;
        let mut staged = snapshot.staged.clone();
        // An index that names a missing object would break every later commit.
        if !checkout.format.is_partial {
            for gone in
                staged.extract_if(.., |staged| !staged.blobs().all(|blob| objects.has(blob)))
            {
                tally
                    .notes
                    .push(Note::StagedVersionGone(snapshot.full_path(&gone.path)));
            }
        }
        staging::apply(checkout, &staged)
    }

    fn operation(&self, tally: &mut Tally) -> Result<()> {
        let Self {
            checkout, snapshot, ..
        } = self;
        let mut set = FileSet::default();
        for (name, file) in &snapshot.state {
            if name != Path::new("index") && !operation::is_shared_index(paths::bytes(name)) {
                set.add(name, file, &snapshot.saved_in.state);
            }
        }
        let mut of_state = Tally::default();
        let mut layer = self.layer(&checkout.git_dir, None, &mut of_state);
        layer.method = Method::Copy;
        layer.lay(&set)?;
        tally.notes.extend(of_state.notes);

        let objects = Objects::open(checkout)?;
        let mut edits = Vec::new();
        for (name, id) in snapshot
            .refs
            .iter()
            .filter(|(name, _)| operation::is_state_ref(name))
        {
            edits.extend(
                id.filter(|id| objects.has(id.0))
                    .map(|id| RefEdit::Set(name.clone(), id.0)),
            );
        }
        refs::update(checkout, "git upkeep undo", &edits)
    }
}

/// Writes the files that the index has and the folder lacks. With no index, those of HEAD.
pub fn plain_checkout(checkout: &Repo) -> Result<()> {
    with_index(checkout, |checkout, _| {
        checkout::write_absent_files(checkout, |_| true)
    })
}

pub fn plain_index(checkout: &Repo) -> Result<()> {
    with_index(checkout, |_, _| Ok(()))
}

/// Runs `work` with the checkout's index, or else with a new one at HEAD, and tells it which. A new one gets its name
/// only at the end, so that the run after a killed one starts it again.
fn with_index(checkout: &Repo, work: impl FnOnce(&Repo, bool) -> Result<()>) -> Result<()> {
    if files::exists(&checkout.index_path()) {
        return work(checkout, false);
    }
    let new_index: PathBuf = checkout.git_dir.join(NEW_INDEX);
    write::remove(&new_index)?;
    write::remove(&paths::suffixed(&new_index, ".lock"))?;
    let mut with_new = checkout.clone();
    with_new.caller_index = Some(new_index.clone());
    let start = refs::head(checkout)?
        .commit
        .map_or("--empty".into(), |commit| commit.to_string());
    with_new
        .git()
        .may_fetch()
        .args(["read-tree", &start])
        .run()?;
    work(&with_new, true)?;
    write::rename(&new_index, &checkout.index_path())
}
