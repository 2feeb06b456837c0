use jiff::Timestamp;

use super::judge;
use crate::commands::fresh::args::CheckArgs;
use crate::commands::fresh::facts::{BranchHistory, Dirt, Distance, Facts, Position};
use crate::commands::fresh::kind::FindingKind;
use crate::error::GitAt;
use crate::git::ObjectId;
use crate::git::objects::{Difference, Divergence, EntryKind, TreeEntry};
use crate::git::operation::Operation;
use crate::git::status::Change;
use crate::history::remote::{Tip, Upstream};
use crate::history::resurrection::{Gap, Origin, Resemblance, Resurrection, Resurrections};
use crate::sys::clock::Clock;
use crate::sys::lock::Holder;
use crate::sys::path_list::PathList;
use crate::worktree::catalog::{Catalog, Mismatch};

const HEAD: ObjectId = ObjectId::Sha1([0xab; 20]);
const OTHER: ObjectId = ObjectId::Sha1([0xcd; 20]);

/// Gives a clean checkout that is level with its upstream.
fn fresh(planned: &PathList) -> Facts<'_> {
    Facts {
        root: "/repo".into(),
        git: GitAt::Here,
        now: Clock::STOPPED.now(),
        branch: Some("main".into()),
        head: HEAD,
        holder: None,
        position: Some(position(Upstream::At(distance(0, 0)))),
        dirt: Some(Dirt::default()),
        catalog: Catalog::Absent,
        catalog_is_committed: false,
        planned,
        resurrections: Resurrections::default(),
        git_at_top: GitAt::Here,
        revert: None,
        ticket: None,
    }
}

fn position(upstream: Upstream<Distance>) -> Position {
    Position {
        in_the_way_of_expected: Vec::new(),
        expected: None,
        upstream,
        base: None,
        needs_remote: true,
        unreachable: None,
        was_just_asked: true,
        last_fetch: None,
        reused_answer: None,
        base_doubt: None,
        story: BranchHistory::default(),
    }
}

fn distance(ahead: usize, behind: usize) -> Distance {
    let commit = if ahead + behind == 0 { HEAD } else { OTHER };
    Distance {
        tip: Tip::of_revision("origin/main", commit),
        divergence: Some(Divergence { ahead, behind }),
        fork: Some(HEAD),
        ours: Vec::new(),
        theirs: Vec::new(),
        in_the_way: Vec::new(),
    }
}

fn resurrection(origin: Origin, resemblance: Resemblance) -> Resurrection {
    Resurrection {
        path: "new.py".into(),
        origin,
        resemblance,
        deleted: "old.py".into(),
        deleted_in: OTHER,
        deleted_at: Timestamp::UNIX_EPOCH,
        renamed_to: None,
        allowed: None,
    }
}

/// Gives the exit status and the kinds of the findings, after `change` to a fresh checkout.
fn judged(args: &CheckArgs, change: impl FnOnce(&mut Facts)) -> (u8, Vec<FindingKind>) {
    let planned = PathList::from_iter(["planned.py"]);
    let mut facts = fresh(&planned);
    change(&mut facts);
    let verdict = judge(&facts, args);
    (
        verdict.exit,
        verdict
            .findings
            .iter()
            .map(|finding| finding.kind())
            .collect(),
    )
}

fn usual() -> CheckArgs {
    CheckArgs::default()
}

#[test]
fn any_distance_from_the_upstream_is_a_fault() {
    let at = |ahead, behind| {
        judged(&usual(), |facts| {
            facts.position = Some(position(Upstream::At(distance(ahead, behind))))
        })
    };
    assert_eq!(at(0, 0), (0, vec![]));
    assert_eq!(at(1, 0), (10, vec![FindingKind::Ahead]));
    assert_eq!(at(0, 1), (10, vec![FindingKind::Behind]));
    assert_eq!(at(1, 1), (10, vec![FindingKind::Diverged]));
}

#[test]
fn what_is_left_unchecked_fails_only_a_strict_check() {
    let unchecked = |facts: &mut Facts| {
        facts.position = Some(position(Upstream::None));
        facts.resurrections.gaps.push(Gap::ShallowHistory);
    };
    let kinds = vec![FindingKind::NoUpstream, FindingKind::Unchecked];
    assert_eq!(judged(&usual(), unchecked), (0, kinds.clone()));
    assert_eq!(
        judged(
            &CheckArgs {
                strict: true,
                ..usual()
            },
            unchecked
        ),
        (15, kinds)
    );
}

#[test]
fn only_a_named_base_is_a_fault_to_lack() {
    let base_has_moved = |facts: &mut Facts| {
        let mut base = distance(0, 2);
        base.tip.name = "origin/trunk".into();
        facts.position.as_mut().unwrap().base = Some(base);
    };
    assert_eq!(
        judged(&usual(), base_has_moved),
        (0, vec![FindingKind::BaseMoved])
    );
    let named = CheckArgs {
        base: Some("origin/trunk".into()),
        ..usual()
    };
    assert_eq!(
        judged(&named, base_has_moved),
        (10, vec![FindingKind::LacksBase])
    );
}

#[test]
fn a_planned_file_that_the_upstream_has_deleted_is_pointed_out() {
    let found = judged(&usual(), |facts| {
        let mut upstream = distance(0, 1);
        let old = Some(TreeEntry {
            kind: EntryKind::Blob,
            id: OTHER,
        });
        upstream.theirs.push(Difference {
            path: "planned.py".into(),
            old,
            new: None,
        });
        facts.position = Some(position(Upstream::At(upstream)));
    });
    assert_eq!(found, (10, vec![FindingKind::Behind, FindingKind::Overlap]));
}

#[test]
fn missing_files_have_their_own_status_only_if_they_are_the_only_dirt() {
    let missing = |operation| {
        let changes = vec![Change::new(b" D", "gone")];
        judged(&usual(), |facts| {
            facts.dirt = Some(Dirt {
                changes,
                operation,
                ..Dirt::default()
            })
        })
    };
    assert_eq!(missing(None), (13, vec![FindingKind::Missing]));
    assert_eq!(
        missing(Some(Operation::Merge)),
        (11, vec![FindingKind::Dirty, FindingKind::Operation])
    );
}

#[test]
fn a_catalog_names_head_by_seven_digits_or_more() {
    for (head, exit) in [
        ("abababa", 0),
        ("ABABABAB", 0),
        ("ababab", 12),
        ("HEAD", 12),
        ("cdcdcdc", 12),
    ] {
        let catalog = Catalog::Read {
            head: head.into(),
            mismatch: Mismatch::default(),
        };
        assert_eq!(
            judged(&usual(), |facts| facts.catalog = catalog).0,
            exit,
            "{head}"
        );
    }
}

#[test]
fn a_resurrection_is_a_fault_by_its_origin_and_its_likeness() {
    for (origin, resemblance, exit) in [
        (Origin::Planned, Resemblance::SamePath, 14),
        (
            Origin::Uncommitted,
            Resemblance::Content { percent: 100 },
            14,
        ),
        (Origin::Uncommitted, Resemblance::Content { percent: 60 }, 0),
        (Origin::Planned, Resemblance::NearPath, 0),
        (Origin::Ignored, Resemblance::SamePath, 0),
        (Origin::Committed, Resemblance::SamePath, 0),
    ] {
        let (status, kinds) = judged(&usual(), |facts| {
            facts
                .resurrections
                .found
                .push(resurrection(origin, resemblance))
        });
        assert_eq!(
            (status, kinds.len()),
            (exit, 1),
            "{origin:?} {resemblance:?}"
        );
    }
}

#[test]
fn the_lowest_status_wins_unless_another_job_holds_the_worktree() {
    let with_holder = |holder| {
        judged(&usual(), |facts| {
            facts.holder = holder;
            facts
                .dirt
                .as_mut()
                .unwrap()
                .changes
                .push(Change::new(b"??", "new"));
            facts
                .resurrections
                .found
                .push(resurrection(Origin::Planned, Resemblance::SamePath));
        })
    };
    assert_eq!(with_holder(None).0, 11);
    assert_eq!(with_holder(Some(Holder::default())).0, 16);
}
