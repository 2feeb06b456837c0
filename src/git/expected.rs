//! Where a worktree is expected, and whether one is really there. Starts no process.

use std::path::{Path, PathBuf};

use super::gitlink::{self, Flaw, Link};
use super::registry;
use super::settings::{Place, Settings};
use super::shape::Shapes;
use crate::error::Result;
use crate::sys::files;

/// The innermost expected root at or above a folder.
#[derive(Clone, Debug)]
pub struct Site {
    pub root: PathBuf,
    /// `Whole` only where the shape alone expects a worktree.
    pub link: Link,
    /// The common directories that may know this root, the likeliest first.
    pub repos: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Surroundings<'a> {
    /// The real working directory, whose repository may list roots anywhere.
    pub cwd: Option<&'a Path>,
    /// Roots that are known to have been sound.
    pub seen: &'a [PathBuf],
    pub may_write_cache: bool,
}

/// Judges the real path `dir`; `None` if no worktree is expected there.
pub fn locate(dir: &Path, around: &Surroundings) -> Result<Option<Site>> {
    let mut links = Vec::new();
    for root in dir.ancestors() {
        match gitlink::test(root) {
            // Every root that the rest could add lies further out.
            link @ Link::Linked { .. } if root == dir => {
                return Ok(Some(Site {
                    root: root.into(),
                    link,
                    repos: Vec::new(),
                }));
            }
            link => links.push((root, link)),
        }
    }
    let cwd_only = around
        .cwd
        .into_iter()
        .flat_map(Path::ancestors)
        .take_while(|above| !dir.starts_with(above));
    let cwd_links: Vec<_> = cwd_only.map(|root| (root, gitlink::test(root))).collect();
    let places: Vec<_> = links
        .iter()
        .chain(&cwd_links)
        .filter_map(|(root, link)| place(root, link))
        .collect();

    let mut shapes = Shapes::built_in();
    let mut repos: Vec<PathBuf> = Vec::new();
    for (git_dir, common_dir) in &places {
        if !repos.contains(common_dir) {
            shapes = shapes.add_from(&Settings::load_section(
                Some(Place {
                    git_dir,
                    common_dir,
                }),
                "upkeep",
            )?)?;
            repos.push(common_dir.clone());
        }
    }
    if places.is_empty() {
        shapes = shapes.add_from(&Settings::load_section(None, "upkeep")?)?;
    }

    // Nothing beyond the first sound linked worktree can be the innermost root.
    if let Some(sound) = links
        .iter()
        .position(|(_, link)| matches!(link, Link::Linked { .. }))
    {
        links.truncate(sound + 1);
    }
    let dirs: Vec<_> = links.iter().map(|(root, _)| *root).collect();
    let mut listed = Vec::new();
    for common_dir in &repos {
        // A repository that we may not read lists nothing that we could know of.
        let roots =
            registry::roots_for(common_dir, &dirs, around.may_write_cache).unwrap_or_default();
        listed.extend(
            roots
                .into_iter()
                .filter(|root| dir.starts_with(root))
                .map(|root| (root, common_dir.clone())),
        );
    }

    for (root, link) in links {
        let lister = listed
            .iter()
            .find(|(listed, _)| listed == root)
            .map(|(_, common_dir)| common_dir.clone());
        let must_be_linked = lister.is_some() || around.seen.iter().any(|seen| seen == root);
        let link = match link {
            Link::Linked { .. } => link,
            Link::Whole { git_dir } if must_be_linked => Link::Broken(Flaw::Foreign(git_dir)),
            // A `.git` that borrows another checkout's own `.git` folder commits onto that checkout's HEAD.
            Link::Whole { git_dir }
                if shapes.fit(root) && git_dir.ends_with(".git") && !git_dir.starts_with(root) =>
            {
                Link::Broken(Flaw::Foreign(git_dir))
            }
            Link::Broken(ref flaw) if must_be_linked || flaw.is_of_linked_worktree() => link,
            _ if shapes.fit(root) => link,
            _ => continue,
        };
        let by_link = match &link {
            Link::Broken(flaw) => flaw
                .admin()
                .and_then(|admin| admin.ancestors().nth(2))
                .map(Path::to_owned),
            _ => None,
        };
        let mut repos: Vec<_> = lister.into_iter().chain(by_link).chain(repos).collect();
        repos.retain(|common_dir| {
            !common_dir.starts_with(root) && gitlink::common_dir_of(common_dir).is_some()
        });
        return Ok(Some(Site {
            root: root.into(),
            link,
            repos,
        }));
    }
    Ok(None)
}

/// The git directory and common directory of the repository at `root`, a bare one included.
fn place(root: &Path, link: &Link) -> Option<(PathBuf, PathBuf)> {
    match link {
        Link::Linked { admin, common_dir } => Some((admin.clone(), common_dir.clone())),
        Link::Whole { git_dir } => Some((git_dir.clone(), git_dir.clone())),
        Link::Broken(Flaw::NoLink) if files::exists(&root.join("HEAD")) => {
            Some((root.into(), gitlink::common_dir_of(root)?))
        }
        Link::Broken(_) => None,
    }
}
