//! Flags and settings as one value. Any mistake in them is found here, before anything is removed.

use std::path::Path;

use super::args::PruneArgs;
use crate::error::{Error, Result};
use crate::git::repo::Repo;
use crate::git::settings::{Settings, bad_value};
use crate::git::shape::{Pattern, Shapes, name_fits};
use crate::git::{ObjectId, refs};
use crate::rescue;
use crate::sys::duration::Duration;
use crate::sys::paths;

pub const USUAL_IDLE: Duration = Duration::days(1);
const LONG_LIVED: [&str; 5] = ["main", "master", "trunk", "develop", "release/*"];

#[derive(Clone, Debug)]
pub struct Policy {
    pub idle: Duration,
    pub missing_idle: Duration,
    pub lifetime: Duration,
    pub base: Base,
    pub keep: Vec<Vec<u8>>,
    pub shapes: Shapes,
    /// The user's additions to the known caches.
    pub caches: Vec<Pattern>,
    pub managed: bool,
    pub keep_branches: bool,
    pub unmerged: bool,
    pub dirty: bool,
    pub strict: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Base {
    pub name: Option<String>,
    /// The local branch of that name.
    pub branch: Option<String>,
    /// Being in any of these is being in the base.
    pub tips: Vec<ObjectId>,
}

impl Policy {
    pub fn new(repo: &Repo, args: &PruneArgs) -> Result<Self> {
        let settings = repo.settings()?;
        let keep = args
            .keep
            .iter()
            .map(|glob| glob.as_encoded_bytes().to_vec());
        let cache = |value: bstr::BString| match value.iter().all(|byte| b"*/. ".contains(byte)) {
            true => Err(bad_value(
                "wt-prune.cache",
                &value,
                "that would make every ignored file a cache",
            )),
            false => Ok(Pattern::new(&value)),
        };
        let idle = settings.parsed("wt-prune.idle")?;
        Ok(Self {
            idle: args.idle.or(idle).unwrap_or(USUAL_IDLE),
            missing_idle: settings
                .parsed("wt-prune.missingIdle")?
                .unwrap_or(Duration::days(14)),
            lifetime: rescue::lifetime(&settings)?,
            base: match args.base.clone().or(settings.text("wt-prune.base")) {
                Some(name) => Base::named(repo, &settings, name, args.base.is_some())?,
                None => Base::usual(repo, &settings)?,
            },
            keep: keep
                .chain(settings.all("wt-prune.keep").into_iter().map(Vec::from))
                .collect(),
            shapes: Shapes::built_in().add_from(&settings)?,
            caches: settings
                .all("wt-prune.cache")
                .into_iter()
                .filter_map(|value| cache(value).transpose())
                .collect::<Result<_>>()?,
            managed: args.managed,
            keep_branches: args.keep_branches,
            unmerged: args.unmerged,
            dirty: args.dirty,
            strict: args.strict,
        })
    }

    pub fn is_long_lived(&self, branch: &str) -> bool {
        self.base.branch.as_deref() == Some(branch)
            || LONG_LIVED
                .iter()
                .any(|glob| name_fits(glob.as_bytes(), branch.as_bytes()))
    }

    /// The first `--keep` glob that fits the path, its end, or the branch.
    pub fn kept_by(&self, root: &Path, branch: Option<&str>) -> Option<&[u8]> {
        let fits = |glob: &&Vec<u8>| {
            let from_here = glob
                .starts_with(b".")
                .then(|| paths::absolute(&paths::from_bytes(glob)).ok())
                .flatten();
            let globs = [
                Some(glob.as_slice()),
                from_here.as_deref().map(paths::bytes),
            ];
            globs
                .into_iter()
                .flatten()
                .any(|glob| Pattern::new(glob).is_some_and(|pattern| pattern.fits(root)))
                || name_fits(glob, paths::bytes(root))
                || branch.is_some_and(|branch| name_fits(glob, branch.as_bytes()))
        };
        self.keep.iter().find(fits).map(Vec::as_slice)
    }
}

impl Base {
    fn named(repo: &Repo, settings: &Settings, name: String, by_flag: bool) -> Result<Self> {
        let Some(tip) = refs::revision(repo, &name)? else {
            let why = format!("it names no commit in {}", paths::show(&repo.path()));
            return Err(match by_flag {
                true => Error::usage(format!("bad --base {}: {why}", name.escape_debug()))
                    .hint("check the spelling"),
                false => bad_value("wt-prune.base", name.as_bytes(), why),
            });
        };
        let full = refs::full_name(repo, &name).unwrap_or_default();
        let remotes = settings.remotes();
        let twin = remotes
            .iter()
            .find_map(|remote| full.strip_prefix(&format!("refs/remotes/{remote}/")));
        Ok(Self {
            branch: twin
                .or(full.strip_prefix(refs::BRANCHES))
                .map(str::to_owned),
            name: Some(name),
            tips: vec![tip],
        })
    }

    fn usual(repo: &Repo, settings: &Settings) -> Result<Self> {
        let local = |branch: &str| refs::resolve(repo, &refs::branch_ref(branch));
        if let Some(remote) = settings.remotes().first()
            && let Some((tracking, tip)) = refs::remote_default(repo, remote)?
        {
            let name = refs::short(&tracking);
            let branch = name.strip_prefix(&format!("{remote}/")).unwrap_or(name);
            let tips = std::iter::once(tip)
                .chain(local(branch)?.filter(|twin| *twin != tip))
                .collect();
            return Ok(Self {
                name: Some(name.into()),
                branch: Some(branch.into()),
                tips,
            });
        }
        // With a remote, whatever happens to be checked out is no guess at its default branch.
        let checked_out = refs::head(&repo.common())?
            .branch
            .filter(|_| settings.remotes().is_empty());
        for branch in ["main".into(), "master".into()]
            .into_iter()
            .chain(checked_out)
        {
            if let Some(tip) = local(&branch)? {
                return Ok(Self {
                    name: Some(branch.clone()),
                    branch: Some(branch),
                    tips: vec![tip],
                });
            }
        }
        Ok(Self::default())
    }
}
