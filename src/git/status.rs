//! What is dirty here, whatever config or index bits would hide.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::fields;
use super::index::{Index, Item};
use super::repo::Repo;
use crate::error::{Error, Result};
use crate::sys::{files, paths};

/// Settings that would let git pass over an edit or a new file.
const THOROUGH: [&str; 4] = [
    "core.checkStat=default",
    "core.trustCtime=true",
    "core.ignoreStat=false",
    "status.showUntrackedFiles=all",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// The two letters of `git status --porcelain`.
    pub code: [u8; 2],
    pub path: PathBuf,
    /// An index bit hides it from `git status`.
    pub hidden: bool,
}

impl Change {
    pub fn is_untracked(&self) -> bool {
        &self.code == b"??"
    }

    /// A tracked file that is gone from disk, with nothing staged.
    pub fn is_missing(&self) -> bool {
        &self.code == b" D"
    }

    /// A file that HEAD does not have.
    pub fn is_new(&self) -> bool {
        self.is_untracked() || self.code.contains(&b'A')
    }

    /// The line that `git status --porcelain` prints.
    pub fn line(&self) -> String {
        format!("{} {}", self.code.as_bstr(), paths::show(&self.path))
    }
}

pub struct Status {
    pub changes: Vec<Change>,
    /// Ignored files, and folders that are ignored as a whole.
    pub ignored: Vec<PathBuf>,
    pub index: Index,
    /// The submodules that are checked out, by path.
    pub submodules: Vec<(PathBuf, Repo)>,
    /// The submodules that are not.
    pub absent_submodules: Vec<PathBuf>,
    /// How many entries a sparse checkout leaves out.
    pub left_out: usize,
}

impl Status {
    pub fn read(repo: &Repo) -> Result<Self> {
        let (listed, index) = std::thread::scope(|scope| {
            let index = scope.spawn(|| Index::read(repo));
            (
                porcelain(repo),
                index
                    .join()
                    .unwrap_or_else(|_| Err(Error::new("cannot read the index"))),
            )
        });
        let (ignored, changes): (Vec<_>, _) = listed?
            .into_iter()
            .partition(|change| &change.code == b"!!");
        let mut status = Self {
            changes,
            ignored: ignored.into_iter().map(|change| change.path).collect(),
            index: index?,
            submodules: Vec::new(),
            absent_submodules: Vec::new(),
            left_out: 0,
        };
        status.add_hidden(repo)?;
        status.add_submodules(repo)?;
        Ok(status)
    }

    /// Looks at the files that `assume-unchanged` and `skip-worktree` hide, through an index without those bits.
    fn add_hidden(&mut self, repo: &Repo) -> Result<()> {
        let root = repo.root()?;
        let sparse = self.index.items().any(|item| item.skips_worktree())
            && repo.settings()?.is_on("core.sparseCheckout")?;
        let mut hidden = Vec::new();
        for item in self
            .index
            .items()
            .filter(|item| item.skips_worktree() || item.is_hidden())
        {
            if sparse && item.skips_worktree() && !files::exists(&root.join(item.path)) {
                self.left_out += 1;
            } else if item.is_hidden() && !item.is_submodule() {
                hidden.push(item);
            }
        }
        if hidden.is_empty() {
            return Ok(());
        }
        let scratch = files::temp_dir()?;
        let git = || {
            let git = repo.git().scratch_index(&scratch.path().join("index"));
            git.config(&THOROUGH)
                .config(&["core.sparseCheckout=false", "index.sparse=false"])
        };
        let line = |item: &Item| {
            let entry = item.entry();
            [
                format!("{:o} {}\t", entry.kind as u16, entry.id).as_bytes(),
                paths::bytes(item.path),
                b"\0",
            ]
            .concat()
        };
        git()
            .args(["update-index", "-z", "--index-info"])
            .input(hidden.iter().flat_map(line).collect::<Vec<_>>())
            .run()?;
        git().args(["update-index", "-q", "--refresh"]).ask()?;
        let differing = git().args(["diff-files", "-z", "--name-status"]).run()?;
        for [letter, path] in fields(&differing).collect::<Vec<_>>().as_chunks().0 {
            let path = paths::from_bytes(path);
            match self.changes.iter_mut().find(|change| change.path == path) {
                Some(staged) => staged.code[1] = letter[0],
                None => self.changes.push(Change {
                    code: [b' ', letter[0]],
                    path,
                    hidden: true,
                }),
            }
        }
        Ok(())
    }

    /// Git would ask each submodule with its own settings and bits, and never looks into one that is not checked out.
    fn add_submodules(&mut self, repo: &Repo) -> Result<()> {
        let root = repo.root()?;
        for item in self
            .index
            .items()
            .filter(|item| item.is_submodule() && item.stage() <= 2)
        {
            let (path, dir) = (item.path.to_owned(), root.join(item.path));
            if !files::stat_below(root, &path)?.is_some_and(|meta| meta.is_dir()) {
                continue;
            }
            if let Some(submodule) = Repo::at(&dir)?.filter(|found| found.work_tree.is_some()) {
                let submodule = submodule.with_root(&dir).trusted()?;
                let listed = self.changes.iter().any(|change| change.path == path);
                let moved = || {
                    Ok::<_, Error>(super::refs::head(&submodule)?.commit != Some(item.entry().id))
                };
                if !listed && (moved()? || !Self::read(&submodule)?.changes.is_empty()) {
                    self.changes.push(Change {
                        code: *b" M",
                        path: path.clone(),
                        hidden: item.is_hidden(),
                    });
                }
                self.submodules.push((path, submodule));
            } else {
                let strays = files::list(&dir)?
                    .into_iter()
                    .map(|stray| path.join(paths::from_bytes(paths::name(&stray))));
                self.changes.extend(strays.map(|path| Change {
                    code: *b"??",
                    path,
                    hidden: true,
                }));
                self.absent_submodules.push(path);
            }
        }
        self.submodules.dedup_by(|a, b| a.0 == b.0);
        Ok(())
    }

    pub fn is_submodule(&self, path: &Path) -> bool {
        self.submodules
            .iter()
            .any(|(submodule, _)| submodule == path)
    }
}

fn porcelain(repo: &Repo) -> Result<Vec<Change>> {
    // Looking for renames would make a partial clone fetch.
    let options = [
        "--untracked-files=all",
        "--ignored=matching",
        "--ignore-submodules=dirty",
        "--no-renames",
    ];
    // A repository that came from a Mac says to ignore case, which here would hide `A` behind a tracked `a`.
    let tells_case =
        files::exists(&repo.root()?.join(".git")) && !files::exists(&repo.root()?.join(".GIT"));
    let git = repo
        .git()
        .config(&THOROUGH)
        .config(if tells_case {
            &["core.ignoreCase=false"]
        } else {
            &[]
        })
        .args(["status", "--porcelain=v1", "-z"])
        .args(options);
    let (output, warnings) = git.run_with_warnings()?;
    // Git only warns about a folder that it may not enter, and then calls the tree clean.
    let blind = |line: &&[u8]| {
        line.contains_str("could not open directory") || line.ends_with(b": Permission denied")
    };
    if let Some(warning) = warnings
        .lines()
        .filter(|line| !line.contains_str("unable to access '/"))
        .find(blind)
    {
        let warning = paths::show_bytes(warning.strip_prefix(b"warning: ").unwrap_or(warning));
        return Err(
            Error::new(format!("git could not see the whole worktree: {warning}"))
                .hint("grant access to it"),
        );
    }
    let change = |line: &[u8]| match line {
        [x, y, b' ', path @ ..] => Ok(Change {
            code: [*x, *y],
            path: paths::from_bytes(path),
            hidden: false,
        }),
        _ => Err(Error::new("git status printed something unexpected")),
    };
    fields(&output).map(change).collect()
}
