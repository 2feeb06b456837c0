//! When a checkpoint is saved, and what it holds.

use serde_json::json;

use super::{ADD_WORKTREE, LOSSY_FILTER, SUBMODULE, WIPE, id_of, offered_undo};
use crate::lab::Lab;

#[test]
fn a_persons_work_comes_back_after_an_agent_wipes_the_main_checkout() {
    let lab = Lab::with_repo("commit .gitignore .env; commit a; commit b");
    lab.sh("repo", "put a edited; rm b; put staged; git add staged; put staged twice; put dir/new; put .env secret");
    let before = lab.state("repo");

    let told = lab.agent_runs("repo", "git reset -q --hard && git clean -qfdx");

    let told = serde_json::from_str::<serde_json::Value>(&told.stdout).unwrap();
    assert_eq!(told["hookSpecificOutput"]["hookEventName"], "PostToolUse");
    let line = told["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap();
    assert!(
        line.contains("took away 4 files") && !line.contains('\n'),
        "{line}"
    );
    lab.agent_runs("repo", "ls").is_silent();
    let (_, command) = line.split_once("run: ").unwrap();
    lab.agent_runs(".", command).is_silent();
    assert_eq!(lab.state("repo"), before);
}

#[test]
fn no_change_makes_no_entry_and_no_entry_shows_in_the_history() {
    let lab = Lab::with_repo("");
    let objects = lab.files("repo/.git/objects", &[]);
    for number in 0..3 {
        lab.agent_puts("repo", "new", &number.to_string())
            .is_silent();
        lab.agent_runs("repo", "touch new; git status").is_silent();
    }
    assert_eq!(lab.entries("repo").len(), 3);
    assert_eq!(lab.files("repo/.git/objects", &[]), objects);
    assert_eq!(
        lab.sh("repo", "git for-each-ref --format='%(refname)'"),
        "refs/heads/main"
    );
}

#[test]
fn the_work_of_a_command_that_failed_is_saved_by_the_installed_hooks() {
    let lab = Lab::with_repo(&format!(
        "{ADD_WORKTREE}; git wt-guard install --agent claude --checkpoints"
    ));
    let settings: serde_json::Value =
        serde_json::from_str(&lab.read("../home/.claude/settings.json")).unwrap();
    let group = &settings["hooks"]["PostToolUseFailure"][0];
    assert_eq!(group["matcher"], "Bash|PowerShell");

    lab.prepare(
        "PostToolUseFailure",
        "wt",
        "Bash",
        json!({"command": "put new; false"}),
    );
    lab.sh(
        "wt",
        &format!(
            "put new; {} < ~/payload",
            group["hooks"][0]["command"].as_str().unwrap()
        ),
    );

    assert_eq!(
        lab.sh(
            "repo",
            "rm -r ../wt; git wt-guard restore ../wt >&2; cat ../wt/new"
        ),
        "new"
    );
}

#[test]
fn a_bare_hook_keeps_to_linked_worktrees_and_says_nothing() {
    let lab = Lab::with_repo(&format!("{ADD_WORKTREE}; put new; put ../wt/new"));
    for (event, dir, script) in [
        ("PreToolUse", "wt", ""),
        ("PostToolUse", "repo", ""),
        ("PostToolUse", "wt", ""),
        ("PostToolUse", "wt", "rm new;"),
    ] {
        lab.prepare(event, dir, "Bash", json!({"command": "true"}));
        lab.run(dir, &format!("{script} git wt-guard hook < ~/payload"))
            .is_silent();
    }
    assert_eq!((lab.entries("repo").len(), lab.entries("wt").len()), (0, 2));
}

#[test]
fn each_agent_is_named_and_told_in_its_own_event() {
    let lab = Lab::with_repo("");
    for (agent, before, after, tool, more) in [
        (
            "claude",
            "PreToolUse",
            "PostToolUse",
            "Bash",
            "permission_mode",
        ),
        ("codex", "PreToolUse", "PostToolUse", "Bash", "turn_id"),
        (
            "gemini",
            "BeforeTool",
            "AfterTool",
            "run_shell_command",
            "timestamp",
        ),
    ] {
        let fire = |event: &str, script: &str| {
            let payload = json!({"hook_event_name": event, "cwd": lab.abs("repo"), "tool_name": tool, "tool_input": {"command": "rm x"}, more: "1"});
            lab.write("payload", payload.to_string());
            lab.run(
                "repo",
                &format!("{script}; git wt-guard hook --checkpoints < ../payload"),
            )
        };
        fire(before, "put x").is_silent();
        fire(after, "rm x")
            .exits(0)
            .says(&format!(r#""hookEventName":"{after}""#))
            .says("took away 1 file (x)");
        assert_eq!(lab.entries("repo")[0]["agent"], agent);
    }
}

#[test]
fn another_worktree_is_saved_before_a_command_removes_or_resets_it() {
    for command in [
        "git worktree remove --force wt",
        "rm -rf .claude/worktrees/*",
        "rm -r .claude",
        "git clean -qffdx",
        "true && git -C .claude/worktrees/wt checkout -qf",
    ] {
        let lab = Lab::with_repo(
            "git worktree add -q .claude/worktrees/wt; put .claude/worktrees/wt/README edited",
        );
        let before = lab.state("repo/.claude/worktrees/wt");

        let told = lab.agent_runs("repo", command);

        told.says("took away 1 file (README)");
        let undo = offered_undo(&told);
        lab.sh(".", undo);
        assert_eq!(lab.state("repo/.claude/worktrees/wt"), before, "{command}");
    }
}

#[test]
fn an_agent_that_removes_its_own_worktree_is_told_and_may_run_the_undo() {
    let lab = Lab::with_repo(&format!("{ADD_WORKTREE}; put ../wt/new new"));
    let told = lab.agent_runs("wt", "git worktree remove --force .");
    let undo = offered_undo(&told);
    lab.before_shell("wt", undo).is_silent();
    lab.sh(".", undo);
    assert_eq!(lab.read("wt/new"), "new\n");
}

#[test]
fn bytes_that_a_filter_strips_are_saved_wherever_its_rule_came_from() {
    for rule in [
        "commit .gitattributes 'notebook filter=cut'",
        "put .git/info/attributes 'notebook filter=cut'",
        "put ~/rules 'notebook filter=cut'; git config core.attributesFile ~/rules",
        "commit .gitattributes 'notebook filter=cut'; git sparse-checkout set --no-cone /notebook",
    ] {
        let lab = Lab::with_repo(&format!(
            "git config filter.cut.clean 'head -1'; commit notebook code; {rule}"
        ));
        lab.sh(
            "repo",
            "echo output >> notebook; git add notebook; git diff --quiet HEAD",
        );
        let id = lab.save_by_hand("repo");
        lab.sh(
            "repo",
            &format!("rm notebook; git checkout -q notebook; git upkeep undo {id}"),
        );
        assert_eq!(lab.read("repo/notebook"), "code\noutput\n", "{rule}");
    }
}

#[test]
fn a_removal_saves_what_a_filter_strips_when_the_rule_is_only_in_the_index_or_gone() {
    for script in [
        "git sparse-checkout set --no-cone /notebook; echo output >> notebook; git add notebook",
        "echo output >> notebook; backdate notebook; git add notebook; git config --unset filter.cut.clean",
    ] {
        let lab = Lab::with_repo(&format!(
            "{LOSSY_FILTER}; {ADD_WORKTREE}; cd ../wt; {script}"
        ));
        lab.sh(
            "repo",
            &format!("{}; test ! -e ../wt; git wt-prune undo", super::PRUNE),
        );
        assert_eq!(lab.read("wt/notebook"), "code\noutput\n", "{script}");
    }
}

#[test]
fn an_unreadable_folder_stops_nothing_else() {
    let lab = Lab::with_repo("put new");
    let Some(nobody) = lab.as_nobody() else {
        return;
    };
    lab.sh("repo", "mkdir -m 700 database; put database/rows");
    lab.run("repo", &format!("{nobody} git upkeep save"))
        .exits(0)
        .says("it skips database: it cannot be read");
    lab.run("repo", &format!("rm new; {nobody} git upkeep undo"))
        .exits(1)
        .says("database could not be saved at the time");
    assert_eq!(
        lab.sh("repo", "cat new database/rows"),
        "new\ndatabase/rows"
    );
}

#[test]
fn no_leftover_lock_or_failing_filter_stops_a_checkpoint() {
    let lab = Lab::with_repo(LOSSY_FILTER);
    lab.agent_puts("repo", "new", "one");
    lab.sh("repo", "touch .git/{index,HEAD,packed-refs,config}.lock .git/upkeep/checkpoints/lock; put notebook edited
                    if [ -d .git/reftable ]; then touch .git/reftable/tables.list.lock; else touch .git/refs/heads/main.lock; fi
                    printf '[filter \"cut\"]\nclean = false\nrequired = true\n' >> .git/config");
    lab.agent_puts("repo", "new", "two").is_silent();
    let id = lab.newest_id("repo");
    lab.sh(
        "repo",
        &format!("rm new notebook; git upkeep undo {id} -- new notebook"),
    );
    assert_eq!(lab.sh("repo", "cat new notebook"), "two\nedited");
}

#[test]
fn a_checkpoint_that_fails_is_logged_and_told_once() {
    let lab = Lab::with_repo("put .git/index garbage");
    lab.agent_runs("repo", "make")
        .says("additionalContext")
        .says("no checkpoint was saved in");
    lab.agent_runs("repo", "make").omits("additionalContext");
    assert_eq!(
        lab.sh(".", "git wt-guard log | grep -c checkpoint-failed"),
        "1"
    );
}

#[test]
fn a_setting_turns_them_off_and_a_bad_lifetime_does_not() {
    let lab = Lab::with_repo("git config wt-guard.checkpoints false");
    lab.agent_puts("repo", "new", "one").is_silent();
    assert!(!lab.exists("repo/.git/upkeep"));
    lab.sh(
        "repo",
        "git config --unset wt-guard.checkpoints; git config upkeep.rescueExpire soon",
    );
    lab.agent_puts("repo", "new", "two").is_silent();
    lab.sh("repo", "git config --unset upkeep.rescueExpire");
    assert!(lab.entries("repo")[0]["expires"].is_null());
}

#[test]
fn in_a_tree_that_is_too_large_tracked_and_written_files_come_first() {
    let lab = Lab::with_repo(
        "commit .gitignore node_modules; put README edited; put top; put node_modules/x; mkdir build; (cd build; seq 5100 | xargs touch)",
    );
    lab.agent_puts("repo", "build/mine", "written")
        .says("skips build: there is too much to save quickly");
    assert_eq!(lab.entries("repo")[0]["skipped"], 1);

    lab.agent_runs("repo", "git checkout -q README; rm top build/mine");
    lab.run("repo", "git upkeep undo")
        .exits(1)
        .says("build could not be saved at the time");

    assert_eq!(
        lab.sh(
            "repo",
            "cat README top build/mine node_modules/x; ls build | wc -l"
        ),
        "edited\ntop\nwritten\nnode_modules/x\n5101"
    );
}

#[test]
fn a_tracked_file_that_was_too_large_stays_as_it_is_now() {
    let lab = Lab::with_repo("commit data; put new; dd if=/dev/null of=data bs=1048576 seek=40");
    let id = lab.save_by_hand("repo");
    lab.run(
        "repo",
        &format!("rm new; echo more >> data; git upkeep undo {id}"),
    )
    .exits(1)
    .says("data could not be saved");
    assert_eq!(lab.sh("repo", "cat new; tail -c 5 data"), "new\nmore");
}

#[test]
fn with_a_large_index_a_write_is_saved_without_git() {
    if crate::lab::has_format("reftable") {
        return crate::lab::does_not_apply("only git reads a branch from a reftable");
    }
    let lab = Lab::with_repo(
        "mkdir many; (cd many; seq -f 'a-file-with-a-rather-long-name-%05g' 3000 | xargs touch); git add .; git commit -qm many",
    );
    lab.agent_runs("repo", "put first");
    lab.prepare(
        "PostToolUse",
        "repo",
        "Write",
        json!({"file_path": "README"}),
    );
    lab.run("repo", "put README edited; PATH=/nowhere $(command -v git-wt-guard) hook --checkpoints < ~/payload").is_silent();
    let (before, id) = (lab.state("repo"), lab.newest_id("repo"));
    lab.sh("repo", &format!("{WIPE}; git upkeep undo {id}"));
    assert_eq!(lab.state("repo"), before);
}

#[test]
fn a_submodule_is_saved_with_its_superproject() {
    for loss in [
        "git -C lib reset -q --hard @~; git -C lib clean -qfd",
        "rm -rf lib",
        "git submodule -q deinit -f lib",
    ] {
        let lab = Lab::with_repo(&format!(
            "{SUBMODULE}; cd lib; commit own; put code edited; put staged; git add staged"
        ));
        lab.agent_puts("repo/lib", "new", "written");
        let before = (lab.state("repo"), lab.state("repo/lib"));
        lab.agent_runs("repo", loss).says("took away");
        lab.sh("repo", "git upkeep undo");
        assert_eq!((lab.state("repo"), lab.state("repo/lib")), before, "{loss}");
    }
}

#[test]
fn similar_versions_of_a_file_are_packed_and_their_size_is_told() {
    let lab = Lab::with_repo("head -c 1048576 /dev/urandom > data");
    for _ in 0..12 {
        lab.sh("repo", "echo more >> data; git upkeep save");
    }
    let used: u64 = lab
        .sh("repo", "du -sk .git/upkeep | cut -f1")
        .parse()
        .unwrap();
    let listed = lab.run("repo", "git upkeep log --json").json()["bytes"]
        .as_u64()
        .unwrap()
        >> 10;
    assert!(
        used < 4096 && used.abs_diff(listed) < 64,
        "{used} KiB used, {listed} KiB listed"
    );
    let oldest = id_of(lab.entries("repo").last().unwrap());
    assert_eq!(
        lab.sh(
            "repo",
            &format!("git upkeep undo -q {oldest} >&2; wc -c < data")
        ),
        "1048581"
    );
}

#[test]
fn content_that_has_been_packed_is_not_stored_again() {
    let lab = Lab::with_repo("head -c 3145728 /dev/urandom > data; git upkeep save");
    let objects = ".git/upkeep/checkpoints/objects";
    let is_only_packed = format!(
        "ls {objects}/pack/*.pack; test ! -e {objects}/$(git hash-object data | sed 's|..|&/|')"
    );
    let packs = lab.sh("repo", &is_only_packed);
    lab.sh("repo", "cp data copy; git upkeep save");
    assert_eq!(lab.sh("repo", &is_only_packed), packs);
    assert_eq!(lab.entries("repo")[0]["files"], 2);
}

#[test]
fn one_skipped_file_does_not_narrow_the_checkpoint_after_a_write() {
    let lab = Lab::with_repo(
        "dd if=/dev/null of=huge bs=1048576 seek=40; git upkeep save; put README by-a-person",
    );
    lab.agent_puts("repo", "new", "written");
    assert_eq!(lab.entries("repo")[0]["files"], 2);
}

#[test]
fn a_submodule_that_has_moved_on_and_was_removed_comes_back_at_its_old_commit() {
    let lab = Lab::with_repo(SUBMODULE);
    let (before, id) = (lab.state("repo"), lab.save_by_hand("repo"));
    lab.sh("repo", "(cd lib; commit code newer); git commit -qam bump; git submodule -q deinit -f lib; drop lib");
    lab.sh(
        "repo",
        &format!("git upkeep undo {id}; git submodule status | grep '^ '"),
    );
    assert_eq!(lab.state("repo"), before);
}
