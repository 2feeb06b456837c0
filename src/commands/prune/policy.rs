//! Flags and settings as one value. Any mistake in them is found here, before anything is removed.

use std::path::Path;

use super::args::PruneArgs;
use crate::agents;
use crate::error::{Error, ErrorKind, Hint, Result};
use crate::git::branches;
use crate::git::repo::Repo;
use crate::git::settings::bad_value;
use crate::history::base::Base;
use crate::rescue::lifetime::Lifetime;
use crate::sys::duration::Duration;
use crate::sys::working_dir::WorkingDir;
use crate::sys::{identity, paths};
use crate::text::show;
use crate::worktree::caches::Caches;
use crate::worktree::shapes::{PathGlob, Shapes, name_fits};

pub const USUAL_IDLE: Duration = Duration::days(1);
pub const USUAL_MISSING_IDLE: Duration = Duration::days(14);
const LONG_LIVED: [&str; 5] = ["main", "master", "trunk", "develop", "release/*"];

#[derive(Clone, Debug)]
pub struct Policy {
    pub idle: Duration,
    pub missing_idle: Duration,
    pub rescue_lifetime: Lifetime,
    pub base: Base,
    pub keep: Vec<KeepPattern>,
    pub shapes: Shapes,
    pub caches: Caches,
    /// Here `Main` is the branch `main`.
    pub branches_ignore_case: bool,
    pub only_agent_owned: bool,
    pub keep_branches: bool,
    pub remove_unmerged: bool,
    pub remove_dirty: bool,
    pub needs_process_table: bool,
}

/// A glob of `--keep` or `wt-prune.keep`, which may mean a path, the end of one, or a branch.
#[derive(Clone, Debug)]
pub struct KeepPattern {
    pub text: Vec<u8>,
    as_paths: Vec<PathGlob>,
}

impl Policy {
    pub fn read(repo: &Repo, args: &PruneArgs, cwd: &WorkingDir) -> Result<Self> {
        let settings = repo.settings()?;
        let idle = settings.parsed("wt-prune.idle")?;
        let mut keep: Vec<_> = args
            .keep
            .iter()
            .map(|glob| KeepPattern::new(glob.as_encoded_bytes(), cwd))
            .collect();
        keep.extend(
            settings
                .all("wt-prune.keep")
                .iter()
                .map(|glob| KeepPattern::new(glob, cwd)),
        );
        let mut shapes = Shapes::new(&agents::places_of_tools());
        shapes.add_from(settings)?;
        Ok(Self {
            idle: args.idle.or(idle).unwrap_or(USUAL_IDLE),
            missing_idle: settings
                .parsed("wt-prune.missingIdle")?
                .unwrap_or(USUAL_MISSING_IDLE),
            rescue_lifetime: Lifetime::read(settings)?,
            base: base(repo, args)?,
            keep,
            shapes,
            caches: Caches::from_settings(settings)?,
            branches_ignore_case: branches::ignore_case(repo),
            only_agent_owned: args.managed,
            keep_branches: args.keep_branches,
            remove_unmerged: args.unmerged,
            remove_dirty: args.dirty,
            needs_process_table: args.strict,
        })
    }

    pub fn is_long_lived(&self, branch: &str) -> bool {
        // The name of a branch has no character that is special in a glob.
        let mut globs = LONG_LIVED.into_iter().chain(self.base.branch.as_deref());
        globs.any(|glob| self.branch_fits(glob.as_bytes(), branch))
    }

    pub fn first_keep_pattern(&self, root: &Path, branch: Option<&str>) -> Option<&KeepPattern> {
        self.keep.iter().find(|pattern| {
            pattern.fits_path(root)
                || branch.is_some_and(|branch| self.branch_fits(&pattern.text, branch))
        })
    }

    fn branch_fits(&self, glob: &[u8], branch: &str) -> bool {
        name_fits(glob, branch.as_bytes(), self.branches_ignore_case)
    }
}

impl KeepPattern {
    pub fn new(text: &[u8], cwd: &WorkingDir) -> Self {
        let mut as_paths = Vec::from_iter(PathGlob::new(text));
        if text.starts_with(b".")
            && let Ok(from_here) = cwd.resolve(paths::from_bytes(text))
        {
            as_paths.extend(PathGlob::new(paths::bytes(&from_here)));
        }
        Self {
            text: text.into(),
            as_paths,
        }
    }

    fn fits_path(&self, root: &Path) -> bool {
        self.as_paths.iter().any(|glob| glob.fits(root))
            || name_fits(&self.text, paths::bytes(root), identity::ignores_case(root))
    }
}

fn base(repo: &Repo, args: &PruneArgs) -> Result<Base> {
    const KEY: &str = "wt-prune.base";
    let why = || format!("it names no commit in {}", show(repo.home()));
    if let Some(name) = &args.base {
        return Base::named(repo, name)?.ok_or_else(|| {
            let message = format!("bad --base {}: {}", name.escape_debug(), why());
            Error::of_kind(ErrorKind::NoSuchCommit, message).hint(Hint::CheckSpelling)
        });
    }
    match repo.settings()?.text(KEY) {
        Some(name) => {
            Base::named(repo, &name)?.ok_or_else(|| bad_value(KEY, name.as_bytes(), why()))
        }
        None => Base::usual(repo),
    }
}
