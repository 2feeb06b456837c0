//! Every hint that has a command in it is pasted into a shell. It has to run, to help, and to lose nothing.
//!
//! The steps for the states of a branch are followed further in `fresh/branches.rs`.

use std::collections::BTreeSet;

use crate::lab::Lab;

/// One situation in which a hint is given.
struct Case {
    /// The variant of `Hint`.
    hint: &'static str,
    /// It runs in the clone `repo`.
    setup: &'static str,
    /// The folder where the user stands, and what they run there.
    user: (&'static str, &'static str),
    /// It succeeds once the hint has helped. It runs in `repo`, with the hint's output in `~/output`.
    proof: &'static str,
}

const fn case(
    hint: &'static str,
    setup: &'static str,
    user: (&'static str, &'static str),
    proof: &'static str,
) -> Case {
    Case {
        hint,
        setup,
        user,
        proof,
    }
}

/// Each scenario may use these. `unique` writes work that no hint may lose.
const SCRIPTS: &str = r#"
    unique() { put "$1" precious; : > ~/has-work; }
    theirs() { (cd ../other; git pull -q; eval "$1"; git push -q); }
    topic() { git switch -qc topic; commit mine; git push -qu origin topic; }
    shown() { grep -q -- "$1" ~/output; }
"#;
const OUTSIDE: (&str, &str) = (".", "git fresh repo");
const BELOW: (&str, &str) = ("repo/sub dir", "git fresh");
const FRESH: &str = "git fresh --strict";

#[rustfmt::skip]
const OF_BRANCHES: &[Case] = &[
    case("Push", "commit a", OUTSIDE, FRESH),
    case("Publish", "git switch -qc new; commit a", OUTSIDE, FRESH),
    case("TrackPushed", "git switch -qc new; commit a; git push -q origin new; git commit -q --amend -m other", OUTSIDE, "git fresh 2>&1 | grep force-with-lease"),
    case("PublishAgain", "topic; git -C ../origin.git branch -qD topic", OUTSIDE, FRESH),
    case("PushOverOwn", "topic; git commit -q --amend -m other", OUTSIDE, FRESH),
    case("FastForward", "theirs 'commit a'", OUTSIDE, FRESH),
    case("Pull", "theirs 'commit a'; commit b; unique README", OUTSIDE, "[ -e a -a -e b ]"),
    case("PickTheirs", "topic; git clone -qb topic ../origin.git ../third; (cd ../third; commit a; git push -q); git commit -q --amend -m other", OUTSIDE, "[ -e a ]"),
    case("CompareSides", "topic; git -C ../origin.git branch -f topic main", OUTSIDE, "shown 'add mine'"),
    case("RebaseOnto", "topic; git switch -qc child origin/topic; commit a; theirs 'put mine; git add .; git commit -qm squash; git push -q origin :topic'", OUTSIDE, "git log | grep squash; [ -e a ]"),
    case("LeaveFinished", "topic; theirs 'git merge -q origin/topic'; unique new", OUTSIDE, "git branch | grep '* main'"),
    case("StartBranch", "git switch -q --detach; commit a", OUTSIDE, "git symbolic-ref HEAD"),
    case("SwitchToCommit", "commit a", (".", "git fresh repo --expect HEAD~"), "[ ! -e a ]; git cat-file -e main:a"),
    case("CatchUpWithBase", "topic; theirs 'commit a'", (".", "git fresh repo --base origin/main"), "[ -e a -a -e mine ]"),
    case("SeeTheirLog", "topic; commit README mine; theirs 'drop README'", BELOW, "shown 'drop README'"),
    case("PickReverted", "topic; theirs 'commit README fix'; git fetch -q; git reset -q --soft origin/main; git commit -qm all", BELOW, "grep fix README"),
    case("SeeReverted", "commit README fix; git push -q; put README", BELOW, "shown '^+fix'"),
    case("Unshallow", "commit a; git push -q; git fetch -q --depth 1", (".", "git fresh repo --path new"), "git fresh --strict --path new"),
    case("RaiseTimeout", "theirs 'commit a'; git config --global uploadpack.packObjectsHook false", (".", "git fresh fix repo; git config --global --unset uploadpack.packObjectsHook"), "shown origin/main"),
];

#[rustfmt::skip]
const OF_FILES: &[Case] = &[
    case("CommitOrStash", "unique README; unique new", OUTSIDE, FRESH),
    case("CommitOrRestore", "commit 'a*'; commit ab; git push -q; rm 'a*'", ("repo/sub dir", "git fresh; unique ../ab"), "[ -e 'a*' ]"),
    case("CommitOrRestoreAll", "for n in 1 2 3 4 5 6; do commit f$n; done; git push -q; rm f?", BELOW, FRESH),
    case("ShowIndexBits", "git update-index --skip-worktree README; unique README", OUTSIDE, "shown 'S README'"),
    case("Continue", "git switch -qc side; commit a; git switch -q main; git merge -q --no-ff --no-commit side", OUTSIDE, "git cat-file -e HEAD:a"),
    case("ResolveAndContinue", "git switch -qc side; commit README a; git switch -q main; commit README b; git merge side || true", (".", "git fresh repo; git -C repo add README"), "git rev-parse HEAD^2"),
    case("EndBisect", "git bisect start", OUTSIDE, FRESH),
    case("RemoveLeftoverLocks", ": > .git/config.lock; backdate .git/config.lock", OUTSIDE, FRESH),
    case("UnsetBare", "git config core.bare true", OUTSIDE, FRESH),
    case("DisableSparseCheckout", "commit a/b; git push -q; git sparse-checkout set other", OUTSIDE, "[ -e a/b ]"),
    case("CheckOutSubmodules", "git submodule -q add ../other; git submodule -q add ../other second; git commit -qm sub; git push -q; git submodule -q deinit other; (cd second; commit own)", BELOW, "[ -e other/README -a -e second/own ]"),
    case("RebuildCatalog", "put .agent/index.json '{\"head\": \"precious\"}'; : > ~/has-work", OUTSIDE, FRESH),
    case("UntrackStaleCatalog", "commit .agent/index.json '{}'; git push -q", BELOW, "git commit -qm untrack; git fresh catalog"),
    case("UntrackCatalog", "commit .agent/index.json '{}'", (".", "git fresh catalog repo"), "git commit -qm untrack; git fresh catalog"),
    case("AllowResurrection", "commit ./-old; drop ./-old; git push -q", ("repo/sub dir", "git fresh --path ../-old"), "git fresh --path ./-old"),
    case("QueueForLock", "git fresh run -- sh -c ': > ~/started; until [ -e ~/go ]; do sleep 0.1; done' >&- 2>&- & until [ -e ~/started ]; do sleep 0.1; done", (".", "git fresh repo; : > ~/go"), "shown OK"),
    case("UndoPartialReset", "theirs 'commit a'; unique README; put .git/hooks/reference-transaction 'grep -q refs/heads/main && exit 1; exit 0'; chmod +x .git/hooks/ref*", (".", "git fresh reset -y repo; rm repo/.git/hooks/ref*"), "grep precious README"),
    case("RepeatUndo", "commit a; unique README; git fresh reset -y; put .git/hooks/reference-transaction 'grep -q refs/heads/main && exit 1; exit 0'; chmod +x .git/hooks/ref*", ("repo", "git fresh undo -y; rm .git/hooks/ref*"), "grep precious README; [ -e a ]"),
    case("ListRescues", "unique new; git fresh reset -y", ("repo", "git fresh undo nothing"), "shown reset"),
];

#[rustfmt::skip]
const OF_THE_OTHER_COMMANDS: &[Case] = &[
    case("FindBadConfigLine", "echo '[broken' >> .git/config", ("repo", "git-fresh"), "shown 'bad config line'"),
    case("FindSetting", "git config fresh.timeout soon", ("repo", "git fresh"), "shown .git/config"),
    case("SeeLog", "unique new; git upkeep save -m marked", ("repo", "git upkeep undo nothing"), "shown marked"),
    case("LogOfPath", "git upkeep save; git upkeep log --json | sed -n 's/.*\"id\": \"\\(.*\\)\".*/\\1/p' > ~/id; unique new; git upkeep save -m marked", ("repo/sub dir", "git upkeep undo $(cat ~/id) -- ../new"), "shown marked"),
    case("UndoElsewhere", "git worktree add -q ../wt; unique ../wt/new; git -C ../wt upkeep save; git worktree remove -f ../wt; git init -q ../wt", ("repo", "git upkeep undo $(git upkeep log --json | sed -n 's/.*\"id\": \"\\(.*\\)\".*/\\1/p')"), "grep precious ../repo-*/new"),
    case("StartCheckpoints", "unique new", ("repo", "git upkeep undo"), "git upkeep log | grep save"),
    case("Restore", "git worktree add -q sub/wt; unique sub/wt/new; rm sub/wt/.git", (".", "git fresh repo/sub/wt"), "git wt-guard check --linked sub/wt"),
    case("RestoreIfWorktree", "git worktree add -q ../wt; unique ../wt/new; put ../wt/.git 'gitdir: /nowhere'", ("repo", "git alternates-fix ../wt"), "git wt-guard check --linked ../wt"),
    case("Recover", "git worktree add -q ../wt; rm -r ../wt", ("repo", "git wt-guard check ../wt"), "git wt-guard check --linked ../wt"),
    case("NameBranchOrStartAnew", "mkdir -p .claude/worktrees/lost; unique .claude/worktrees/lost/new", ("repo", "git wt-guard restore .claude/worktrees/lost"), "git wt-guard check --linked .claude/worktrees/lost"),
    case("SwitchToBranch", "git branch wanted; git worktree add -q ../wt", (".", "git wt-guard check --branch wanted wt"), "git wt-guard check --branch wanted ../wt"),
    case("SeeWorktreeConfig", "git worktree add -q ../wt; git config extensions.worktreeConfig true; git -C ../wt config --worktree core.worktree $LAB/other", (".", "git wt-guard check wt"), "shown core.worktree"),
    case("ChooseAnotherPath", "git worktree add -q ../wt", ("repo", "git wt-guard add ../wt -b new"), "shown wt"),
    case("ListVerbsOrCheck", "true", ("repo", "git wt-guard instal"), "shown instal"),
    case("ListWorktrees", "git worktree add -q ../wt", ("repo", "git wt-prune ../tw"), "shown /wt"),
    case("ListRemovals", "git worktree add -q ../wt; git wt-prune -y --idle 0", ("repo", "git wt-prune undo ../tw"), "shown wt"),
    case("MoveWorktreeAway", "git worktree add -q ../wt; git wt-prune -y --idle 0; git worktree add -q -b second ../wt; unique ../wt/new", ("repo", "git wt-prune undo ../wt"), "git wt-prune undo -y ../wt"),
    case("MoveFolderAway", "git worktree add -q ../wt; git wt-prune -y --idle 0; unique ../wt/new", ("repo", "git wt-prune undo ../wt"), "git wt-prune undo -y ../wt"),
    case("MoveBranchAway", "git branch done; git wt-prune -y --idle 0 --branches --json | sed -n 's/.*\"rescue\": \"\\(.*\\)\".*/\\1/p' > ~/id; git switch -qc done; unique new; git add new; git commit -qm new", ("repo", "git wt-prune undo $(cat ~/id)"), "git wt-prune undo -y $(cat ~/id)"),
    case("RunForReal", "git clone -q --shared . ../clone; git repack -qad; mv ../other ../away; git clone -q --shared ../away ../borrower; mv ../away ../other", (".", "git alternates-fix -n --all ."), "git -C ../borrower fsck"),
    case("NameRoots", "git clone -q --shared ../other ../borrower", ("repo", "git alternates-fix --release ../other"), "shown borrower"),
];

#[rustfmt::skip]
const OF_UPKEEP: &[Case] = &[
    case("Mend", "git worktree add -q -b topic '../w t'; unique '../w t/new'; mv '../w t' ../moved", (".", "git upkeep --all repo 'repo/sub dir'"), "git wt-guard check --linked ../moved"),
    case("AuditBelow", "true", (".", "git upkeep"), "shown '3 repositories'"),
    case("LinkByHand", "git worktree add -q ../wt; unique ../wt/new; git worktree lock ../wt; mv ../wt/new ..; rm -r ../wt; mkdir ../wt", (".", "git upkeep --all"), "git wt-guard check --linked ../wt"),
    case("RestoreUnlessMoved", "git worktree add -q ../wt; rm -r ../wt", (".", "git upkeep --all"), "git wt-guard check --linked ../wt"),
    case("SetRegistrationAside", "git worktree add -q ../wt; rm -r ../wt; git init -q ../wt; unique ../wt/new", ("repo", "git upkeep"), "git upkeep | grep 'All is well'"),
    case("FetchLostObjects", "mkdir -p ~/far; git clone -q --shared ../other ../job; git -C ../job remote set-url origin $LAB/origin.git; rm -rf ../other ../repo/.git; mv ../origin.git ~/far; git -C ../job remote set-url origin ~/far/origin.git", (".", "git upkeep --all job"), "git -C ../job fsck"),
    case("SetRemoteUrl", "mv ../origin.git ../a.git; cp -a ../a.git ../b.git", ("repo", "git upkeep"), "git fetch"),
    case("SeeStatus", "git bisect start", (".", "git upkeep --all"), "shown 'git bisect reset'"),
    case("SaveAgain", "unique new; put .git/upkeep/checkpoints; echo '{\"hook_event_name\":\"PostToolUse\",\"session_id\":\"s\",\"tool_name\":\"Write\",\"cwd\":\"'$PWD'\",\"tool_input\":{\"file_path\":\"'$PWD'/new\"}}' | git wt-guard hook --checkpoints; rm .git/upkeep/checkpoints", (".", "git upkeep --all"), "git upkeep"),
    case("InstallHook", "mkdir ~/.claude; git wt-guard install; sed -i.old 's|\"/[^ ]*git-wt-guard|\"/gone/git-wt-guard|' ~/.claude/settings.json", ("repo", "git upkeep"), "git upkeep"),
    case("RemoveSetupRecord", "put ~/.config/git-upkeep/setup.json '{'", ("repo", "git upkeep"), "git upkeep"),
];

/// The command in each of these only names a tool, or needs what only the user knows. Where a test has pasted it
/// elsewhere, that is said.
const NOT_PASTED_HERE: [&str; 14] = [
    // These name a flag or a verb in passing.
    "SeeHelp",
    "NamePrefix",
    "LeaveDeletedFolder",
    "RewriteCatalog",
    "RemoveOrRepairWorktree",
    "ChangeRemote",
    "TryAfterGc",
    // Only the user knows which path is meant.
    "AddWorktree",
    "CheckByHand",
    "SendToolCall",
    // These need a second user and a kill. They are pasted in the tests below.
    "Trust",
    "SettleRemoval",
    // These ask a person. They are pasted in `upkeep/setup.rs`.
    "SetUp",
    "SetUpAgain",
];

/// Gives the text of each hint by the name of its variant, as the source has it.
fn hints_with_a_command() -> Vec<(String, String)> {
    let source = syn::parse_file(include_str!("../../src/error/hint.rs")).unwrap();
    let variants = source.items.into_iter().find_map(|item| match item {
        syn::Item::Enum(found) if found.ident == "Hint" => Some(found.variants),
        _ => None,
    });
    let with_text = |variant: syn::Variant| {
        let attribute = variant
            .attrs
            .iter()
            .find(|attribute| attribute.path().is_ident("strum"))
            .unwrap();
        let syn::Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Str(text),
            ..
        }) = attribute.parse_args::<syn::MetaNameValue>().unwrap().value
        else {
            panic!("{} has no text", variant.ident);
        };
        (variant.ident.to_string(), text.value())
    };
    variants
        .unwrap()
        .into_iter()
        .map(with_text)
        .filter(|(_, text)| text.contains('`'))
        .collect()
}

/// Whether a line is `template` with something in place of each `{field}`.
fn fits(line: &str, template: &str) -> bool {
    let mut parts = template.split(['{', '}']).step_by(2);
    let rest = line.strip_prefix(parts.next().unwrap());
    rest.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

fn paste(cases: &[Case]) {
    let hints = hints_with_a_command();
    for Case {
        hint,
        setup,
        user: (dir, command),
        proof,
    } in cases
    {
        let lab = Lab::with_clones(&format!("{SCRIPTS} mkdir 'sub dir'; {setup}"));
        let run = lab.run(dir, &format!("{SCRIPTS} set +e; {command}"));
        let template = &hints.iter().find(|(name, _)| name == hint).unwrap().1;
        let lines = run.stderr.lines().chain(run.stdout.lines());
        let mut offered = lines.filter_map(|line| Some(line.split_once("hint: ")?.1));
        let line = offered
            .find(|line| fits(line, template))
            .unwrap_or_else(|| panic!("{hint} is not offered\n{run}"));

        let command = line.rsplit('`').nth(1).unwrap();
        let pasted = lab.run(dir, &format!("{command} > ~/output 2>&1"));
        // Git names a bad line of its config by dying of it, and a dry run exits as the real one would not.
        let may_fail = matches!(*hint, "FindBadConfigLine" | "NameRoots");
        assert!(
            pasted.code == 0 || may_fail,
            "{hint}: {pasted}{}",
            lab.read("../home/output")
        );
        let proved = lab.run("repo", &format!("{SCRIPTS} {proof}"));
        assert_eq!(
            proved.code,
            0,
            "{hint}: `{command}` has not helped\n{proved}{}",
            lab.read("../home/output")
        );
        if lab.exists("../home/has-work") {
            let search = "grep -rq precious $LAB || git log -p --all -m | grep -q precious";
            assert_eq!(
                lab.run("repo", search).code,
                0,
                "{hint}: `{command}` has lost work"
            );
        }
    }
}

#[test]
fn the_hints_about_branches_work() {
    paste(OF_BRANCHES);
}

#[test]
fn the_hints_about_files_work() {
    paste(OF_FILES);
}

#[test]
fn the_hints_of_the_other_commands_work() {
    paste(OF_THE_OTHER_COMMANDS);
}

#[test]
fn the_hints_of_the_audit_work() {
    paste(OF_UPKEEP);
}

#[test]
fn a_repository_of_another_user_can_be_trusted_as_told() {
    let lab = Lab::with_repo("");
    let Some(_) = lab.as_nobody() else { return };
    lab.sh(
        ".",
        &lab.run(".", "git fresh repo")
            .hint_after("another user owns it"),
    );
    lab.run(".", "git fresh repo").exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_removal_that_was_killed_can_be_settled_as_told() {
    let lab = Lab::with_repo("git worktree add -q ../wt");
    lab.step_through("repo", &["git-wt-prune", "-y", "--idle", "0"], |_| {
        lab.exists("wt")
    });
    let drop = "git upkeep drop -y $(ls .git/upkeep/rescues)";
    let refusal = lab.run("repo", drop);
    lab.sh("repo", &refusal.exits(1).hint_after("error"));
    lab.run("repo", "git upkeep drop -y --older-than 0")
        .exits(0);
}

#[test]
fn no_hint_is_left_out() {
    let cases = [OF_BRANCHES, OF_FILES, OF_THE_OTHER_COMMANDS, OF_UPKEEP]
        .into_iter()
        .flatten();
    let covered: BTreeSet<_> = cases
        .map(|case| case.hint)
        .chain(NOT_PASTED_HERE)
        .map(str::to_owned)
        .collect();
    assert_eq!(
        covered,
        hints_with_a_command()
            .into_iter()
            .map(|(name, _)| name)
            .collect()
    );
}
