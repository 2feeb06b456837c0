//! Refs: read in process, by git where they are in a reftable, and always written by git.

use std::collections::BTreeSet;
use std::sync::Mutex;

use bstr::ByteSlice;
use gix::refs::Target;
use gix::refs::file::Store;

use super::repo::Repo;
use super::{ObjectId, parse_id, reftable};
use crate::error::{Context, Error, Result};
use crate::sys::{files, input, paths};

pub const BRANCHES: &str = "refs/heads/";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Head {
    /// Without `refs/heads/`; `None` when detached.
    pub branch: Option<String>,
    /// `None` on a branch with no commit.
    pub commit: Option<ObjectId>,
}

pub fn branch_ref(branch: &str) -> String {
    format!("{BRANCHES}{branch}")
}

/// `main` for `refs/heads/main`, `origin/main` for `refs/remotes/origin/main`.
pub fn short(name: &str) -> &str {
    name.strip_prefix(BRANCHES)
        .or(name.strip_prefix("refs/remotes/"))
        .unwrap_or(name)
}

fn store(repo: &Repo) -> Store {
    if repo.is_linked() {
        Store::for_linked_worktree(
            repo.git_dir.clone(),
            repo.common_dir.clone(),
            repo.format.hash,
        )
    } else {
        Store::at(repo.git_dir.clone(), repo.format.hash)
    }
}

fn find(store: &Store, name: &str) -> Result<Option<Target>> {
    let found = store
        .try_find(name)
        .cannot(&format!("read the ref {name}"))?;
    // gix also tries the name below refs/heads/ and the like; we ask by full name only.
    Ok(found
        .filter(|found| found.name.as_bstr() == name)
        .map(|found| found.target))
}

pub fn head(repo: &Repo) -> Result<Head> {
    let branch = symbolic(repo, "HEAD")?.map(|name| short(&name).to_owned());
    Ok(Head {
        branch,
        commit: resolve(repo, "HEAD")?,
    })
}

/// A git directory's branch, or its commit if it is detached, with no process started and no ref resolved.
pub fn head_file(git_dir: &std::path::Path) -> Head {
    let line = input::read_line(&git_dir.join("HEAD")).unwrap_or_default();
    match line.strip_prefix(b"ref: refs/heads/") {
        Some(b".invalid") => reftable::head(git_dir).unwrap_or_default(),
        branch => Head {
            branch: branch.map(|name| name.to_str_lossy().into()),
            commit: parse_id(&line),
        },
    }
}

/// The ref that a symbolic ref names.
pub fn symbolic(repo: &Repo, name: &str) -> Result<Option<String>> {
    if repo.format.reftable {
        let target = repo.git().args(["symbolic-ref", "--quiet", name]).ask()?;
        return Ok(target.map(|target| target.trim_end().to_str_lossy().into()));
    }
    Ok(find(&store(repo), name)?
        .and_then(|target| Some(target.try_name()?.as_bstr().to_str_lossy().into())))
}

/// The object that a ref, given by its full name, leads to.
pub fn resolve(repo: &Repo, name: &str) -> Result<Option<ObjectId>> {
    if repo.format.reftable {
        return Ok(repo
            .git()
            .args(["rev-parse", "--quiet", "--verify", name])
            .ask()?
            .and_then(|id| parse_id(&id)));
    }
    let store = store(repo);
    let mut name = name.to_owned();
    for _ in 0..5 {
        match find(&store, &name)? {
            None => return Ok(None),
            Some(Target::Object(id)) => return Ok(Some(id)),
            Some(Target::Symbolic(next)) => name = next.as_bstr().to_str_lossy().into(),
        }
    }
    Err(Error::new(format!("the ref {name} points at itself")))
}

/// The commit that a user's revision names.
pub fn revision(repo: &Repo, revision: &str) -> Result<Option<ObjectId>> {
    let git = repo.git().args([
        "rev-parse",
        "--quiet",
        "--verify",
        "--end-of-options",
        &format!("{revision}^{{commit}}"),
    ]);
    Ok(git.ask().unwrap_or_default().and_then(|id| parse_id(&id)))
}

/// The ref that a user's revision names, if it names one.
pub fn full_name(repo: &Repo, revision: &str) -> Option<String> {
    let git = repo.git().args([
        "rev-parse",
        "--quiet",
        "--verify",
        "--symbolic-full-name",
        "--end-of-options",
        revision,
    ]);
    git.text().ok().filter(|name| !name.is_empty())
}

/// Every ref that this worktree sees and that names an object, whether or not the object is there.
pub fn list(repo: &Repo) -> Result<Vec<(String, ObjectId)>> {
    if repo.format.reftable {
        let output = repo
            .git()
            .args(["for-each-ref", "--format=%(objectname) %(refname)"])
            .run()?;
        let pairs = output.lines().filter_map(|line| line.split_once_str(" "));
        return Ok(pairs
            .filter_map(|(id, name)| Some((name.to_str_lossy().into(), parse_id(id)?)))
            .collect());
    }
    let store = store(repo);
    let mut refs = Vec::new();
    for found in store
        .iter()
        .at("read the refs of", &repo.git_dir)?
        .all()
        .at("read the refs of", &repo.git_dir)?
    {
        let found = found.at("read the refs of", &repo.git_dir)?;
        if let Target::Object(id) = found.target {
            refs.push((found.name.as_bstr().to_str_lossy().into(), id));
        }
    }
    Ok(refs)
}

/// The refs that only this worktree sees.
pub fn private(repo: &Repo) -> Result<Vec<(String, ObjectId)>> {
    const PRIVATE: [&str; 3] = ["refs/bisect/", "refs/rewritten/", "refs/worktree/"];
    if !repo.format.reftable && !PRIVATE.iter().any(|dir| repo.git_dir.join(dir).exists()) {
        return Ok(Vec::new());
    }
    Ok(list(repo)?
        .into_iter()
        .filter(|(name, _)| PRIVATE.iter().any(|dir| name.starts_with(dir)))
        .collect())
}

/// Every commit in the reflog of `name`, or in all the reflogs of this git directory.
pub fn logged(repo: &Repo, name: Option<&str>) -> Result<BTreeSet<ObjectId>> {
    if repo.format.reftable {
        // With `--stdin`, to have no commit at all is no usage error.
        let which = name.map_or(vec!["--reflog", "--no-walk"], |name| {
            vec!["--walk-reflogs", name]
        });
        let output = repo
            .git()
            .args(["rev-list", "--ignore-missing", "--stdin"])
            .args(which)
            .arg("--")
            .run()?;
        return Ok(output.lines().filter_map(parse_id).collect());
    }
    let home = if name.is_some_and(|name| name.starts_with("refs/")) {
        &repo.common_dir
    } else {
        &repo.git_dir
    };
    let logs = name
        .into_iter()
        .fold(home.join("logs"), |logs, name| logs.join(name));
    let mut ids = BTreeSet::new();
    files::walk(&logs, |path, meta| {
        if meta.is_file() {
            let log = input::read_if_there(path, input::LARGE)?.unwrap_or_default();
            ids.extend(
                log.lines()
                    .flat_map(|line| line.splitn_str(3, " ").take(2))
                    .filter_map(parse_id),
            );
        }
        Ok(true)
    })?;
    ids.retain(|id| !id.is_null());
    Ok(ids)
}

/// Git gives up quickly on the locks of the packed refs and the config, so our threads take turns.
static TURN: Mutex<()> = Mutex::new(());

/// One step of [`update`].
pub enum Edit {
    Set(String, ObjectId),
    /// Fails if the ref exists.
    Create(String, ObjectId),
    Delete(String),
    /// Fails if the ref has moved.
    DeleteAt(String, ObjectId),
}

/// Applies all the edits or none.
pub fn update(repo: &Repo, why: &str, edits: &[Edit]) -> Result<()> {
    if edits.is_empty() {
        return Ok(());
    }
    let line = |edit: &Edit| match edit {
        Edit::Set(name, id) => format!("update {name} {id}\n"),
        Edit::Create(name, id) => format!("create {name} {id}\n"),
        Edit::Delete(name) => format!("delete {name}\n"),
        Edit::DeleteAt(name, id) => format!("delete {name} {id}\n"),
    };
    // Without start and commit, git would apply half a script if we were killed while sending it.
    let script = format!(
        "start\n{}commit\n",
        edits.iter().map(line).collect::<String>()
    );
    let _turn = TURN.lock();
    let patient = [
        "core.packedRefsTimeout=5000",
        "core.filesRefLockTimeout=2000",
        "reftable.lockTimeout=5000",
    ];
    let git = repo.git().config(&patient).args([
        "update-ref",
        "--no-deref",
        "--create-reflog",
        "-m",
        why,
        "--stdin",
    ]);
    git.input(script).run().map(drop)
}

/// Removes a deleted branch's section from the config. There may be none, and a leftover does no harm.
pub fn forget_branch_settings(repo: &Repo, branch: &str) {
    let _turn = TURN.lock();
    let _ = repo
        .git()
        .args([
            "config",
            "--local",
            "--remove-section",
            &format!("branch.{branch}"),
        ])
        .run();
}

/// Points HEAD at a branch or, with none, at the commit. No file changes.
pub fn set_head(repo: &Repo, head: &Head, why: &str) -> Result<()> {
    match (&head.branch, head.commit) {
        (Some(branch), _) => repo
            .git()
            .args(["symbolic-ref", "-m", why, "HEAD", &branch_ref(branch)])
            .run()
            .map(drop),
        (None, Some(commit)) => update(repo, why, &[Edit::Set("HEAD".into(), commit)]),
        (None, None) => Err(Error::new(format!(
            "no commit to put {} on",
            paths::show(&repo.git_dir)
        ))),
    }
}

/// The tracking ref of a remote's default branch, as last fetched.
pub fn remote_default(repo: &Repo, remote: &str) -> Result<Option<(String, ObjectId)>> {
    let guesses = ["main", "master"].map(|name| format!("refs/remotes/{remote}/{name}"));
    for name in symbolic(repo, &format!("refs/remotes/{remote}/HEAD"))?
        .into_iter()
        .chain(guesses)
    {
        if let Some(id) = resolve(repo, &name)? {
            return Ok(Some((name, id)));
        }
    }
    Ok(None)
}
