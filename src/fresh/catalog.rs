//! The catalog: an agent's list of the files at one commit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::inputs::tidy;
use super::survey::Checkout;
use crate::error::{Error, Result};
use crate::git::repo::Repo;
use crate::git::{fields, refs};
use crate::sys::{files, input, paths};

pub const PATH: &str = ".agent/index.json";

pub enum Catalog {
    Absent,
    /// It names no commit, for this reason.
    Unreadable(String),
    Read {
        head: String,
        extra: Vec<PathBuf>,
        missing: Vec<PathBuf>,
    },
}

/// Reads the catalog at `named`, which must then exist, or the usual one.
pub fn read(checkout: &Checkout, named: Option<&Path>) -> Result<Catalog> {
    let bytes = match named {
        Some(file) => input::read_argument(file).map(Some),
        None => input::read_if_there(&checkout.root.join(PATH), input::LARGE),
    };
    let (head, listed) = match bytes
        .map_err(|error| error.message)
        .and_then(|bytes| bytes.map(parse).transpose())
    {
        Ok(None) => return Ok(Catalog::Absent),
        Ok(Some(catalog)) => catalog,
        Err(why) => return Ok(Catalog::Unreadable(why)),
    };
    let Some(listed) = listed else {
        return Ok(Catalog::Read {
            head,
            extra: Vec::new(),
            missing: Vec::new(),
        });
    };
    let tracked: BTreeSet<PathBuf> = tracked(&checkout.repo)?
        .into_iter()
        .map(PathBuf::from)
        .collect();
    let as_git_names = |name: String| match PathBuf::from(name) {
        exact if tracked.contains(&exact) => exact,
        typed => {
            let full = paths::fold(&checkout.root.join(tidy(&typed)));
            full.strip_prefix(&checkout.root)
                .map_or(typed, Path::to_owned)
        }
    };
    let listed: BTreeSet<_> = listed.into_iter().map(as_git_names).collect();
    Ok(Catalog::Read {
        head,
        extra: listed.difference(&tracked).cloned().collect(),
        missing: tracked.difference(&listed).cloned().collect(),
    })
}

fn parse(bytes: Vec<u8>) -> Result<(String, Option<Vec<String>>), String> {
    let json: Value = serde_json::from_slice(&input::decode(bytes))
        .map_err(|why| format!("it is not valid JSON ({why})"))?;
    let object = json.as_object().ok_or("it is not a JSON object")?;
    let head = ["head", "sha"]
        .iter()
        .filter_map(|key| object.get(*key)?.as_str())
        .map(str::trim)
        .find(|head| !head.is_empty());
    let names = |list: &Value| {
        list.as_array()?
            .iter()
            .map(|name| Some(name.as_str()?.to_owned()))
            .collect::<Option<Vec<_>>>()
    };
    let files = object
        .get("files")
        .filter(|files| !files.is_null())
        .map(|files| names(files).ok_or("its `files` is not a list of paths"));
    Ok((
        head.ok_or("it has no `head` or `sha` string")?.to_owned(),
        files.transpose()?,
    ))
}

fn tracked(repo: &Repo) -> Result<Vec<String>> {
    let listed = repo.git().args(["ls-files", "-z", "--deduplicate"]).run()?;
    Ok(fields(&listed)
        .map(|name| paths::text(&paths::from_bytes(name)))
        .collect())
}

pub fn is_tracked(repo: &Repo) -> Result<bool> {
    Ok(!repo.git().args(["ls-files", "--", PATH]).run()?.is_empty())
}

/// Writes the catalog, keeps it out of `git status`, and returns how many files it lists.
pub fn write(repo: &Repo, dry_run: bool) -> Result<usize> {
    if is_tracked(repo)? {
        return Err(Error::new(format!(
            "{PATH} is committed, and a file cannot name the commit that holds it"
        ))
        .hint(format!("stop tracking it: `git rm --cached {PATH}`")));
    }
    let (file, listed) = (repo.root()?.join(PATH), tracked(repo)?);
    if dry_run {
        return Ok(listed.len());
    }
    // Keys of other tools describe the old commit. They must not ride along under a new head, nor be lost.
    if files::stat(&file)?.is_some_and(|meta| meta.is_file()) {
        files::make_private_dir(&repo.ours("catalogs"))?;
        files::copy_file(
            &file,
            &repo
                .ours("catalogs")
                .join(paths::suffixed(&repo.key(), ".json")),
        )?;
    }
    let head = refs::head(repo)?.commit.map(|id| id.to_string());
    files::write_atomic(
        &file,
        format!(
            "{:#}\n",
            json!({"version": 1, "head": head, "files": listed})
        )
        .as_bytes(),
    )?;

    let (exclude, rule) = (repo.common_dir.join("info/exclude"), format!("/{PATH}"));
    let rules = input::read_if_there(&exclude, input::LARGE)?.unwrap_or_default();
    if !bstr::ByteSlice::lines(rules.as_slice()).any(|line| line == rule.as_bytes()) {
        let gap = if rules.is_empty() || rules.ends_with(b"\n") {
            ""
        } else {
            "\n"
        };
        files::append(&exclude, format!("{gap}{rule}\n").as_bytes())?;
    }
    Ok(listed.len())
}
