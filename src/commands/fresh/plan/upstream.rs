//! The states of a branch against its upstream, each with the step that an experienced user would take.

use crate::commands::fresh::args::CheckArgs;
use crate::commands::fresh::facts::{Distance, Facts, Position, Push, SwitchTarget};
use crate::commands::fresh::finding::Finding;
use crate::commands::fresh::problem::{BeyondBase, Problem};
use crate::error::{Arguments, Hint};
use crate::git::objects::Divergence;
use crate::git::status::Change;
use crate::git::{ObjectId, for_command};
use crate::history::parting::Parting;
use crate::history::remote::{Tip, Upstream};

/// What an unreachable remote last said is a lead, and no verdict.
pub fn differs(position: &Position, problem: Problem, hint: Option<Hint>) -> Finding {
    let is_as_last_fetched = position.unreachable.is_some();
    Finding {
        is_as_last_fetched,
        hint,
        ..Finding::fault_if(!is_as_last_fetched, problem)
    }
}

pub fn judge(facts: &Facts, position: &Position, args: &CheckArgs) -> Vec<Finding> {
    let advisor = Advisor { facts, position };
    let mut findings = Vec::new();
    let mut may_be_finished = false;
    match &position.upstream {
        Upstream::None => {
            may_be_finished = true;
            let problem = Problem::NoUpstream {
                branch: facts.branch.clone(),
            };
            findings.push(
                Finding::fault_if(args.strict, problem).with_hint(advisor.without_upstream()),
            );
        }
        Upstream::Gone { name, last } => {
            let (problem, hint) = advisor.gone(name, *last);
            findings.push(differs(position, problem, hint));
        }
        Upstream::At(distance) if distance.divergence == Some(Divergence::default()) => {
            may_be_finished = position.story.push == Push::ToUpstream;
        }
        Upstream::At(distance) => {
            let (problem, hint) = advisor.apart(distance);
            findings.push(differs(position, problem, hint));
        }
    }
    if let (true, Some(base), Some(hint)) = (may_be_finished, &position.base, advisor.leave()) {
        findings.push(
            Finding::warning(Problem::Merged {
                base: base.tip.clone(),
            })
            .with_hint(hint),
        );
    }
    findings
}

struct Advisor<'a> {
    facts: &'a Facts<'a>,
    position: &'a Position,
}

impl Advisor<'_> {
    fn commits_beyond_base(&self) -> Option<usize> {
        Some(self.position.base.as_ref()?.divergence?.ahead)
    }

    fn without_upstream(&self) -> Hint {
        let story = &self.position.story;
        if let Some(hint) = self.facts.keep_detached_commits() {
            return hint;
        }
        let has_work = story.finished.is_none()
            && self
                .commits_beyond_base()
                .is_some_and(|commits| commits > 0);
        match self.push() {
            Some(publish @ (Hint::Publish { .. } | Hint::TrackPushed { .. })) if has_work => {
                publish
            }
            _ => Hint::SetUpstream,
        }
    }

    fn gone(&self, name: &str, last: Option<ObjectId>) -> (Problem, Option<Hint>) {
        let Position { base, story, .. } = self.position;
        let beyond_base = base
            .as_ref()
            .zip(self.commits_beyond_base())
            .map(|(base, commits)| BeyondBase {
                base: base.tip.name.clone(),
                commits,
                is_merged: story.finished.is_some(),
            });
        let git = self.facts.git.clone();
        let hint = match (story.merged_parent, base) {
            _ if story.finished.is_some() => self.leave(),
            (Some(parent), Some(base)) => Some(Hint::RebaseOnto {
                git,
                base: for_command(base.tip.commit),
                parent: for_command(parent),
            }),
            _ if story.push == Push::ToUpstream => Some(Hint::PublishAgain { git }),
            _ => self.push(),
        };
        (
            Problem::UpstreamGone {
                name: name.into(),
                last,
                beyond_base,
            },
            hint,
        )
    }

    fn apart(&self, distance: &Distance) -> (Problem, Option<Hint>) {
        let story = &self.position.story;
        let upstream = distance.tip.clone();
        let Some(by) = distance.divergence.filter(|by| by.ahead > 0) else {
            let commits = distance.divergence.map(|by| by.behind);
            return (
                Problem::Behind { upstream, commits },
                Some(Hint::FastForward {
                    git: self.facts.git.clone(),
                }),
            );
        };
        let is_base = self
            .position
            .base
            .as_ref()
            .is_some_and(|base| base.tip.name == upstream.name);
        if is_base && story.finished.is_some() {
            return (Problem::MergedIntoUpstream(upstream), self.leave());
        }
        if story.parting == Parting::Added && by.behind == 0 {
            let is_namesake = self
                .facts
                .branch
                .as_ref()
                .is_some_and(|branch| upstream.is_namesake_of(branch));
            let is_cut_from_it = story.push != Push::ToUpstream && !is_namesake;
            return (
                Problem::Ahead {
                    upstream,
                    commits: by.ahead,
                    is_cut_from_it,
                },
                self.push(),
            );
        }
        let hint = self.reconcile(&upstream);
        let problem = match story.parting.clone() {
            Parting::Added | Parting::AddedWithMerge => Problem::Diverged { upstream, by },
            parting => Problem::Rewritten {
                upstream,
                by,
                parting,
            },
        };
        (problem, Some(hint))
    }

    fn reconcile(&self, upstream: &Tip) -> Hint {
        let git = self.facts.git.clone();
        let commit = for_command(upstream.commit);
        match (&self.position.story.parting, &self.facts.branch) {
            (Parting::Added | Parting::TheyRewrote, _) => self.pull("--rebase"),
            (Parting::AddedWithMerge, _) => self.pull("--no-rebase"),
            // The lease names the commit that we have judged, so the push fails if anything has come since.
            (Parting::WeRewrote, Some(branch)) if self.position.story.push == Push::ToUpstream => {
                // A remote that is named by its URL may have a password in it.
                let remote = upstream
                    .remote
                    .as_deref()
                    .filter(|remote| !remote.contains(['@', ':']));
                let target = remote
                    .into_iter()
                    .flat_map(|remote| [remote, "HEAD"])
                    .collect();
                Hint::PushOverOwn {
                    git,
                    lease: format!("{branch}:{commit}").into(),
                    target,
                }
            }
            (Parting::WeRewroteAndLack(commits), _) => Hint::PickTheirs {
                git,
                commits: commits.iter().copied().map(for_command).collect(),
            },
            _ => Hint::CompareSides { git, commit },
        }
    }

    fn pull(&self, method: &str) -> Hint {
        let changes = self.facts.changes();
        // An automatic stash comes back without its index.
        if changes.iter().any(Change::is_partly_staged) {
            return Hint::CommitOrStash {
                git: self.facts.git.clone(),
            };
        }
        let autostash = changes
            .iter()
            .any(|change| !change.is_untracked())
            .then_some("--autostash");
        Hint::Pull {
            git: self.facts.git.clone(),
            options: [method].into_iter().chain(autostash).collect(),
        }
    }

    fn push(&self) -> Option<Hint> {
        let git = self.facts.git.clone();
        match &self.position.story.push {
            Push::ToUpstream | Push::Elsewhere => Some(Hint::Push { git }),
            Push::AsNew(remote) => Some(Hint::Publish {
                git,
                remote: remote.into(),
            }),
            Push::Untracked(upstream) => Some(Hint::TrackPushed {
                git,
                upstream: upstream.into(),
            }),
            Push::Nowhere => None,
        }
    }

    fn leave(&self) -> Option<Hint> {
        let target = match self.position.story.finished.as_ref()? {
            SwitchTarget::Branch(branch) => Arguments::from_iter([branch]),
            SwitchTarget::Commit(commit) => {
                Arguments::from_iter(["--detach", &for_command(*commit)])
            }
        };
        Some(Hint::LeaveFinished {
            git: self.facts.git.clone(),
            target,
        })
    }
}
