//! The remotes that name a folder which is gone, and where each has moved to.
//!
//! A clone has much the same branches and commits as the repository that it was made from. So it is not enough that
//! a candidate has ours: it must not be a clone of the lost one, of such a clone, or of us.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use jiff::Timestamp;
use rayon::prelude::*;

use super::candidate::{Candidate, Tips, plain_name, tips_below};
use crate::borrowing::borrower::store_of;
use crate::borrowing::chain::Chain;
use crate::error::{GitAt, Hint, Result};
use crate::git::head::BRANCHES;
use crate::git::local_remote::{self, LocalRemote};
use crate::git::nearby::{self, Nearby};
use crate::git::refs::TRACKING_REFS;
use crate::git::repo::Repo;
use crate::git::{layout, reflog};
use crate::health::cure::Cure;
use crate::health::finding::{Finding, FindingKind, Severity};
use crate::sys::meta::Meta;
use crate::sys::{access, files, identity, paths};
use crate::text::{show, show_bytes};

pub fn check(repos: &[Repo]) -> Vec<Finding> {
    let dead_remotes = |repo| {
        let mut remotes = LocalRemote::all_of(repo)?;
        remotes.retain(LocalRemote::is_dead);
        Ok(remotes)
    };
    let dead: Vec<Result<_>> = repos.par_iter().map(dead_remotes).collect();
    let mut search = Search::among(repos);
    let mut findings = Vec::new();
    for (repo, remotes) in repos.iter().zip(dead) {
        let judged = remotes.and_then(|remotes| {
            let each = remotes
                .iter()
                .map(|remote| judge(repo, remote, &mut search));
            each.collect::<Result<Vec<_>>>()
        });
        match judged {
            Ok(of_repo) => findings.extend(of_repo),
            Err(error) => findings.push(Finding::unreadable(repo.home(), &error)),
        }
    }
    findings
}

fn judge(repo: &Repo, remote: &LocalRemote, search: &mut Search) -> Result<Finding> {
    let lost = format!(
        "{} is {}",
        show_bytes(remote.key.as_bytes()),
        show(&remote.place)
    );
    let finding = |rest: String| {
        Finding::fault(
            FindingKind::DeadRemote,
            repo.home(),
            format!("{lost}, {rest}"),
        )
    };
    let homes = search.new_homes(repo, remote)?;
    let Some(home) = homes.first() else {
        let mut gone = finding("which is gone".into()).with_hint(Hint::ChangeRemote);
        // It may be meant to make every push fail.
        if remote.key.ends_with(".pushurl") {
            gone.severity = Severity::Warning;
        }
        return Ok(gone);
    };
    let new = remote.url_for(home);
    if !local_remote::is_in_own_config(repo, &remote.key, &remote.url)? {
        let key = remote.key.clone();
        return Ok(finding(format!("which may have moved to {}", show(home)))
            .with_hint(Hint::FindSetting { key }));
    }
    if let Some(other) = homes.get(1) {
        let change = [remote.key.as_bytes(), &new, &remote.url].map(paths::from_bytes);
        let hint = Hint::SetRemoteUrl {
            git: GitAt::Folder(repo.home().into()),
            change: change.into_iter().collect(),
        };
        return Ok(finding(format!(
            "which may have moved to {}, or to {}",
            show(home),
            show(other)
        ))
        .with_hint(hint));
    }
    Ok(
        finding(format!("which has moved to {}", show(home))).with_cure(Cure::SetUrl {
            repo: repo.common(),
            key: remote.key.clone(),
            old: remote.url.clone(),
            new,
        }),
    )
}

/// Candidates, each by its folder.
type Places = BTreeMap<PathBuf, Rc<Candidate>>;

/// Reads each candidate once, since all the clones of one repository lose it together.
#[derive(Default)]
struct Search<'a> {
    by_name: HashMap<&'a [u8], Vec<&'a Repo>>,
    nearby: Nearby,
    /// The candidates for each lost place, apart from those that a clone's own place suggests.
    for_place: HashMap<PathBuf, Vec<Rc<Candidate>>>,
    known: HashMap<PathBuf, Rc<Candidate>>,
}

impl<'a> Search<'a> {
    fn among(repos: &'a [Repo]) -> Self {
        let mut search = Self::default();
        for repo in repos {
            search
                .by_name
                .entry(paths::name(plain_name(repo.home())))
                .or_default()
                .push(repo);
        }
        search
    }

    /// Gives the likeliest new places of a dead remote. There are several if nothing tells between them.
    fn new_homes(&mut self, repo: &Repo, remote: &LocalRemote) -> Result<Vec<PathBuf>> {
        let old_home = layout::home_of(&remote.place);
        let was_bare = plain_name(old_home) != old_home;
        let ours = last_seen(repo, remote)?;
        let last_contact = last_contact(repo, &remote.name, &ours);
        let mut other_remotes = LocalRemote::all_of(repo)?;
        other_remotes.retain(|other| other.name != remote.name);
        // If the folder above has stayed, then the remote itself was renamed, moved or deleted.
        let old_folder = paths::parent(old_home);
        let has_left_alone = old_folder.is_dir();
        let mut by_likeness = BTreeMap::<_, Places>::new();
        let mut beside_old_place = Places::new();
        for candidate in self.candidates(repo, old_home) {
            let home = candidate.repo.home().to_owned();
            let likeness = paths::shared_ending(plain_name(&home), plain_name(old_home));
            let must_have_been_renamed = has_left_alone || likeness == 0;
            let is_ruled_out = candidate.repo.common_dir == repo.common_dir
                || candidate.is_clone_of(old_home)
                || candidate.fetches_from(repo.home())
                || (was_bare && candidate.repo.work_tree.is_some())
                || other_remotes
                    .iter()
                    .any(|other| layout::home_of(&other.place) == home)
                || (must_have_been_renamed && !may_have_been_renamed(&home, last_contact));
            if is_ruled_out {
                continue;
            }
            if paths::parent(&home) == old_folder {
                beside_old_place.insert(home.clone(), candidate.clone());
            }
            by_likeness
                .entry(Reverse(likeness))
                .or_default()
                .insert(home, candidate);
        }
        for mut best in by_likeness.into_values() {
            let fits = |candidate: &Candidate| {
                candidate.has_most_of(&ours) && may_trust(repo, &candidate.repo)
            };
            best.retain(|_, candidate| fits(candidate));
            if best.is_empty() {
                continue;
            }
            // A namesake elsewhere may be a backup, and the remote may just have got another name.
            beside_old_place.retain(|_, candidate| fits(candidate));
            best.append(&mut beside_old_place);
            keep_only_lenders_if_any(&mut best, repo)?;
            return Ok(best.into_keys().collect());
        }
        Ok(Vec::new())
    }

    /// One that has another name than the lost one has to be near its old place.
    fn candidates(&mut self, repo: &Repo, old_home: &Path) -> Vec<Rc<Candidate>> {
        if !self.for_place.contains_key(old_home) {
            let namesakes = self
                .by_name
                .get(paths::name(plain_name(old_home)))
                .into_iter()
                .flatten();
            let mut found: Vec<_> = namesakes.map(|repo| (*repo).clone()).collect();
            for folder in nearby::around_old_place(old_home) {
                found.extend_from_slice(self.nearby.repos(folder));
            }
            let found = found.into_iter().map(|repo| self.read(repo));
            let (clones, mut found): (Vec<_>, Vec<_>) =
                found.partition(|candidate| candidate.is_clone_of(old_home));
            found.retain(|candidate| {
                !clones
                    .iter()
                    .any(|clone| candidate.fetches_from(clone.repo.home()))
            });
            self.for_place.insert(old_home.into(), found);
        }
        let mut found = self.for_place[old_home].clone();
        for guess in
            paths::places_after_a_move(old_home, repo.home()).filter(|guess| guess.is_dir())
        {
            if let Ok(Some(repo)) = Repo::at(&identity::resolve(&guess)) {
                found.push(self.read(repo));
            }
        }
        found
    }

    fn read(&mut self, repo: Repo) -> Rc<Candidate> {
        let known = self.known.entry(repo.common_dir.clone());
        known
            .or_insert_with(|| Rc::new(Candidate::read(repo)))
            .clone()
    }
}

/// A clone that borrows objects mostly does so from its remote.
fn keep_only_lenders_if_any(places: &mut Places, repo: &Repo) -> Result<()> {
    if places.len() < 2 {
        return Ok(());
    }
    let chain = Chain::read(&store_of(repo))?;
    let is_lender = |candidate: &Rc<Candidate>| chain.borrows_from(&store_of(&candidate.repo));
    if places.values().any(is_lender) {
        places.retain(|_, candidate| is_lender(candidate));
    }
    Ok(())
}

/// Anybody can put a repository with the right commits into a shared folder, to be fetched from and pushed to.
fn may_trust(repo: &Repo, candidate: &Repo) -> bool {
    let user_of = |repo: &Repo| access::owner_of(&repo.common_dir).map(|owner| owner.user);
    user_of(repo) == user_of(candidate) || candidate.clone().trusted().is_ok()
}

/// Gives the remote's branches as last fetched. A bare clone has them as its own.
fn last_seen(repo: &Repo, remote: &LocalRemote) -> Result<Tips> {
    let mut tracked = tips_below(repo, &format!("{TRACKING_REFS}{}/", remote.name))?;
    tracked.remove("HEAD");
    if tracked.is_empty() && remote.name == "origin" && !files::exists(&repo.index_path()) {
        return tips_below(repo, BRANCHES);
    }
    Ok(tracked)
}

/// Says when a fetch or a push last showed the remote to be in its old place, as far as the reflogs tell.
fn last_contact(repo: &Repo, remote: &str, branches: &Tips) -> Option<Timestamp> {
    const MOST_LOGS: usize = 20;
    let mut names: Vec<_> = branches.keys().map(String::as_str).collect();
    names.sort();
    let last_move = |name| {
        reflog::read(&repo.common(), &format!("{TRACKING_REFS}{remote}/{name}"))
            .ok()?
            .last()?
            .time()
    };
    ["HEAD"]
        .into_iter()
        .chain(names)
        .take(MOST_LOGS)
        .filter_map(last_move)
        .max()
}

/// A rename sets the time at which a folder was last changed.
fn may_have_been_renamed(folder: &Path, since: Option<Timestamp>) -> bool {
    folder
        .metadata()
        .is_ok_and(|meta| Some(meta.changed_at()) >= since)
}
