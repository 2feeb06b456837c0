//! Flags and settings as one value. Any mistake in them is found here, before anything is removed.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use crate::agents;
use crate::error::{Error, ErrorKind, Hint, Result};
use crate::git::branches;
use crate::git::repo::Repo;
use crate::git::settings::bad_value;
use crate::history::base::{Base, Preference};
use crate::rescue::lifetime::Lifetime;
use crate::sys::duration::Duration;
use crate::sys::working_dir::WorkingDir;
use crate::sys::{identity, paths};
use crate::text::show;
use crate::worktree::caches::Caches;
use crate::worktree::shapes::{PathGlob, Shapes, name_fits};

pub const USUAL_IDLE: Duration = Duration::days(1);
pub const USUAL_MISSING_IDLE: Duration = Duration::days(14);
const OWN_KEY: &str = "wt-prune.base";
const LONG_LIVED: [&str; 5] = ["main", "master", "trunk", "develop", "release/*"];

#[derive(Clone, Debug)]
pub struct Policy {
    pub idle: Duration,
    pub missing_idle: Duration,
    pub rescue_lifetime: Lifetime,
    pub base: Base,
    /// The bases that single branches have of their own. One that names no commit is `None`.
    pub own_bases: BTreeMap<String, Option<Base>>,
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
    pub clear_caches: bool,
    pub delete_branches: bool,
    pub remove_orphans: bool,
    pub fetch_base: bool,
}

/// A glob of `--keep` or `wt-prune.keep`, which may mean a path, the end of one, or a branch.
#[derive(Clone, Debug)]
pub struct KeepPattern {
    pub text: Vec<u8>,
    as_paths: Vec<PathGlob>,
}

/// What the user has asked for. The default is a run with no flag.
#[derive(Debug, Default)]
pub struct Options<'a> {
    pub idle: Option<Duration>,
    pub base: Option<&'a str>,
    pub keep: &'a [OsString],
    pub managed: bool,
    pub keep_branches: bool,
    pub unmerged: bool,
    pub dirty: bool,
    pub strict: bool,
    pub caches: bool,
    pub branches: bool,
    pub orphans: bool,
    pub fetch: bool,
}

impl Policy {
    pub fn read(repo: &Repo, args: &Options, cwd: &WorkingDir) -> Result<Self> {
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
            own_bases: own_bases(repo, args)?,
            keep,
            shapes,
            caches: Caches::from_settings(settings)?,
            branches_ignore_case: branches::ignore_case(repo),
            only_agent_owned: args.managed,
            keep_branches: args.keep_branches,
            remove_unmerged: args.unmerged,
            remove_dirty: args.dirty,
            needs_process_table: args.strict,
            clear_caches: settings.is_on("wt-prune.caches")? || args.caches,
            delete_branches: (settings.is_on("wt-prune.branches")? || args.branches)
                && !args.keep_branches,
            remove_orphans: settings.is_on("wt-prune.orphans")? || args.orphans,
            fetch_base: settings.is_on("wt-prune.fetch")? || args.fetch,
        })
    }

    pub fn is_long_lived(&self, branch: &str) -> bool {
        // The name of a branch has no character that is special in a glob.
        let bases = [&self.base]
            .into_iter()
            .chain(self.own_bases.values().flatten());
        let mut globs = LONG_LIVED
            .into_iter()
            .chain(bases.flat_map(|base| &base.branches).map(String::as_str));
        globs.any(|glob| self.branch_fits(glob.as_bytes(), branch))
    }

    pub fn base_of(&self, branch: Option<&str>) -> Result<&Base> {
        match branch.and_then(|branch| self.own_bases.get_key_value(branch)) {
            None => Ok(&self.base),
            Some((_, Some(base))) => Ok(base),
            Some((branch, None)) => Err(Error::new(format!(
                "branch.{branch}.upkeepBase names no commit"
            ))),
        }
    }

    pub fn keeps_branch(&self, branch: &str) -> bool {
        self.is_long_lived(branch)
            || self
                .keep
                .iter()
                .any(|pattern| self.branch_fits(&pattern.text, branch))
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

fn base(repo: &Repo, args: &Options) -> Result<Base> {
    let why = || format!("it names no commit in {}", show(repo.home()));
    if let Some(name) = args.base {
        return Base::named(repo, name)?.ok_or_else(|| {
            let message = format!("bad --base {}: {}", name.escape_debug(), why());
            Error::of_kind(ErrorKind::NoSuchCommit, message).hint(Hint::CheckSpelling)
        });
    }
    let of_setting = |key: &str, name: &str| {
        Base::named(repo, name)?.ok_or_else(|| bad_value(key, name.as_bytes(), why()))
    };
    if let Some(name) = repo.settings()?.text(OWN_KEY) {
        return of_setting(OWN_KEY, &name);
    }
    match Preference::of(repo, None)? {
        Some(Preference {
            revision,
            setting: Some(key),
        }) => of_setting(&key, &revision),
        Some(Preference {
            revision,
            setting: None,
        }) => Ok(Base::usual(repo)?.and(Base::named(repo, &revision)?.unwrap_or_default())),
        None => Base::usual(repo),
    }
}

fn own_bases(repo: &Repo, args: &Options) -> Result<BTreeMap<String, Option<Base>>> {
    let settings = repo.settings()?;
    let mut bases = BTreeMap::new();
    if args.base.is_none() && settings.text(OWN_KEY).is_none() {
        for setting in &settings.0 {
            if let Some(branch) = setting.subsection("branch", "upkeepbase")
                && let Some(name) = settings.text(&setting.key).filter(|name| !name.is_empty())
            {
                bases.insert(branch.to_owned(), Base::named(repo, &name)?);
            }
        }
    }
    Ok(bases)
}
