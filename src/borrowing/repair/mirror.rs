//! A temporary mirror of each remote, made once, which then serves as a donor. No ref of the user's moves.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::borrowing::borrower::store_of;
use crate::error::{Error, Result};
use crate::git::repo::Repo;
use crate::git::run::Git;
use crate::git::{ObjectId, config_files};
use crate::sys::duration::Duration;
use crate::sys::{paths, write};

/// At most so many objects are asked for one by one.
const MOST_IDS: usize = 20;
const USUAL_TIMEOUT: Duration = Duration::Seconds(1800);

#[derive(Default)]
pub struct Mirrors {
    /// The mirrors by URL. A remote that failed has none.
    made: HashMap<String, Option<TempDir>>,
    asked: HashSet<(String, ObjectId)>,
    pub failures: Vec<Error>,
}

pub fn is_mirror(store: &Path) -> bool {
    write::is_temporary(store)
}

impl Mirrors {
    /// Fetches all that a remote offers. Gives the mirror's store, unless it was made earlier or cannot be.
    pub fn fetch_all(&mut self, repo: &Repo, remote: &str) -> Result<Option<PathBuf>> {
        let url = url_of(repo, remote)?;
        if self.made.contains_key(&url) {
            return Ok(None);
        }
        // Inside the store its files can be linked, and the next run clears it after a kill.
        let mirror = write::temp_folder_in(&store_of(repo))?;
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
        write::make_folders(&store.join("pack"))?;
        let limit = fetch_time_limit(repo)?;
        if let Err(error) = fetch_into(&store, repo, &url)?
            .arg("+refs/*:refs/*")
            .run_within(limit)
        {
            self.failures
                .push(error.wrap(format!("--fetch from {remote}")));
            self.made.insert(url, None);
            return Ok(None);
        }
        self.made.insert(url, Some(mirror));
        Ok(Some(store))
    }

    /// Asks for objects that no ref of the remote reaches any more. Gives the mirror's store if it has gained any.
    pub fn fetch_by_id(
        &mut self,
        repo: &Repo,
        remote: &str,
        ids: &[ObjectId],
    ) -> Result<Option<PathBuf>> {
        let url = url_of(repo, remote)?;
        let Some(Some(mirror)) = self.made.get(&url) else {
            return Ok(None);
        };
        let limit = fetch_time_limit(repo)?;
        let mut has_gained = false;
        for id in ids.iter().take(MOST_IDS) {
            if self.asked.insert((url.clone(), *id)) {
                let fetch =
                    fetch_into(mirror.path(), repo, &url)?.arg(format!("{id}:refs/lost/{id}"));
                has_gained |= fetch.run_within(limit).is_ok();
            }
        }
        Ok(has_gained.then(|| mirror.path().into()))
    }
}

pub fn fetch_time_limit(repo: &Repo) -> Result<Option<std::time::Duration>> {
    Ok(repo
        .settings()?
        .parsed("alternates-fix.timeout")?
        .unwrap_or(USUAL_TIMEOUT)
        .to_std())
}

fn url_of(repo: &Repo, remote: &str) -> Result<String> {
    let url = repo
        .common()
        .git()
        .args(["ls-remote", "--get-url", "--", remote])
        .text()?;
    let as_path = repo.home().join(&url);
    Ok(if as_path.exists() {
        as_path.to_string_lossy().into()
    } else {
        url
    })
}

/// The mirror is a repository of its own, with no broken ref to stop a fetch, but with the user's credentials.
fn fetch_into(store: &Path, repo: &Repo, url: &str) -> Result<Git> {
    let mut git = Git::at(store)
        .env("GIT_DIR", store.join("mirror.git"))
        .env("GIT_OBJECT_DIRECTORY", store);
    // The settings go by the environment, since other users can read a command line.
    let mut count = config_files::count_in_variables()?;
    for setting in &repo.own_settings()?.0 {
        if setting.is_in("http") || setting.is_in("credential") || setting.key == "core.sshcommand"
        {
            let value = setting.value.clone().unwrap_or("true".into());
            git = git
                .env(&format!("GIT_CONFIG_KEY_{count}"), &setting.key)
                .env(
                    &format!("GIT_CONFIG_VALUE_{count}"),
                    paths::from_bytes(&value),
                );
            count += 1;
        }
    }
    Ok(git.env("GIT_CONFIG_COUNT", count.to_string()).args([
        "fetch",
        "--quiet",
        "--no-tags",
        "--no-write-fetch-head",
        "--",
        url,
    ]))
}
