//! The worktrees whose link to their repository does not hold, and the folders that only look like a worktree.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::registrations;
use crate::agents;
use crate::error::{GitAt, Hint, RecoveryCommand, Result};
use crate::git::index::Index;
use crate::git::layout::{self, Unusable, home_of};
use crate::git::registry;
use crate::git::repo::Repo;
use crate::health::cure::Cure;
use crate::health::finding::{Finding, FindingKind};
use crate::health::scope::Scope;
use crate::rescue::remains::Remains;
use crate::sys::files;
use crate::text::show;
use crate::worktree::gitlink::{self, Flaw, RootState};
use crate::worktree::moves::{self, LooseAdmin, LooseFolder, Pair};
use crate::worktree::shapes::Shapes;
use crate::worktree::{apart, orphans};

pub fn check(scope: &Scope) -> Vec<Finding> {
    let tools_shapes = Shapes::new(&agents::places_of_tools());
    let look = |repo: &Repo| {
        Ok((
            LooseAdmin::all_in(&repo.common_dir)?,
            stray_folders(repo, &tools_shapes)?,
        ))
    };
    let looked_at: Vec<Result<_>> = scope.repos.par_iter().map(look).collect();

    let mut findings = Vec::new();
    let mut admins = Vec::new();
    let mut owners = Vec::new();
    for (repo, found) in scope.repos.iter().zip(looked_at) {
        match found {
            Ok((loose, strays)) => {
                owners.extend(loose.iter().map(|_| repo));
                admins.extend(loose);
                findings.extend(strays);
            }
            Err(error) => findings.push(Finding::unreadable(repo.home(), &error)),
        }
    }

    let pairing = moves::pair_up(&scope.loose_folders, &admins, &[]);
    findings.extend(pairing.pairs.iter().map(moved));
    findings.extend(pairing.doubtful.iter().map(perhaps_moved));
    let spoken_for: HashSet<_> = (pairing.pairs.iter().chain(&pairing.doubtful))
        .map(|pair| &pair.admin.admin)
        .collect();
    for (admin, repo) in admins.iter().zip(owners) {
        if !spoken_for.contains(&admin.admin) {
            match registrations::check(repo, admin, &admins, &pairing) {
                Ok(finding) => findings.extend(finding),
                Err(error) => findings.push(Finding::unreadable(&admin.admin, &error)),
            }
        }
    }

    let mut reported: HashSet<PathBuf> = findings
        .iter()
        .map(|finding| finding.path.to_path_buf())
        .collect();
    for folder in &scope.loose_folders {
        if reported.insert(folder.root.clone()) {
            findings.push(orphaned(folder));
        }
    }
    // The submodules of a worktree lose their links with it, and get them back with it.
    let is_explained = |root: &Path| root.ancestors().any(|above| reported.contains(above));
    let dead_ends = scope.dead_ends.iter().filter(|root| !is_explained(root));
    findings.extend(dead_ends.filter_map(|root| dead_end(root)));
    findings.extend(scope.misled.iter().map(misled));
    findings
}

fn moved(pair: &Pair) -> Finding {
    let (root, repo) = (&pair.folder.root, pair.admin.common_dir());
    let old_home = show(home_of(pair.folder.old_common_dir()));
    let message = match &pair.admin.root {
        _ if pair.is_in_a_copy() => {
            format!("it was copied, and still uses the repository {old_home}")
        }
        _ if pair.has_repository_moved() => format!("its repository has moved from {old_home}"),
        Some(old_root) => format!("it was moved from {}", show(old_root)),
        None => "its repository no longer points back at it".into(),
    };
    let finding = Finding::fault(FindingKind::MovedWorktree, root, message);
    match Repo::open(repo, None).and_then(Repo::trusted) {
        Ok(repo) => finding.with_cure(Cure::Relink(repo.sibling(&pair.admin.admin, Some(root)))),
        Err(error) => Finding {
            hint: error.hints().last().cloned(),
            ..finding
        },
    }
}

fn perhaps_moved(pair: &Pair) -> Finding {
    let (root, home) = (&pair.folder.root, home_of(pair.admin.common_dir()));
    let message = format!(
        "it may be a worktree of {}, but we cannot prove that",
        show(home)
    );
    let command = RecoveryCommand::Restore {
        git: GitAt::Folder(home.into()),
        root: root.into(),
    };
    Finding::fault(FindingKind::MovedWorktree, root, message)
        .with_hint(Hint::LinkByHand { command })
}

fn orphaned(folder: &LooseFolder) -> Finding {
    let root = &folder.root;
    let old_home = show(home_of(folder.old_common_dir()));
    let Ok(repo) = Repo::open(folder.old_common_dir(), None) else {
        let message = format!("its repository {old_home} is gone");
        return Finding::fault(FindingKind::OrphanedWorktree, root, message)
            .with_hint(Hint::MendAboveBoth);
    };
    let message = match &folder.flaw {
        flaw if flaw.is_orphaned() => format!("its registration in {old_home} is gone"),
        flaw => flaw.to_string(),
    };
    orphan_of(&repo, root, folder.flaw.clone(), message)
}

fn orphan_of(repo: &Repo, root: &Path, flaw: Flaw, message: String) -> Finding {
    let finding = Finding::fault(FindingKind::OrphanedWorktree, root, message);
    let remains = repo
        .clone()
        .trusted()
        .and_then(|repo| Remains::in_repo(&repo, root, flaw, None));
    finding.with_hint(match remains {
        Ok(remains) => Hint::Recover {
            command: remains.recovery_command_with(GitAt::Folder(repo.home().into())),
        },
        Err(_) => Hint::Restore { root: root.into() },
    })
}

/// An agent that goes on writing after its worktree was removed leaves such a folder.
fn stray_folders(repo: &Repo, tools_shapes: &Shapes) -> Result<Vec<Finding>> {
    let listed = registry::list(&repo.common_dir)?;
    let registered = listed
        .into_iter()
        .filter_map(|listed| listed.root)
        .collect();
    let mut findings = Vec::new();
    for root in orphans::in_places_of_tools(repo, tools_shapes, &registered) {
        if orphans::is_stray_folder(repo, &root) && holds_a_file(&root) {
            let message = "it has files, but no .git and no registration".into();
            findings.push(orphan_of(
                repo,
                &root,
                Flaw::Unusable(Unusable::NoDotGit),
                message,
            ));
        }
    }
    Ok(findings)
}

fn holds_a_file(folder: &Path) -> bool {
    files::named_below(folder, |_| true)
        .any(|path| !files::is_folder(&path) && !files::is_of_finder(&path))
}

/// A git directory that is a `.git` folder belongs to the folder around it.
fn misled(checkout: &Repo) -> Finding {
    let (home, named) = (home_of(&checkout.git_dir), checkout.home());
    let state = if named.exists() {
        "another repository's checkout"
    } else {
        "gone"
    };
    let message = format!("its core.worktree names {}, which is {state}", show(named));
    let finding = Finding::fault(FindingKind::MovedWorktree, home, message);
    let own = checkout.with_root(home);
    let has_its_files = Index::read(&own).is_ok_and(|index| {
        index
            .entries()
            .any(|entry| files::exists(&home.join(entry.path)))
    });
    if home != checkout.git_dir && has_its_files && own.clone().trusted().is_ok() {
        return finding.with_cure(Cure::Rejoin(own));
    }
    finding.with_hint(Hint::MoveFolderBack)
}

fn dead_end(root: &Path) -> Option<Finding> {
    let RootState::Broken(flaw) = gitlink::test(root) else {
        return None;
    };
    if let Some(checkout) =
        apart::with_moved_git_dir(root).and_then(|checkout| checkout.trusted().ok())
    {
        let message = format!("its git directory has moved to {}", show(&checkout.git_dir));
        return Some(
            Finding::fault(FindingKind::MovedWorktree, root, message)
                .with_cure(Cure::Rejoin(checkout)),
        );
    }
    let dot_git = root.join(".git");
    let meta = files::stat(&dot_git).ok()??;
    if !meta.is_dir() {
        // Some build tools put an empty `.git` into their caches, to keep git from looking further up.
        return (meta.len() > 0)
            .then(|| Finding::warning(FindingKind::Unreadable, root, flaw.to_string()));
    }
    let was_a_repository = layout::has_valid_head(&dot_git)
        || ["refs", "index", "config"]
            .iter()
            .any(|name| files::exists(&dot_git.join(name)));
    was_a_repository.then(|| {
        Finding::fault(
            FindingKind::Unreadable,
            root,
            "its .git has lost its objects",
        )
    })
}
