//! What a removed worktree leaves behind: its rescue, and a branch on commits that nothing else holds.

use crate::error::{Error, Result};
use crate::git::index::Index;
use crate::git::objects::Objects;
use crate::git::refs::{self, Edit};
use crate::git::repo::Repo;
use crate::git::settings::Settings;
use crate::prune::survey::folder::Scan;
use crate::prune::survey::{Facts, Merge};
use crate::rescue::{Pins, Rescue, snapshot};
use crate::sys::paths;

/// Saves all but the admin directory, and takes nothing from the worktree.
pub fn fill(
    rescue: &mut Rescue,
    worktree: &Repo,
    objects: &Objects,
    scan: Option<&Scan>,
    deletes_branch: bool,
) -> Result<()> {
    let mut pins = match scan {
        Some(Scan {
            status, precious, ..
        }) => {
            let mut wanted = snapshot::unreproducible(worktree, status)?;
            // A checkout does not fill a submodule, so its folder is kept whole.
            wanted.extend(
                precious
                    .iter()
                    .chain(status.submodules.iter().map(|(path, _)| path))
                    .cloned(),
            );
            rescue.keep_work(worktree, objects, status, &wanted)?
        }
        None => {
            let index = Index::read(worktree)?;
            let mut others = snapshot::state_objects(worktree, &index)?;
            others.insert(snapshot::index_tree(objects, &index)?);
            Pins {
                changes: None,
                others,
            }
        }
    };
    pins.others.extend(refs::logged(
        &worktree.sibling(&worktree.git_dir, None),
        Some("HEAD"),
    )?);
    if let Some(branch) = rescue.manifest.branch.clone().filter(|_| deletes_branch) {
        pins.others.extend(refs::logged(
            &worktree.common(),
            Some(&refs::branch_ref(&branch)),
        )?);
        rescue.manifest.settings = branch_settings(worktree, &branch)?;
    }
    rescue.manifest.admin_name = Some(worktree.key().into());
    rescue.manifest.folder_was_missing = scan.is_none();
    let edits = rescue.pin(objects, pins)?;
    rescue.seal(&edits)
}

fn branch_settings(repo: &Repo, branch: &str) -> Result<Vec<(String, String)>> {
    let local = Settings::of_file(&repo.common_dir.join("config"))?;
    let keys = local.keys("branch").into_iter().filter(|key| {
        key.rsplit_once('.')
            .is_some_and(|(section, _)| section.strip_prefix("branch.") == Some(branch))
    });
    Ok(keys
        .flat_map(|key| {
            local
                .all(&key)
                .into_iter()
                .map(move |value| (key.clone(), value.to_string()))
        })
        .collect())
}

/// A rescue expires, so unmerged commits on a detached HEAD get a branch. Returns its name.
pub fn leave_branch(repo: &Repo, facts: &Facts) -> Result<Option<String>> {
    let Some(commit) = facts
        .head
        .commit
        .filter(|_| facts.head.branch.is_none() && facts.merge == Merge::Unmerged)
    else {
        return Ok(None);
    };
    let plain = |byte: &u8| {
        if byte.is_ascii_alphanumeric() {
            char::from(*byte)
        } else {
            '-'
        }
    };
    let name = format!(
        "rescued-{}-{commit:.12}",
        paths::name(&facts.root)
            .iter()
            .take(60)
            .map(plain)
            .collect::<String>(),
        commit = commit.to_string()
    );
    match refs::resolve(repo, &refs::branch_ref(&name))? {
        None => refs::update(
            repo,
            "git wt-prune",
            &[Edit::Create(refs::branch_ref(&name), commit)],
        )?,
        Some(tip) if tip == commit => {}
        Some(_) => {
            return Err(Error::new(format!("the branch {name} is in the way")).hint("rename it"));
        }
    }
    Ok(Some(name))
}
