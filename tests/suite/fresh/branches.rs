//! Each daily state of a branch: what is said, and that the step which is offered leads on.

use crate::lab::Lab;

/// `topic` has one commit, and is pushed. The colleague in `other` has it too.
const TOPIC: &str = "git -C ../other config user.email colleague@example.com
    git switch -qc topic; commit mine; git push -qu origin topic; git -C ../other fetch -q";
const MAIN_MOVES: &str =
    "(cd ../other; git switch -q main; commit merged; git push -q); git fetch -q";
const SQUASH: &str = "cd ../other; git fetch -q; git switch -q main; git merge -q --squash origin/topic; git commit -qm squash; git push -q; cd ../repo";
const DELETE_TOPIC: &str = "git -C ../origin.git branch -qD topic";

fn colleague(script: &str) -> String {
    format!("(cd ../other; git switch -q topic; {script}; git push -qf)")
}

/// Pastes the hint after each of `steps` in turn. In the end the checkout is fresh, and has `files`.
#[track_caller]
fn follow(script: &str, steps: &[&str], files: &str) -> Lab {
    let lab = Lab::with_clones(script);
    for words in steps {
        lab.sh("repo", &lab.run("repo", "git fresh").hint_after(words));
    }
    lab.run("repo", "git fresh --strict").exits(0);
    assert_eq!(
        lab.sh("repo", "echo $(git ls-files | LC_ALL=C sort)"),
        files
    );
    lab
}

#[test]
fn a_new_branch_is_published_once_it_has_work() {
    Lab::with_clones("git switch -qc new")
        .run("repo", "git fresh")
        .exits(0)
        .omits("push")
        .omits("all the work");
    follow(
        "git switch -qc new; commit mine",
        &["new has no upstream"],
        "README mine",
    );
}

#[test]
fn a_branch_cut_from_the_base_is_never_pushed_to_it() {
    let cut = "git switch -qc topic origin/main; commit mine";
    let lab = follow(cut, &["1 commit ahead of origin/main"], "README mine");
    assert_ne!(lab.head("origin.git"), lab.head("repo"));
    let steps = ["diverged from origin/main", "1 commit ahead of origin/main"];
    follow(
        &format!("{cut}; {MAIN_MOVES}"),
        &steps,
        "README merged mine",
    );
}

#[test]
fn ahead_behind_and_both() {
    follow(
        &format!("{TOPIC}; commit more"),
        &["not yet pushed"],
        "README mine more",
    );
    let theirs = colleague("commit theirs");
    follow(
        &format!("{TOPIC}; {theirs}"),
        &["1 commit behind"],
        "README mine theirs",
    );
    follow(
        &format!("{TOPIC}; {theirs}; commit more"),
        &["diverged", "not yet pushed"],
        "README mine more theirs",
    );
}

#[test]
fn a_pull_keeps_uncommitted_work_and_a_merge_of_the_base() {
    let lab = Lab::with_clones(&format!(
        "{TOPIC}; {}; {MAIN_MOVES}; git merge -q origin/main; put mine edited",
        colleague("commit theirs")
    ));
    lab.sh("repo", &lab.run("repo", "git fresh").hint_after("diverged"));
    lab.sh(
        "repo",
        "git merge-base --is-ancestor origin/main HEAD; [ -e theirs ]",
    );
    assert_eq!(lab.read("repo/mine"), "edited\n");
}

#[test]
fn what_we_have_rewritten_is_pushed_over_our_own_commits() {
    for (script, files) in [
        (
            format!("{MAIN_MOVES}; git rebase -q origin/main"),
            "README merged mine",
        ),
        (
            "put mine better; git commit -qa --amend -m reworded".into(),
            "README mine",
        ),
        (
            "commit more; git push -q; git reset -q --soft main; git commit -qm both".into(),
            "README mine more",
        ),
    ] {
        let lab = follow(
            &format!("{TOPIC}; {script}; git rev-parse HEAD > ~/meant"),
            &["rebased or amended since"],
            files,
        );
        assert_eq!(lab.head("repo"), lab.sh(".", "cat ~/meant"));
    }
}

#[test]
fn the_forced_push_fails_if_somebody_pushes_first_even_after_a_fetch() {
    let lab = Lab::with_clones(&format!("{TOPIC}; git commit -q --amend -m reworded"));
    let push = lab
        .run("repo", "git fresh")
        .omits("you are editing")
        .hint_after("amended");
    lab.sh(
        "repo",
        &format!("{}; git fetch -q", colleague("commit theirs")),
    );
    lab.run("repo", &push).exits(1).says("stale info");
}

#[test]
fn a_colleagues_commit_is_never_pushed_over() {
    let theirs = colleague("commit theirs");
    let steps = [
        "lacks 1 commit that somebody has pushed",
        "rebased or amended since",
    ];
    follow(
        &format!("{TOPIC}; {theirs}; {MAIN_MOVES}; git rebase -q origin/main"),
        &steps,
        "README merged mine theirs",
    );
    follow(
        &format!("{TOPIC}; {theirs}; git pull -q; git reset -q --hard HEAD~; commit more"),
        &steps,
        "README mine more theirs",
    );
}

#[test]
fn a_branch_that_somebody_else_has_rebased_is_followed() {
    let rebase = format!("{MAIN_MOVES}; {}", colleague("git rebase -q main"));
    for fetch in ["true", "git fetch -q"] {
        let lab = follow(
            &format!("{TOPIC}; {rebase}; {fetch}; commit more"),
            &["was rebased or amended", "not yet pushed"],
            "README merged mine more",
        );
        assert_eq!(lab.sh("repo", "git rev-list --count HEAD"), "4");
    }
}

#[test]
fn where_a_forced_push_has_dropped_our_commit_we_only_offer_a_look() {
    for script in [
        "git reset -q --hard main",
        "git reset -q --hard main; commit theirs",
    ] {
        let lab = Lab::with_clones(&format!("{TOPIC}; {}", colleague(script)));
        let look = lab
            .run("repo", "git fresh")
            .exits(10)
            .hint_after("has lost 1 commit that you have");
        lab.run("repo", &look).exits(0).says("add mine");
    }
}

#[test]
fn where_a_pull_or_a_forced_push_would_drop_work_we_only_offer_a_look() {
    let merge_with_a_fix =
        "git merge -q --no-ff --no-commit origin/main; put fix; git add fix; git commit -qm merge";
    let amend = "put mine better; git commit -qa --amend --no-edit";
    for script in [
        // The colleague rebases a copy from before our amendment.
        format!("git -C ../other branch -q topic origin/topic; {amend}; git push -qf; {MAIN_MOVES}; {}", colleague("git rebase -q main")),
        // The colleague takes a file out of our commit, which we then rebase as it was.
        format!(
            "put secret; git add secret; git commit -q --amend --no-edit; git push -qf; git -C ../other fetch -q
             {}; {MAIN_MOVES}; git rebase -q origin/main",
            colleague("git rm -q secret; git commit -q --amend --no-edit")
        ),
        format!("{MAIN_MOVES}; {}; git pull -q; git rebase -q origin/main", colleague(merge_with_a_fix)),
        format!("{MAIN_MOVES}; {merge_with_a_fix}; {}", colleague("put more; git add more; git commit -q --amend --no-edit")),
        format!("{MAIN_MOVES}; git reset -q --hard origin/main"),
    ] {
        let lab = Lab::with_clones(&format!("{TOPIC}; {script}"));
        let look = lab.run("repo", "git fresh").exits(10).hint_after("different versions");
        assert!(look.starts_with("git log"), "{script}: {look}");
    }
}

#[test]
fn a_colleagues_commit_that_we_have_squashed_is_not_picked_again() {
    let squash = "git pull -q; git reset -q --soft main; git commit -qm both";
    follow(
        &format!("{TOPIC}; {}; {squash}", colleague("commit theirs")),
        &["rebased or amended since"],
        "README mine theirs",
    );
}

#[test]
fn no_pull_is_offered_over_an_ignored_file_or_a_staged_version() {
    for (script, step) in [
        (
            "echo theirs > .git/info/exclude; put theirs precious",
            "first move theirs away",
        ),
        ("put mine staged; git add mine; put mine later", "stash -u"),
    ] {
        let lab = Lab::with_clones(&format!(
            "{TOPIC}; {}; commit more; {script}",
            colleague("commit theirs")
        ));
        lab.run("repo", "git fresh")
            .exits(10)
            .says(step)
            .omits("git pull");
    }
}

#[test]
fn a_merged_branch_is_finished_however_it_was_merged() {
    for merge in [
        "git merge -q --ff-only origin/topic",
        "git merge -q --no-ff origin/topic",
        "git merge -q --squash origin/topic; git commit -qm squash",
        "commit before; git cherry-pick ..origin/topic",
    ] {
        let script = format!(
            "{TOPIC}; commit more; git push -q; (cd ../other; git fetch -q; {merge}; git push -q)"
        );
        let lab = Lab::with_clones(&script);
        lab.run("repo", "git fresh")
            .exits(0)
            .says("origin/main has all the work")
            .omits("you are editing");
        let gone = lab.run("repo", &format!("{DELETE_TOPIC}; git fresh"));
        lab.sh(
            "repo",
            &gone
                .exits(10)
                .omits("lacks")
                .omits("publish")
                .hint_after("is gone"),
        );
        assert_eq!(
            lab.sh(
                "repo",
                "git branch --show-current; git log -1 --format=%s topic"
            ),
            "main\nadd more"
        );
    }
}

#[test]
fn a_finished_worktree_is_not_sent_to_a_branch_that_another_has() {
    let lab = Lab::with_clones(&format!(
        "{TOPIC}; {SQUASH}; git switch -q main; git worktree add -q ../wt topic"
    ));
    lab.sh("wt", &lab.run("wt", "git fresh").hint_after("all the work"));
    assert_eq!(lab.head("wt"), lab.head("other"));
}

#[test]
fn a_squashed_branch_that_tracks_the_base_is_not_told_to_rebase() {
    let script = format!("{TOPIC}; commit more; git push -q; git branch -qu origin/main; {SQUASH}");
    follow(
        &script,
        &["origin/main has all the work", "1 commit behind"],
        "README mine more",
    );
}

#[test]
fn work_after_the_merge_is_published_again() {
    follow(
        &format!("{TOPIC}; {SQUASH}; {DELETE_TOPIC}; commit later"),
        &["origin/main lacks 2 commits"],
        "README later mine",
    );
}

#[test]
fn a_stacked_branch_follows_its_parent_and_then_the_base() {
    let stacked = format!("{TOPIC}; git switch -qc child --track topic; commit child");
    let amend = "git switch -q topic; put mine better; git commit -qa --amend --no-edit; git switch -q child";
    let lab = follow(
        &format!("{stacked}; {amend}"),
        &["topic was rebased or amended", "1 commit ahead of topic"],
        "README child mine",
    );
    assert_eq!(lab.read("repo/mine"), "better\n");

    for fetch in ["true", "git fetch -q --prune"] {
        let merged =
            format!("{stacked}; git branch -qu origin/topic; {SQUASH}; {DELETE_TOPIC}; {fetch}");
        let lab = follow(
            &merged,
            &["origin/topic is gone", "origin/topic is gone"],
            "README child mine",
        );
        assert_eq!(
            lab.sh("repo", "git log --format=%s -2"),
            "add child\nsquash"
        );
    }
}

#[test]
fn commits_on_a_detached_head_get_a_branch() {
    follow(
        "git switch -q --detach; commit mine",
        &["HEAD is detached", "has no upstream"],
        "README mine",
    );
    for (start, options) in [("true", "--expect origin/main"), ("git bisect start", "")] {
        Lab::with_clones(&format!("{start}; git switch -q --detach; commit mine"))
            .run("repo", &format!("git fresh {options}"))
            .says("git switch -c")
            .omits("--detach")
            .omits("bisect reset");
    }
}

#[test]
fn halfway_through_an_operation_the_only_step_is_to_finish_it() {
    let conflict = format!(
        "{TOPIC}; {}; commit mine ours; git fetch -q",
        colleague("commit mine theirs")
    );
    for verb in ["merge", "rebase"] {
        let lab = Lab::with_clones(&format!("{conflict}; git {verb} origin/topic || true"));
        let run = lab.run("repo", "git fresh");
        run.omits("stash").omits("pull").omits("set an upstream");
        lab.sh(
            "repo",
            &format!(
                "put mine both; git add mine; {}",
                run.hint_after("unfinished")
            ),
        );
        lab.run("repo", "git fresh")
            .exits(10)
            .says("not yet pushed");
    }
}

const FORK: &str =
    "git clone -q --bare ../origin.git ../fork.git; git remote rename origin upstream
    git remote add origin ../fork.git; git fetch -q origin";

#[test]
fn on_a_fork_the_base_is_the_projects_and_new_branches_go_to_ones_own() {
    for layout in [
        "true",
        "git branch -qu origin/main",
        "git remote rename upstream project; git config remote.pushDefault origin",
    ] {
        let lab = Lab::with_clones(&format!(
            "{FORK}; {layout}; git switch -qc topic; commit README mine"
        ));
        lab.sh("other", "drop README; git push -q");
        let run = lab.run("repo", "git fresh");
        lab.sh(
            "repo",
            &run.exits(0)
                .says("/main deleted 1 file you are editing")
                .hint_after("no upstream"),
        );
        assert_eq!(lab.sh("fork.git", "git rev-parse topic"), lab.head("repo"));
    }
}

#[test]
fn a_base_that_no_flag_names_only_warns() {
    let lab = Lab::with_clones(&format!(
        "{FORK}; git branch -qu origin/main; mv ../origin.git ../away"
    ));
    lab.run("repo", "git fresh --strict")
        .exits(0)
        .says("upstream was not reached");

    let lab = Lab::with_clones(
        "git push -q origin main:dev main:other; git config upkeep.base origin/dev",
    );
    lab.sh(
        "other",
        "commit new; git push -q origin main:dev; commit newer; git push -q origin main:other",
    );
    lab.run("repo", "git fresh --strict")
        .exits(0)
        .says("origin/dev has moved on by 1 commit");
    lab.run("repo", "git fresh --fail-on reverted,base-moved")
        .exits(10)
        .says("FAIL: HEAD");
    lab.sh("repo", "git config branch.main.upkeepBase origin/other");
    lab.run("repo", "git fresh")
        .exits(0)
        .says("origin/other has moved on by 2 commits");
    lab.run("repo", "git fresh --base origin/main")
        .exits(0)
        .omits("moved on");
    for typo in ["origin/ohter", "ohter"] {
        let run = lab.run(
            "repo",
            &format!("git config branch.main.upkeepBase {typo}; git fresh --strict"),
        );
        lab.run("repo", &run.exits(0).hint_after("names no commit"))
            .says(".git/config");
    }
    lab.run("repo", "git fresh --fail-on revert")
        .exits(2)
        .says("reverted");
}

#[test]
fn a_young_answer_is_reused_until_a_fetch_or_push_and_never_to_change_anything() {
    let lab = Lab::with_clones("git config fresh.maxAge 1h");
    lab.run("repo", "git fresh").exits(0).omits("last asked");
    lab.sh("other", "commit theirs; git push -q");
    lab.run("repo", "git fresh").exits(0).says("last asked");
    lab.run("repo", "git -c fresh.maxAge=0 fresh").exits(10);
    lab.run("repo", "git fresh fix")
        .exits(0)
        .says("fast-forwarded")
        .omits("last asked");
    lab.run("repo", "commit ours; git push -q; git fresh")
        .exits(0)
        .omits("last asked");
    lab.run(
        "repo",
        r#"sed -i.old 's/"time":"[0-9]*/"time":"2020/' .git/upkeep/cache/remotes/*; git fresh"#,
    )
    .omits("last asked");
}
