//! `--fetch`: a temporary mirror of each remote, made once, which then serves as a donor. No ref of the user's moves.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::alternates::survey::store_of;
use crate::error::{Context, Result};
use crate::git::ObjectId;
use crate::git::repo::Repo;
use crate::git::run::Git;
use crate::git::settings::Settings;
use crate::sys::duration::Duration;
use crate::sys::{files, paths};

/// The most objects that are asked for one by one.
const BY_ID: usize = 20;

#[derive(Default)]
pub struct Mirrors {
    /// By URL; `None` for a remote that failed.
    made: HashMap<String, Option<TempDir>>,
    asked: HashSet<(String, ObjectId)>,
    pub failures: Vec<String>,
}

pub fn is_mirror(store: &Path) -> bool {
    paths::name(store).starts_with(files::TEMP_PREFIX.as_bytes())
}

impl Mirrors {
    /// Fetches all refs, or else `ids`. Returns the mirror's store if it has gained anything.
    pub fn fetch(
        &mut self,
        repo: &Repo,
        remote: &str,
        ids: &[ObjectId],
    ) -> Result<Option<PathBuf>> {
        let repo = repo.common();
        let limit = repo
            .settings()?
            .parsed("alternates-fix.timeout")?
            .unwrap_or(Duration::Seconds(1800))
            .to_std();
        let url = repo
            .git()
            .args(["ls-remote", "--get-url", "--", remote])
            .text()?;
        let from_here = repo.path().join(&url);
        let url = if from_here.exists() {
            from_here.to_string_lossy().into()
        } else {
            url
        };
        // The mirror is a repository of its own, with no broken ref to stop a fetch, but with the user's credentials.
        let fetch = |store: &Path, wanted: &str| {
            let mut git = Git::at(store)
                .env("GIT_DIR", store.join("mirror.git"))
                .env("GIT_OBJECT_DIRECTORY", store);
            let local = Settings::of_file(&repo.common_dir.join("config"))?;
            let keys: Vec<_> = ["http", "credential"]
                .iter()
                .flat_map(|section| local.keys(section))
                .chain(["core.sshcommand".into()])
                .collect();
            let carried: Vec<_> = keys
                .iter()
                .flat_map(|key| local.all(key).into_iter().map(move |value| (key, value)))
                .collect();
            // By the environment, since other users can read a command line.
            let first = std::env::var("GIT_CONFIG_COUNT")
                .ok()
                .and_then(|count| count.parse().ok())
                .unwrap_or(0usize);
            for (n, (key, value)) in (first..).zip(&carried) {
                git = git
                    .env(&format!("GIT_CONFIG_KEY_{n}"), key)
                    .env(&format!("GIT_CONFIG_VALUE_{n}"), paths::from_bytes(value));
            }
            let git = git.env("GIT_CONFIG_COUNT", (first + carried.len()).to_string());
            git.args([
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-write-fetch-head",
                "--",
                &url,
                wanted,
            ])
            .run_within(limit)
        };

        if let Some(mirror) = self.made.get(&url) {
            let Some(store) = mirror.as_ref().map(|mirror| mirror.path().to_owned()) else {
                return Ok(None);
            };
            let new = ids
                .iter()
                .take(BY_ID)
                .filter(|id| self.asked.insert((url.clone(), **id)));
            let fetched = new
                .filter(|id| fetch(&store, &format!("{id}:refs/lost/{id}")).is_ok())
                .count();
            return Ok((fetched > 0).then_some(store));
        }
        // Inside the store, so that its files can be linked, and so that the next run clears it after a kill.
        let home = store_of(&repo);
        let mirror = tempfile::Builder::new()
            .prefix(files::TEMP_PREFIX)
            .tempdir_in(&home)
            .at("write in", &home)?;
        let store = mirror.path().to_owned();
        let format = format!("--object-format={}", repo.format.hash);
        Git::at(&store)
            .args([
                "init",
                "--quiet",
                "--bare",
                "--template=",
                &format,
                "mirror.git",
            ])
            .run()?;
        files::make_dirs(&store.join("pack"))?;
        let fetched = fetch(&store, "+refs/*:refs/*").map_err(|error| {
            self.failures
                .push(format!("--fetch from {remote}: {error}"))
        });
        self.made.insert(url, fetched.is_ok().then_some(mirror));
        Ok(fetched.is_ok().then_some(store))
    }
}
