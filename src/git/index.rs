//! The index, read in process. Only git writes it.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use gix::index::entry::{Flags, Mode};

use super::objects::{self, Entry, EntryKind};
use super::repo::Repo;
use super::{ObjectId, fields, nul_separated};
use crate::error::{Context, Error, Result};
use crate::sys::{files, input, paths};

pub struct Index(gix::index::State);

#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub path: &'a Path,
    raw: &'a gix::index::Entry,
}

impl Item<'_> {
    pub fn entry(&self) -> Entry {
        Entry {
            kind: self
                .raw
                .mode
                .to_tree_entry_mode()
                .map_or(EntryKind::Blob, |mode| mode.kind()),
            id: self.raw.id,
        }
    }

    /// 0, or the side of a conflict.
    pub fn stage(&self) -> u32 {
        self.raw.stage_raw()
    }

    pub fn is_submodule(&self) -> bool {
        self.raw.mode == Mode::COMMIT
    }

    pub fn is_only_announced(&self) -> bool {
        self.raw.flags.contains(Flags::INTENT_TO_ADD)
    }

    pub fn skips_worktree(&self) -> bool {
        self.raw.flags.contains(Flags::SKIP_WORKTREE)
    }

    /// Marked so that `git status` never looks at the file.
    pub fn is_hidden(&self) -> bool {
        self.raw
            .flags
            .intersects(Flags::SKIP_WORKTREE | Flags::ASSUME_VALID)
            && self.raw.mode != Mode::DIR
    }

    /// Whether this is the very file that git last saw.
    pub fn is_same_file(&self, meta: &std::fs::Metadata) -> bool {
        use std::os::unix::fs::MetadataExt;
        let stat = &self.raw.stat;
        (stat.ino, stat.size, stat.mtime.secs)
            == (meta.ino() as u32, meta.len() as u32, meta.mtime() as u32)
            && [0, meta.mtime_nsec() as u32].contains(&stat.mtime.nsecs)
    }
}

impl Index {
    /// An absent index is an empty one, as it is for git.
    pub fn read(repo: &Repo) -> Result<Self> {
        let path = repo.index_path();
        match input::open(&path) {
            Err(error) if input::is_absent(&error) => {
                return Ok(Self(gix::index::State::new(repo.format.hash)));
            }
            other => drop(other.at("read", &path)?),
        }
        let options = gix::index::decode::Options {
            thread_limit: Some(1),
            ..Default::default()
        };
        // A damaged index can make gix panic.
        let read = std::panic::catch_unwind(|| {
            gix::index::File::at(&path, repo.format.hash, true, options)
        });
        let file = read.map_err(|_| Error::new(format!("{} is damaged", paths::show(&path))))?;
        Ok(Self(file.at("read", &path)?.into()))
    }

    pub fn items(&self) -> impl Iterator<Item = Item<'_>> {
        use std::os::unix::ffi::OsStrExt;
        self.0.entries().iter().map(|raw| Item {
            path: std::ffi::OsStr::from_bytes(raw.path(&self.0)).as_ref(),
            raw,
        })
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.0.entry_range(paths::bytes(path).as_bstr()).is_some()
    }

    /// The trees that the index remembers.
    pub fn cached_trees(&self) -> Vec<ObjectId> {
        let (mut ids, mut ahead) = (Vec::new(), Vec::from_iter(self.0.tree()));
        while let Some(tree) = ahead.pop() {
            ids.extend(tree.num_entries.map(|_| tree.id));
            ahead.extend(&tree.children);
        }
        ids
    }

    /// The conflict sides that git remembers after a resolution; gix does not expose them.
    pub fn resolved_conflicts(&self, repo: &Repo) -> Result<Vec<ObjectId>> {
        if self.0.resolve_undo().is_none() {
            return Ok(Vec::new());
        }
        let listed = repo
            .git()
            .args(["ls-files", "--resolve-undo", "-z"])
            .run()?;
        let files = fields(&listed).filter(|line| !line.starts_with(b"160000"));
        Ok(files
            .filter_map(|line| super::parse_id(line.fields().nth(1)?))
            .collect())
    }

    /// Tracked files whose bytes on disk a checkout would not give back, because a filter or line-ending rule loses something.
    pub fn lossy_files(&self, repo: &Repo) -> Result<Vec<PathBuf>> {
        let root = repo.root()?;
        if !self.may_convert(repo)? {
            return Ok(Vec::new());
        }
        let mut converted = Vec::new();
        for item in self
            .items()
            .filter(|item| item.stage() == 0 && item.entry().is_file())
        {
            let file = root.join(item.path);
            if files::stat(&file)?.is_some_and(|meta| meta.is_file())
                && objects::file_id(repo, &file)? != item.raw.id
            {
                converted.push(item.path.to_owned());
            }
        }
        if !converted.is_empty() {
            let trial = files::temp_dir()?;
            let prefix =
                paths::from_bytes(&[b"--prefix=", paths::bytes(trial.path()), b"/"].concat());
            let checkout = repo
                .git()
                .args(["checkout-index", "-z", "--stdin"])
                .arg(prefix);
            // A file that fails to come out differs from the one on disk, and so is saved.
            let _ = checkout.input(nul_separated(&converted)).run();
            converted
                .retain(|path| !files::same_content(&root.join(path), &trial.path().join(path)));
        }
        Ok(converted)
    }

    /// Whether any rule could make a file differ from its blob; with none, no file needs reading.
    fn may_convert(&self, repo: &Repo) -> Result<bool> {
        let settings = repo.settings()?;
        let user_file =
            gix::path::env::xdg_config("attributes", &mut |name| std::env::var_os(name));
        let shared = [
            Some(repo.common_dir.join("info/attributes")),
            Some("/etc/gitattributes".into()),
            user_file,
        ];
        let root = repo.root()?;
        let mut folders: Vec<_> = self
            .items()
            .flat_map(|item| item.path.ancestors().skip(1))
            .collect();
        folders.sort_unstable_by_key(|dir| dir.as_os_str());
        folders.dedup();
        Ok(settings
            .text("core.autocrlf")
            .is_some_and(|value| value != "false")
            || ["core.attributesFile", "attr.tree"]
                .iter()
                .any(|key| settings.bytes(key).is_some())
            || shared.iter().flatten().any(|file| file.exists())
            || folders
                .iter()
                .any(|dir| files::exists(&root.join(dir).join(".gitattributes"))))
    }
}

/// Copies the index with its time, which git needs in order to notice an edit made in the same instant.
pub fn copy(repo: &Repo, to: &Path) -> Result<()> {
    if repo.index_path().exists() {
        files::copy_file(&repo.index_path(), to)
    } else {
        Ok(())
    }
}

/// Writes those of the index's files that are absent from the worktree. It overwrites nothing.
pub fn check_out_absent(repo: &Repo, wanted: impl Fn(&Path) -> bool) -> Result<()> {
    let (index, root) = (Index::read(repo)?, repo.root()?);
    let mut absent = Vec::new();
    for item in index
        .items()
        .filter(|item| item.stage() == 0 && !item.skips_worktree() && wanted(item.path))
    {
        if files::obstacle(root, item.path)?.is_none() {
            absent.push(item.path);
        }
    }
    if !absent.is_empty() {
        repo.git()
            .may_fetch()
            .args(["checkout-index", "-u", "-z", "--stdin"])
            .input(nul_separated(absent))
            .run()?;
    }
    Ok(())
}

/// Lets git note the files' new times, so that the next status need not read them all. Only speed depends on it.
pub fn refresh(repo: &Repo) {
    let _ = repo
        .git()
        .args(["update-index", "-q", "--unmerged", "--refresh"])
        .run();
}
