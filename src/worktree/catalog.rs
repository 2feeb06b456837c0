//! The catalog: an agent's list of the files at one commit.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::{Cannot, Error, GitAt, Hint, Result};
use crate::git::repo::Repo;
use crate::git::run::fields;
use crate::git::{ObjectId, StoredId};
use crate::sys::path_list::PathList;
use crate::sys::{copy, files, identity, input, paths, write};
use crate::text::for_json;

pub const PATH: &str = ".agent/index.json";

#[derive(Clone, Debug)]
pub enum Catalog {
    Absent,
    Unreadable(CatalogFault),
    Read {
        /// The commit, as the catalog spells it.
        head: String,
        mismatch: Mismatch,
    },
}

/// Whether a catalog's `head` names a commit. Only hex counts, since a name such as `HEAD` would always be right.
pub fn names(named: &str, commit: ObjectId) -> bool {
    const SHORTEST_ID: usize = 7;
    named.len() >= SHORTEST_ID && commit.to_string().starts_with(&named.to_lowercase())
}

/// How the catalog's `files` differ from those that git tracks.
#[derive(Clone, Debug, Default)]
pub struct Mismatch {
    pub untracked: PathList,
    pub unlisted: PathList,
}

impl Mismatch {
    pub fn is_empty(&self) -> bool {
        self.untracked.is_empty() && self.unlisted.is_empty()
    }
}

#[derive(Clone, Debug, strum::Display)]
pub enum CatalogFault {
    #[strum(to_string = "{error}")]
    CannotRead { error: Error },
    #[strum(to_string = "it is not valid JSON ({why})")]
    NotJson { why: String },
    #[strum(to_string = "it is not a JSON object")]
    NotAnObject,
    #[strum(to_string = "it has no `head` or `sha` string")]
    NoHead,
    #[strum(to_string = "its `files` is not a list of paths")]
    BadFiles,
}

/// Reads the catalog at `named`, which must then exist, or else the usual one.
pub fn read(repo: &Repo, named: Option<&Path>) -> Result<Catalog> {
    let root = repo.root()?;
    let content = match named {
        Some(file) => input::read_argument(file).map(Some),
        None => input::read_if_there(&root.join(PATH), input::LARGE),
    };
    let parsed = match content {
        Ok(None) => return Ok(Catalog::Absent),
        Ok(Some(content)) => parse(&input::decode(content)),
        Err(error) => Err(CatalogFault::CannotRead { error }),
    };
    Ok(match parsed {
        Ok((head, Some(listed))) => Catalog::Read {
            head,
            mismatch: compare(listed, &tracked_files(repo)?, root),
        },
        Ok((head, None)) => Catalog::Read {
            head,
            mismatch: Mismatch::default(),
        },
        Err(fault) => Catalog::Unreadable(fault),
    })
}

fn parse(text: &[u8]) -> Result<(String, Option<PathList>), CatalogFault> {
    let not_json = |error: serde_json::Error| CatalogFault::NotJson {
        why: input::explain_nul(text).map_or(error.to_string(), str::to_owned),
    };
    // The values stay text until they are needed, since a tree of them would take many times the size of the file.
    let document: &RawValue = serde_json::from_slice(text).map_err(not_json)?;
    let keys: BTreeMap<String, &RawValue> =
        serde_json::from_str(document.get()).map_err(|_| CatalogFault::NotAnObject)?;
    let string = |key: &str| serde_json::from_str::<String>(keys.get(key)?.get()).ok();
    let mut heads = ["head", "sha"].into_iter().filter_map(string);
    let head = heads
        .find(|head| !head.trim().is_empty())
        .ok_or(CatalogFault::NoHead)?;
    let files = match keys.get("files") {
        Some(files) if files.get() != "null" => {
            let mut list = serde_json::Deserializer::from_str(files.get());
            Some(
                list.deserialize_seq(FileNames)
                    .map_err(|_| CatalogFault::BadFiles)?,
            )
        }
        _ => None,
    };
    Ok((head.trim().to_owned(), files))
}

struct FileNames;

impl<'de> Visitor<'de> for FileNames {
    type Value = PathList;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of paths")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut names: A) -> Result<PathList, A::Error> {
        let mut list = PathList::default();
        while let Some(name) = names.next_element::<String>()? {
            list.push(Path::new(&name));
        }
        Ok(list)
    }
}

fn compare(listed: PathList, tracked: &[String], root: &Path) -> Mismatch {
    let tracked: BTreeSet<&Path> = tracked.iter().map(Path::new).collect();
    let mut unlisted = tracked.clone();
    let mut untracked = PathList::default();
    for typed in listed.iter() {
        let path = if tracked.contains(typed) {
            typed.into()
        } else {
            as_git_names(typed, root)
        };
        if tracked.contains(path.as_path()) {
            unlisted.remove(path.as_path());
        } else {
            untracked.push(&path);
        }
    }
    drop(listed);
    Mismatch {
        untracked: untracked.sorted(),
        unlisted: unlisted.into_iter().collect(),
    }
}

fn as_git_names(typed: &Path, root: &Path) -> PathBuf {
    let full = paths::without_dots(&root.join(paths::tidy(typed)));
    identity::relative_to(&full, root).unwrap_or(typed).into()
}

fn tracked_files(repo: &Repo) -> Result<Vec<String>> {
    let listed = repo.git().args(["ls-files", "-z", "--deduplicate"]).run()?;
    Ok(fields(&listed)
        .map(|name| for_json(paths::from_bytes(name)))
        .collect())
}

pub fn is_tracked(repo: &Repo) -> Result<bool> {
    Ok(!repo.git().args(["ls-files", "--", PATH]).run()?.is_empty())
}

/// Whether the worktree has a catalog that we could write again.
pub fn is_rebuildable(repo: &Repo) -> Result<bool> {
    Ok(files::exists(&repo.root()?.join(PATH)) && !is_tracked(repo)?)
}

/// Whether the worktree has a catalog with more in it than we would write again.
pub fn is_foreign(repo: &Repo) -> Result<bool> {
    #[derive(serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Ours {
        #[serde(rename = "version")]
        _version: u8,
        #[serde(rename = "head")]
        _head: StoredId,
        #[serde(rename = "files")]
        _files: IgnoredAny,
    }
    let file = repo.root()?.join(PATH);
    if !files::stat(&file)?.is_some_and(|meta| meta.is_file()) {
        return Ok(false);
    }
    Ok(!input::read(&file, input::LARGE)
        .is_ok_and(|text| serde_json::from_slice::<Ours>(&text).is_ok()))
}

/// A catalog that is ready to be written.
#[derive(serde::Serialize)]
pub struct NewCatalog {
    version: u8,
    pub head: StoredId,
    pub files: Vec<String>,
}

impl NewCatalog {
    pub fn of(repo: &Repo, head: ObjectId) -> Result<Self> {
        if is_tracked(repo)? {
            let message =
                format!("{PATH} is committed, and a file cannot name the commit that holds it");
            return Err(Error::new(message).hint(Hint::UntrackCatalog {
                git: GitAt::Folder(repo.root()?.into()),
            }));
        }
        Ok(Self {
            version: 1,
            head: StoredId(head),
            files: tracked_files(repo)?,
        })
    }

    /// Writes the catalog, and keeps it out of `git status`.
    pub fn write(&self, repo: &Repo) -> Result<()> {
        let file = repo.root()?.join(PATH);
        // The keys of other tools describe the old commit. They must not ride along under a new head, nor be lost.
        if files::stat(&file)?.is_some_and(|meta| meta.is_file()) {
            let backup = paths::suffixed(repo.worktree_key(), ".json");
            copy::file(&file, &repo.make_private_folder("catalogs")?.join(backup))?;
        }
        let text = serde_json::to_string_pretty(self).cannot("encode the catalog")? + "\n";
        write::replace(&file, text.as_bytes())?;
        exclude_from_status(repo)
    }
}

fn exclude_from_status(repo: &Repo) -> Result<()> {
    let file = repo.common_dir.join("info/exclude");
    let rule = format!("/{PATH}");
    let rules = input::read_or_empty(&file, input::LARGE)?;
    if rules.lines().any(|line| line == rule.as_bytes()) {
        return Ok(());
    }
    let gap = if rules.is_empty() || rules.ends_with(b"\n") {
        ""
    } else {
        "\n"
    };
    write::append(&file, format!("{gap}{rule}\n").as_bytes(), repo.sharing()?)
}
