//! What a release has stored must open in every later one. The files in `tests/formats` are never edited.
//!
//! In them, `@LAB@`, `@HEAD@` and `@STASH@` stand for the folder and the commits of the test, and `@STAGED@`
//! and `@RESCUED@` for the blobs that hold those words. `@INODE@` is the number of a folder that has moved.

use serde_json::{Value, json};

use crate::lab::Lab;

const ID: &str = "20240506-120000-0001";

impl Lab {
    /// Puts a fixture in its place.
    fn stored(&self, fixture: &str, place: &str) {
        self.stored_in_version(1, fixture, place);
    }

    fn stored_in_version(&self, version: u8, fixture: &str, place: &str) {
        let blob = |word: &str| self.sh("repo", &format!("echo {word} | git hash-object --stdin"));
        let text = std::fs::read_to_string(format!(
            "{}/tests/formats/v{version}/{fixture}",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap();
        let stash = self.sh(
            "repo",
            &format!("git rev-parse -q --verify refs/upkeep/{ID}/changes || true"),
        );
        self.write(
            place,
            text.replace("@LAB@", &self.abs("."))
                .replace("@HEAD@", &self.head("repo"))
                .replace("@STAGED@", &blob("staged"))
                .replace("@RESCUED@", &blob("rescued"))
                .replace("@STASH@", &stash),
        );
    }

    /// A rescue whose folder `script` fills, with `$R` for that folder.
    fn rescue(fixture: &str, script: &str) -> Self {
        let stash = format!(
            "put README rescued; git update-ref refs/upkeep/{ID}/changes $(git stash create); git checkout -q README"
        );
        let lab = Self::with_repo(&format!(
            "git config upkeep.rescueExpire never; {stash}; R=$LAB/repo/.git/upkeep/rescues/{ID}; mkdir -p $R; {script}"
        ));
        lab.stored(
            fixture,
            &format!("repo/.git/upkeep/rescues/{ID}/manifest.json"),
        );
        lab
    }
}

const REMOVED: &str = "git worktree add -q ../wt; mv .git/worktrees/wt $R/admin; put $R/files/README rescued; put $R/files/$'\\xff'";

#[test]
fn a_rescue_of_a_reset() {
    let lab = Lab::rescue(
        "reset.json",
        "put $R/files/README rescued; mkdir $R/admin; cp .git/index $R/admin",
    );
    assert_eq!(
        lab.sh("repo", "git fresh undo -q >&2; cat README"),
        "rescued"
    );
}

#[test]
fn a_rescue_of_a_removal_and_its_journal() {
    let lab = Lab::rescue(
        "prune.json",
        &format!("{REMOVED}; mv ../wt ../.upkeep-transit-{ID}"),
    );
    lab.stored(
        "journal.json",
        &format!("repo/.git/upkeep/journal/{ID}.json"),
    );
    lab.run("repo", "git wt-prune; ls -A ..; git branch")
        .exits(0)
        .says("Finished the interrupted removal")
        .omits("transit")
        .omits("  wt");
    assert_eq!(
        lab.sh(
            "repo",
            "git wt-prune undo >&2; cd ../wt; cat README; ls $'\\xff' >&2; git config branch.wt.description"
        ),
        "rescued\nmine"
    );
}

#[test]
fn a_checkpoint() {
    let lab = Lab::rescue("checkpoint.json", "git branch wt; put $R/files/.env secret");
    assert_eq!(
        lab.sh(
            "repo",
            "git wt-guard restore ../wt >&2; cat ../wt/README ../wt/.env"
        ),
        "rescued\nsecret"
    );
}

const WORK_OF_VERSION_2: &str = "git status --porcelain; cat README new";

#[test]
fn a_rescue_of_version_2() {
    let lab = Lab::rescue(
        "reset.json",
        "put $R/files/README rescued; put $R/files/new staged; echo staged | git hash-object -w --stdin",
    );
    let folder = format!("repo/.git/upkeep/rescues/{ID}");
    lab.stored_in_version(2, "reset.json", &format!("{folder}/manifest.json"));
    lab.stored_in_version(2, "reset-snapshot.json", &format!("{folder}/snapshot.json"));
    assert_eq!(
        lab.sh("repo", &format!("git upkeep undo >&2; {WORK_OF_VERSION_2}")),
        "M README\nA  new\nrescued\nstaged"
    );
}

#[test]
fn a_checkpoint_of_version_2() {
    let lab = Lab::with_repo("mkdir -p .git/upkeep/checkpoints/objects");
    lab.stored_in_version(2, "checkpoint-snapshot.json", "snapshot.json");
    let commit = lab.sh(
        "repo",
        r"export GIT_OBJECT_DIRECTORY=.git/upkeep/checkpoints/objects
          for word in staged rescued; do echo $word | git hash-object -w --stdin >&2; done
          git commit-tree -m saved $(printf '100644 blob %s\tsnapshot.json' $(git hash-object -w ../snapshot.json) | git mktree)",
    );
    let log = "repo/.git/upkeep/checkpoints/log.jsonl";
    lab.stored_in_version(2, "checkpoint.jsonl", log);
    lab.write(
        log,
        lab.read(log)
            .replace(r#""commit":"""#, &format!(r#""commit":"{commit}""#)),
    );
    assert_eq!(
        lab.sh(
            "repo",
            &format!("git upkeep undo {ID} >&2; {WORK_OF_VERSION_2}")
        ),
        "M README\nA  new\nrescued\nstaged"
    );
}

#[test]
fn an_override() {
    let lab = Lab::with_repo("commit old.py; drop old.py; put ../ticket 'Bring back old.py'");
    lab.stored(
        "override.jsonl",
        "repo/.git/upkeep/overrides/2ac587d39bdd8a5c5689a1ea3de602db3e439e20675af8b5ea585f2ea130557d.jsonl",
    );
    lab.run("repo", "git fresh --ticket ../ticket")
        .exits(0)
        .says("on 2024-05-06: needed again");
}

#[test]
fn a_catalog_as_it_is_read_and_written() {
    let lab = Lab::with_repo("");
    lab.stored("catalog.json", "repo/.agent/index.json");
    let stored: Value = serde_json::from_str(&lab.read("repo/.agent/index.json")).unwrap();
    lab.run("repo", "git fresh; git fresh catalog").exits(0);
    assert_eq!(
        serde_json::from_str::<Value>(&lab.read("repo/.agent/index.json")).unwrap(),
        stored
    );
}

#[test]
fn the_record_of_missing_folders() {
    let lab = Lab::with_repo("git worktree add -q ../wt; rm -r ../wt; backdate .git/worktrees");
    lab.stored("missing.json", "repo/.git/upkeep/missing.json");
    lab.run("repo", "git wt-prune")
        .exits(0)
        .says("removed_worktrees=1");
}

#[test]
fn the_event_log_and_a_conversations_memory() {
    let lab = Lab::with_repo("git branch topic");
    lab.stored(
        "events.jsonl",
        "../home/.local/state/git-upkeep/events.jsonl",
    );
    lab.stored(
        "session.jsonl",
        "../home/.local/state/git-upkeep/sessions/e8bc163c82eee18733288c7d4ac636db.jsonl",
    );
    assert_eq!(
        lab.run(".", "git wt-guard log --json")
            .item("events", "file")["branch"],
        "topic"
    );
    lab.write(
        "payload",
        json!({"session_id": "s1", "tool_name": "Write", "tool_input": {"file_path": "wt/file"}})
            .to_string(),
    );
    lab.run(".", "git wt-guard hook < payload")
        .exits(2)
        .says("on the branch topic");
}

#[test]
fn an_installed_hook() {
    let lab = Lab::with_repo("");
    lab.stored("claude-settings.json", "repo/.claude/settings.json");
    lab.run(
        "repo",
        "git wt-guard install --project --agent claude --checkpoints",
    )
    .exits(0)
    .says("claude: installed");
    let upgraded = lab.read("repo/.claude/settings.json");
    assert_eq!(upgraded.matches("wt-guard hook").count(), 7);
    assert_eq!(
        upgraded
            .matches("wt-guard hook --rules --checkpoints")
            .count(),
        7
    );
    lab.stored("claude-settings.json", "repo/.claude/settings.json");
    assert_eq!(
        lab.sh(
            "repo",
            "git wt-guard uninstall -q --project; cat .claude/settings.json"
        ),
        "{}"
    );
}

#[test]
fn the_record_of_a_setup_and_the_log_of_runs() {
    let lab = Lab::with_cron("put ../page.1; put ~/crontab '17 * * * * job # git upkeep setup'");
    lab.stored("claude-settings.json", "agent/settings.json");
    lab.stored("setup.json", "../home/.config/git-upkeep/setup.json");
    lab.stored("runs.jsonl", "../home/.local/state/git-upkeep/runs.jsonl");
    lab.run("repo", "git upkeep")
        .says("hourly by cron")
        .says("removed 3 worktrees");
    assert_eq!(
        lab.sh(".", "git upkeep setup --remove -yq >&2; cat ~/crontab; ls"),
        "repo"
    );
}

#[test]
fn the_journal_of_a_move() {
    let lab = Lab::with_repo(
        "cd ..; git clone -q repo old; git clone -q --shared old clone; git -C clone remote set-url origin $LAB/old; git -C old worktree add -q ../wt; mv old new",
    );
    lab.stored("move.json", "move.json");
    let install = "folder=~/.local/state/git-upkeep/moves; mkdir -p $folder; name=$(printf %s $LAB/old | shasum -a 256 | cut -c1-32)
        sed \"s/@INODE@/$(ls -di new | awk '{print $1}')/\" move.json > $folder/$name.json";
    lab.sh(".", install);
    lab.run(".", "git upkeep mend")
        .exits(0)
        .says("finished the move");
    lab.sh(
        ".",
        "git -C clone fetch -q; git -C clone fsck; git -C wt status; git upkeep --all",
    );
}

#[test]
fn a_later_format_is_refused_and_never_dropped() {
    let lab = Lab::rescue("prune.json", REMOVED);
    let manifest = format!("repo/.git/upkeep/rescues/{ID}/manifest.json");
    lab.write(
        &manifest,
        lab.read(&manifest)
            .replace("\"version\":1", "\"version\":3"),
    );
    lab.run(
        "repo",
        &format!("git -c upkeep.rescueExpire=0 wt-prune; git wt-prune undo {ID}"),
    )
    .exits(1)
    .says("upgrade git-upkeep");
    assert!(lab.exists(&manifest));
}
