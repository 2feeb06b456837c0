//! Makes the stored state, by running a release's binaries.
//!
//! ```sh
//! UPKEEP_TEST_RELEASE=/folder/of/its/binaries cargo test --test released capture -- --ignored --nocapture
//! ```
//!
//! The result goes to the build folder. A release with a new format copies it to a new folder in `tests/formats`.

use std::path::Path;

use super::{DESCRIBE, archive, hook, packing};
use crate::lab::Lab;

/// `repo` with a history, a submodule and an upstream. Git's sample hooks would only take room.
const START: &str = r#"
mkdir before $TMPDIR/template; export GIT_TEMPLATE_DIR=$TMPDIR/template
git init -q lib; (cd lib; commit code)
git init -q repo; cd repo; git config upkeep.rescueExpire never
put .gitignore $'.env\n*.log'; for name in README clash gone staged old.py; do put $name; done; git add .; git commit -qm start
drop old.py; git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q; git branch -qu origin/main
"#;

/// Uncommitted work of each kind.
const WORK: &str = r#"
put staged one; git add staged; put staged two; put README edited; rm gone; put new/tool; chmod 755 new/tool; ln -s README link
"#;

const PRIVATE: &str = "put .env secret; chmod 600 .env; backdate .env";

/// Runs `script` in `dir`, and notes under `name` what the checkout then is.
fn prepare(lab: &Lab, dir: &str, name: &str, script: &str) {
    lab.sh(dir, script);
    lab.write(&format!("before/{name}"), lab.sh(dir, DESCRIBE));
}

fn add_worktree(lab: &Lab, name: &str) {
    lab.sh(
        "repo",
        &format!("git worktree add -q --track -b {name} ../{name} origin/main"),
    );
}

fn resets(lab: &Lab) {
    let merge = "git switch -qc side; commit clash side; git switch -q main; commit clash ours; git merge side || true
        git branch -qD side";
    let hidden = "git update-index --assume-unchanged .gitignore; echo hidden >> .gitignore";
    prepare(
        lab,
        "repo",
        "reset",
        &format!("{merge}{WORK}{PRIVATE}; {hidden}"),
    );
    lab.sh("repo", "git fresh reset -y --ignored");

    add_worktree(lab, "undone");
    prepare(lab, "undone", "undone-first", "put first");
    lab.sh("undone", "git fresh reset -y");
    prepare(
        lab,
        "undone",
        "undone-second",
        &format!("commit second{WORK}"),
    );
    lab.sh("undone", "git fresh undo");

    add_worktree(lab, "super");
    lab.sh("super", "GIT_TEMPLATE_DIR=$TMPDIR/template git submodule -q add ../lib; git commit -qm lib; git push -qu origin super");
    prepare(
        lab,
        "super/lib",
        "submodule",
        "commit own; put code edited; put new",
    );
    prepare(lab, "super", "super", "put README edited");
    lab.sh("super", "git fresh reset -y");
}

fn checkpoints(lab: &Lab) {
    for name in ["live", "vanished", "restored"] {
        add_worktree(lab, name);
        prepare(lab, name, name, &format!("commit {name}{WORK}{PRIVATE}"));
        hook(
            lab,
            "git wt-guard hook",
            "PostToolUse",
            &format!("{name}/.env"),
        )
        .is_silent();
    }
    lab.sh("repo", "git worktree remove --force ../vanished; rm -r ../restored; git wt-guard restore ../restored");
}

fn memory_and_log(lab: &Lab) {
    lab.sh("repo", "git worktree add -q -b topic ../remembered");
    prepare(lab, "remembered", "remembered", "commit topic");
    hook(lab, "git wt-guard hook", "PreToolUse", "remembered/file").is_silent();
    lab.sh("repo", "git worktree remove ../remembered");
    hook(lab, "git wt-guard hook", "PreToolUse", "remembered/file").exits(2);
    lab.run(".", "git wt-guard hook").exits(2);
}

fn override_and_catalog(lab: &Lab) {
    lab.sh(
        "repo",
        r#"put ../ticket.md 'Bring back old.py'; git fresh allow --ticket ../ticket.md --reason 'needed again' old.py
        put .agent/index.json '{"head": "0000000", "summary": "by another tool"}'; git fresh catalog"#,
    );
}

fn hooks(lab: &Lab) {
    for (name, option) in [("plain", ""), ("checkpoints", "--checkpoints")] {
        let install = format!("git wt-guard install --agent claude,codex,gemini {option}");
        lab.sh(
            ".",
            &format!(
                r#"git init -q --template= projects/{name}
                for top in users projects; do put $top/{name}/.claude/settings.json '{{"model": "mine"}}'; done
                HOME=$LAB/users/{name} {install}; cd projects/{name}; {install} --project"#
            ),
        );
    }
}

fn removals(lab: &Lab) {
    add_worktree(lab, "pruned");
    let pinned = "git switch -q --detach; commit in-the-reflog; git switch -q --detach pruned
        commit under-a-ref; git update-ref refs/worktree/mine HEAD; git switch -q pruned";
    let settings = "git config branch.pruned.description mine";
    prepare(
        lab,
        "pruned",
        "pruned",
        &format!("{pinned}; {settings}{WORK}{PRIVATE}"),
    );
    lab.sh("repo", "git wt-prune --idle 0 --dirty ../pruned");

    add_worktree(lab, "missing");
    prepare(
        lab,
        "missing",
        "missing",
        &format!("git switch -q --detach; commit unique{WORK}"),
    );
    lab.sh(
        "repo",
        "mv ../missing ../away; git -c wt-prune.missingIdle=0 wt-prune --idle 0 ../missing",
    );

    add_worktree(lab, "awaited");
    lab.sh(
        "repo",
        "rm -r ../awaited; backdate .git/worktrees/awaited; git wt-prune ../awaited",
    );
}

/// Kills a run of `git wt-prune` as soon as the shell test `moment` holds.
fn interrupt(lab: &Lab, dir: &str, arguments: &[&str], moment: &str) {
    let words = [&["git-wt-prune"], arguments].concat();
    let mut is_killed = false;
    lab.step_through(dir, &words, |_| {
        is_killed |= lab.run(dir, moment).code == 0;
        !is_killed
    });
    assert!(is_killed, "{moment}");
}

/// The next run settles a journal, so each one needs a repository of its own.
fn journals(lab: &Lab) {
    for name in ["early", "undoing"] {
        lab.sh(
            ".",
            &format!(
                "git clone -q --template= origin.git {name}/repo; cd {name}/repo
                git config upkeep.rescueExpire never; git worktree add -q ../wt"
            ),
        );
        prepare(
            lab,
            &format!("{name}/wt"),
            name,
            &format!("{WORK}{PRIVATE}"),
        );
    }
    let remove = ["--idle", "0", "--dirty"];
    interrupt(lab, "early/repo", &remove, "[ ! -e ../wt ]");
    lab.sh("undoing/repo", "git wt-prune --idle 0 --dirty");
    interrupt(
        lab,
        "undoing/repo",
        &["undo"],
        "[ -e ../.upkeep-transit-*/README ]",
    );

    add_worktree(lab, "late");
    prepare(lab, "late", "late", &format!("{WORK}{PRIVATE}"));
    let arguments = [&remove[..], &["../late"]].concat();
    interrupt(lab, "repo", &arguments, "[ ! -e .git/worktrees/late ]");
}

#[test]
#[ignore = "it makes a fixture"]
fn capture() {
    let mut lab = Lab::with_default_formats();
    if let Some(release) = std::env::var_os("UPKEEP_TEST_RELEASE") {
        lab.bin = release.into();
    }
    lab.bin = lab.bin.canonicalize().unwrap();
    lab.sh(".", START);
    resets(&lab);
    checkpoints(&lab);
    memory_and_log(&lab);
    override_and_catalog(&lab);
    hooks(&lab);
    removals(&lab);
    journals(&lab);

    let text = packing::pack(&lab);
    let top = lab.root.parent().unwrap().to_str().unwrap();
    assert!(!text.contains(top), "a path has no placeholder");
    let mut copy = Lab::with_default_formats();
    archive::unpack(&copy, &text);
    copy.bin = copy.root.with_file_name("bin");
    assert!(packing::pack(&copy) == text, "the text does not round-trip");

    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("lab.txt");
    std::fs::write(&file, text).unwrap();
    println!("wrote {}", file.display());
}
