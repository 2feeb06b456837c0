//! What is dirty here, whatever config or index bits would hide.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;

use super::index::{Index, IndexEntry};
use super::objects::{Objects, TreeEntry};
use super::refs;
use super::repo::Repo;
use super::run::{Finished, Git, fields};
use crate::error::{Error, Hint, Result};
use crate::sys::{files, identity, paths, write};
use crate::text::show;

/// These overrule the settings that would let git pass over an edit or a new file.
const THOROUGH: [&str; 4] = [
    "core.checkStat=default",
    "core.trustCtime=true",
    "core.ignoreStat=false",
    "status.showUntrackedFiles=all",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// The two letters of `git status --porcelain`: one for the index and one for the file.
    code: [u8; 2],
    pub path: PathBuf,
    /// A plain `git status` does not show it.
    pub is_hidden: bool,
}

impl Change {
    pub fn new(code: &[u8; 2], path: impl Into<PathBuf>) -> Self {
        Self {
            code: *code,
            path: path.into(),
            is_hidden: false,
        }
    }

    pub fn hidden(code: &[u8; 2], path: impl Into<PathBuf>) -> Self {
        Self {
            is_hidden: true,
            ..Self::new(code, path)
        }
    }

    pub fn is_untracked(&self) -> bool {
        &self.code == b"??"
    }

    pub fn is_staged(&self) -> bool {
        self.code[0] != b' ' && !self.is_untracked()
    }

    /// Whether the index has a version that neither HEAD nor the file has.
    pub fn is_partly_staged(&self) -> bool {
        self.is_staged() && self.code[1] != b' '
    }

    /// Whether `git add -N` has announced it.
    pub fn is_only_intended(&self) -> bool {
        &self.code == b" A"
    }

    /// Whether this is a tracked file that is gone from disk, with nothing staged.
    pub fn is_missing(&self) -> bool {
        &self.code == b" D"
    }

    /// Whether the file is gone from the disk or from the index.
    pub fn is_deletion(&self) -> bool {
        self.code.contains(&b'D')
    }

    pub fn is_conflicted(&self) -> bool {
        self.code.contains(&b'U') || matches!(&self.code, b"AA" | b"DD")
    }

    /// Whether this is a file that HEAD does not have.
    pub fn is_new(&self) -> bool {
        self.is_untracked() || self.code.contains(&b'A')
    }

    /// Gives the line that `git status --porcelain` prints.
    pub fn line(&self) -> String {
        format!("{} {}", self.code.as_bstr(), show(&self.path))
    }
}

pub struct Submodule {
    pub path: PathBuf,
    pub repo: Repo,
    pub status: Status,
}

/// How much git is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Depth {
    /// Every untracked file. A part that cannot be read is an error.
    Whole,
    /// As `Whole`, where such a part is noted.
    Readable,
    /// An untracked folder is one change, and a part that cannot be read is noted. After `limit` it is an error.
    Folders { limit: Duration },
    /// As `Folders` with no ignored paths, for which git would have to enter every untracked folder.
    Shallow,
}

pub struct Status {
    pub changes: Vec<Change>,
    /// Ignored files, and folders that are ignored as a whole.
    pub ignored: Vec<PathBuf>,
    pub index: Index,
    /// The submodules that are checked out.
    pub submodules: Vec<Submodule>,
    /// The submodules that are not.
    pub absent_submodules: Vec<PathBuf>,
    /// How many entries a sparse checkout leaves out.
    pub left_out: usize,
    /// The folders that git could not list.
    pub unreadable: Vec<PathBuf>,
}

impl Status {
    pub fn read(repo: &Repo) -> Result<Self> {
        Self::read_to(repo, Depth::Whole)
    }

    pub fn read_to(repo: &Repo, depth: Depth) -> Result<Self> {
        let (listed, index) = std::thread::scope(|scope| {
            let index = scope.spawn(|| Index::read(repo));
            (porcelain(repo, depth), index.join())
        });
        let listed = listed?;
        let mut status = Self {
            changes: Vec::new(),
            ignored: Vec::new(),
            index: index.map_err(|_| Error::new("cannot read the index"))??,
            submodules: Vec::new(),
            absent_submodules: Vec::new(),
            left_out: 0,
            unreadable: listed.unreadable_folders(),
        };
        for line in fields(&listed.stdout) {
            match line {
                [b'!', b'!', b' ', path @ ..] => {
                    status.ignored.push(paths::from_bytes(path).into())
                }
                [x, y, b' ', path @ ..] => status
                    .changes
                    .push(Change::new(&[*x, *y], paths::from_bytes(path))),
                _ => return Err(Error::new("git status printed something unexpected")),
            }
        }
        status.add_hidden(repo)?;
        status.add_submodules(repo, depth)?;
        Ok(status)
    }

    /// Adds the changes that `assume-unchanged` and `skip-worktree` hide.
    fn add_hidden(&mut self, repo: &Repo) -> Result<()> {
        let root = repo.root()?;
        let is_sparse = self.index.entries().any(|entry| entry.skips_worktree())
            && repo.settings()?.is_on("core.sparseCheckout")?;
        let mut hidden = Vec::new();
        for entry in self.index.entries() {
            if is_sparse && entry.skips_worktree() && !files::exists(&root.join(entry.path)) {
                self.left_out += 1;
            } else if entry.to_tree_entry().is_folder() {
                hidden.extend(present_in_sparse_folder(repo, entry)?);
            } else if entry.is_hidden() && !entry.is_submodule() {
                hidden.push((entry.path.to_owned(), entry.to_tree_entry()));
            }
        }
        if hidden.is_empty() {
            return Ok(());
        }
        for found in compare_without_bits(repo, &hidden)? {
            match self
                .changes
                .iter_mut()
                .find(|change| change.path == found.path)
            {
                Some(staged) => staged.code[1] = found.code[1],
                None => self.changes.push(found),
            }
        }
        Ok(())
    }

    /// Git would ask each submodule with its own settings and bits, and never looks into one that is not checked out.
    fn add_submodules(&mut self, repo: &Repo, depth: Depth) -> Result<()> {
        let root = repo.root()?;
        for entry in self
            .index
            .entries()
            .filter(|entry| entry.is_submodule() && !entry.is_theirs())
        {
            if !files::stat_below(root, entry.path)?.is_some_and(|meta| meta.is_dir()) {
                continue;
            }
            let folder = root.join(entry.path);
            let Some(submodule) = Repo::at(&folder)?.filter(|found| found.work_tree.is_some())
            else {
                for stray in files::list(&folder)? {
                    self.changes
                        .push(Change::hidden(b"??", paths::moved_into(entry.path, &stray)));
                }
                self.absent_submodules.push(entry.path.into());
                continue;
            };
            let submodule = submodule.with_root(&folder).trusted()?;
            let is_listed = self.changes.iter().any(|change| change.path == entry.path);
            let status = Self::read_to(&submodule, depth)?;
            let has_drifted =
                !status.changes.is_empty() || refs::head(&submodule)?.commit != Some(entry.id());
            if !is_listed && has_drifted {
                self.changes.push(Change {
                    is_hidden: entry.is_hidden(),
                    ..Change::new(b" M", entry.path)
                });
            }
            self.submodules.push(Submodule {
                path: entry.path.into(),
                repo: submodule,
                status,
            });
        }
        // A submodule in conflict has several entries.
        self.submodules.dedup_by(|a, b| a.path == b.path);
        Ok(())
    }

    pub fn is_submodule(&self, path: &Path) -> bool {
        self.submodules
            .iter()
            .any(|submodule| submodule.path == path)
    }

    pub fn untracked(&self) -> impl Iterator<Item = &Path> {
        self.changes
            .iter()
            .filter(|change| change.is_untracked())
            .map(|change| change.path.as_path())
    }
}

/// A sparse index has one entry for a whole folder that is left out. Gives those of its files that are on disk even so.
fn present_in_sparse_folder(repo: &Repo, folder: IndexEntry) -> Result<Vec<(PathBuf, TreeEntry)>> {
    let root = repo.root()?;
    let mut present = Vec::new();
    for (name, entry) in Objects::open(repo)?.files(folder.id())? {
        let path = folder.path.join(name);
        if !entry.is_submodule() && files::stat_below(root, &path)?.is_some() {
            present.push((path, entry));
        }
    }
    Ok(present)
}

/// Compares some files with their blobs, through a scratch index in which no bit hides them.
fn compare_without_bits(repo: &Repo, entries: &[(PathBuf, TreeEntry)]) -> Result<Vec<Change>> {
    let scratch = write::scratch_folder()?;
    let git = || {
        repo.git()
            .scratch_index(&scratch.path().join("index"))
            .config(&THOROUGH)
            .config(&["core.sparseCheckout=false", "index.sparse=false"])
    };
    let mut listing = Vec::new();
    for (path, entry) in entries {
        let _ = write!(listing, "{:o} {}\t", entry.kind as u16, entry.id);
        listing.extend_from_slice(paths::bytes(path));
        listing.push(0);
    }
    git()
        .args(["update-index", "-z", "--index-info"])
        .input(listing)
        .run()?;
    git().args(["update-index", "-q", "--refresh"]).ask()?;
    let differing = git().args(["diff-files", "-z", "--name-status"]).run()?;
    let mut fields = fields(&differing);
    let mut changes = Vec::new();
    while let (Some([letter, ..]), Some(path)) = (fields.next(), fields.next()) {
        changes.push(Change::hidden(&[b' ', *letter], paths::from_bytes(path)));
    }
    Ok(changes)
}

fn porcelain(repo: &Repo, depth: Depth) -> Result<Finished> {
    let finished = run_status(repo, repo.git(), depth)?;
    if depth == Depth::Whole {
        let finished = finished.succeeded()?;
        if let Some(warning) = finished.unreadable_path_warning() {
            let message = format!("git could not see the whole worktree: {warning}");
            return Err(Error::new(message).hint(Hint::GrantAccess));
        }
        return Ok(finished);
    }
    if finished.has_died() && depth != Depth::Readable {
        // One filter that fails ends the whole status. With none, the files that it converts only look changed.
        return run_status(repo, without_filters(repo)?, depth)?.succeeded();
    }
    finished.succeeded()
}

fn run_status(repo: &Repo, git: Git, depth: Depth) -> Result<Finished> {
    let mut git = git.config(&THOROUGH);
    // A repository that came from a Mac says to ignore case, which here would hide `A` behind a tracked `a`.
    if !identity::ignores_case(&repo.root()?.join(".git")) {
        git = git.config(&["core.ignoreCase=false"]);
    }
    // Looking for renames would make a partial clone fetch.
    let git = git.args([
        "status",
        "--porcelain=v1",
        "-z",
        "--ignore-submodules=dirty",
        "--no-renames",
    ]);
    match depth {
        Depth::Whole | Depth::Readable => git
            .args(["--untracked-files=all", "--ignored=matching"])
            .finish(),
        Depth::Folders { limit } => git
            .args(["--untracked-files=normal", "--ignored=matching"])
            .finish_within(Some(limit)),
        Depth::Shallow => git.arg("--untracked-files=normal").finish(),
    }
}

fn without_filters(repo: &Repo) -> Result<Git> {
    let mut git = repo.git();
    for setting in repo.settings()?.in_section("filter") {
        git = git.config(&[&format!("{}=", setting.key)]);
    }
    Ok(git)
}
