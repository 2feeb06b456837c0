//! Where a worktree is expected, and whether one is really there. This starts no process.

use std::path::{Path, PathBuf};

use super::gitlink::{self, Flaw, RootState};
use super::listed_roots;
use super::shapes::{self, Shapes};
use crate::error::Result;
use crate::git::config_files;
use crate::git::layout::{self, Dirs, Unusable};
use crate::git::settings::Settings;
use crate::sys::{files, identity, paths};

/// A branch's name makes a folder for each slash in it. We look for so many.
const DEEPEST_GROUP: usize = 3;

/// The innermost place at or above a folder where a worktree is expected.
#[derive(Clone, Debug)]
pub struct ExpectedRoot {
    pub root: PathBuf,
    /// This is `Whole` only where nothing but a shape expects a worktree.
    pub state: RootState,
    /// The common directories that may know this root, the likeliest first. A sound worktree needs none.
    pub repos: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// The real working directory. Its repository may list roots anywhere.
    pub cwd: Option<&'a Path>,
    /// Roots that are known to have been sound.
    pub seen: &'a [PathBuf],
    pub built_in_shapes: &'a [PathBuf],
    /// The settings as git reads them where the caller stands. The hook cannot ask for them.
    pub settings: Option<&'a Settings>,
    pub may_write_cache: bool,
}

/// Judges the real path `folder`. Gives `None` if no worktree is expected there.
pub fn locate(folder: &Path, around: &Surroundings) -> Result<Option<ExpectedRoot>> {
    let folder_exists = folder.is_dir();
    let mut candidates = Vec::new();
    for root in folder.ancestors() {
        let state = if folder_exists {
            gitlink::test_existing(root)
        } else {
            gitlink::test(root)
        };
        if root == folder && state.is_linked() {
            return Ok(Some(ExpectedRoot {
                root: root.into(),
                state,
                repos: Vec::new(),
            }));
        }
        candidates.push((root, state));
    }
    let repos = repos_around(folder, &candidates, around.cwd);
    let shapes = shapes_of(folder_exists, &repos, around)?;

    // Nothing beyond the first sound linked worktree can be the innermost root.
    if let Some(sound) = candidates.iter().position(|(_, state)| state.is_linked()) {
        candidates.truncate(sound + 1);
    }
    let unsound = candidates.iter().filter(|(_, state)| !state.is_linked());
    let roots: Vec<_> = unsound.map(|(root, _)| *root).collect();
    let places = places_among(&roots, &shapes);
    let mut listings = Vec::new();
    for repo in &repos {
        // A repository that we may not read must not stop all work below it, so it lists nothing.
        let listed = listed_roots::among(&roots, repo, around.may_write_cache).unwrap_or_default();
        listings.push((&repo.common_dir, listed));
    }

    for (root, state) in candidates {
        // A main checkout that was moved to where one of its own worktrees once stood is no worktree.
        let lister = listings
            .iter()
            .find(|(common_dir, listed)| listed.contains(&root) && !common_dir.starts_with(root));
        let was_seen = around
            .seen
            .iter()
            .any(|seen| identity::is_same_name(seen, root));
        let Some(state) = judge(
            root,
            state,
            lister.is_some() || was_seen,
            places.contains(&root),
        ) else {
            continue;
        };
        if state.is_linked() {
            return Ok(Some(ExpectedRoot {
                root: root.into(),
                state,
                repos: Vec::new(),
            }));
        }
        let mut knowing: Vec<PathBuf> = Vec::new();
        knowing.extend(lister.map(|(common_dir, _)| common_dir.to_path_buf()));
        knowing.extend(common_dir_in_gitlink(&state));
        knowing.extend(repos.into_iter().map(|repo| repo.common_dir));
        knowing
            .retain(|common_dir| !common_dir.starts_with(root) && layout::is_git_dir(common_dir));
        return Ok(Some(ExpectedRoot {
            root: root.into(),
            state,
            repos: knowing,
        }));
    }
    Ok(None)
}

/// Gives the state of a root at which a worktree is expected, and `None` for any other.
fn judge(
    root: &Path,
    state: RootState,
    must_be_linked: bool,
    fits_shape: bool,
) -> Option<RootState> {
    match state {
        RootState::Linked(_) => Some(state),
        RootState::Whole(dirs) => {
            // A `.git` that names another checkout's own `.git` folder commits onto that checkout's HEAD.
            let borrows_checkout =
                dirs.git_dir.ends_with(".git") && !dirs.git_dir.starts_with(root);
            if must_be_linked || (fits_shape && borrows_checkout) {
                return Some(RootState::Broken(Flaw::Foreign {
                    git_dir: dirs.git_dir,
                }));
            }
            fits_shape.then_some(RootState::Whole(dirs))
        }
        RootState::Broken(ref flaw) => {
            let is_expected = must_be_linked || flaw.is_of_linked_worktree() || fits_shape;
            is_expected.then_some(state)
        }
    }
}

/// Gives those of some folders, each of which lies in the next, that fit a shape or stand in a group that does.
fn places_among<'a>(folders: &[&'a Path], shapes: &Shapes) -> Vec<&'a Path> {
    let mut places = Vec::new();
    let mut is_in_group = false;
    for folder in folders.iter().rev() {
        let is_place = is_in_group || shapes.fit(folder);
        is_in_group = is_place && is_group(folder);
        if is_place && !is_in_group {
            places.push(*folder);
        }
    }
    places
}

/// Whether a worktree is in one of `shapes`, or in a folder there that only groups worktrees.
pub fn is_in_place(root: &Path, shapes: &Shapes) -> bool {
    let mut above = root.ancestors().skip(1).take(DEEPEST_GROUP);
    shapes.fit(root) || above.any(|folder| shapes.fit(folder) && is_group(folder))
}

/// Whether a folder only groups worktrees, as `feature` does for the branches `feature/a` and `feature/b`.
pub(super) fn is_group(folder: &Path) -> bool {
    holds_worktrees(folder, DEEPEST_GROUP)
}

fn holds_worktrees(folder: &Path, depth: usize) -> bool {
    if depth == 0 || files::exists(&folder.join(".git")) {
        return false;
    }
    // A ghost may have worktrees of its own in a folder such as `.claude`, and is a ghost all the same.
    let entries = files::list(folder).unwrap_or_default();
    let mut inner = entries
        .iter()
        .filter(|entry| !paths::name(entry).starts_with(b".") && files::is_folder(entry));
    inner.any(|entry| gitlink::test(entry).is_linked() || holds_worktrees(entry, depth - 1))
}

/// Gives the repositories above `folder` and then those above the working directory, each once.
fn repos_around(folder: &Path, above: &[(&Path, RootState)], cwd: Option<&Path>) -> Vec<Dirs> {
    let mut found: Vec<_> = above
        .iter()
        .filter_map(|(root, state)| repo_at(root, state))
        .collect();
    for root in cwd.into_iter().flat_map(Path::ancestors) {
        if folder.starts_with(root) {
            break;
        }
        found.extend(repo_at(root, &gitlink::test(root)));
    }
    let mut repos: Vec<Dirs> = Vec::new();
    for repo in found {
        if !repos
            .iter()
            .any(|known| known.common_dir == repo.common_dir)
        {
            repos.push(repo);
        }
    }
    repos
}

fn repo_at(root: &Path, state: &RootState) -> Option<Dirs> {
    match state {
        RootState::Linked(dirs) | RootState::Whole(dirs) => Some(dirs.clone()),
        // The folder may be a bare repository.
        RootState::Broken(Flaw::Unusable(Unusable::NoDotGit)) if root.join("HEAD").exists() => {
            Dirs::of(root)
        }
        RootState::Broken(_) => None,
    }
}

fn shapes_of(folder_exists: bool, repos: &[Dirs], around: &Surroundings) -> Result<Shapes> {
    let mut built_in = around.built_in_shapes.to_vec();
    // To resolve a shape takes time. A folder that exists lies in no place that does not.
    if folder_exists {
        built_in.retain(|shape| shape.is_relative() || shapes::fixed_start(shape).exists());
    }
    let mut shapes = Shapes::new(&built_in);
    if let Some(settings) = around.settings {
        shapes.add_from(settings)?;
    }
    for repo in repos {
        shapes.add_from(&config_files::read_about("upkeep", Some(repo))?)?;
    }
    if repos.is_empty() {
        shapes.add_from(&config_files::read_about("upkeep", None)?)?;
    }
    Ok(shapes)
}

fn common_dir_in_gitlink(state: &RootState) -> Option<PathBuf> {
    let RootState::Broken(flaw) = state else {
        return None;
    };
    Some(flaw.admin()?.parent()?.parent()?.into())
}
