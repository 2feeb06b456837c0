//! The reckoning at the end. Root runs once more, to settle what its killed runs have left. The owner does the rest.

use std::collections::HashSet;

use serde_json::Value;

use crate::world::World;

const REPOSITORIES: &str = "ls -d repo job slots/*/clone projects/*/lender projects/*/clone";

/// Gives each piece of work that is in a file, in a repository, or in what an entry of the timeline brings back.
pub fn all_work(world: &World) -> HashSet<String> {
    world.lab.sh(".", "git wt-prune --all --idle never");
    world.sh(".", "git -C repo wt-prune --idle never; git alternates-fix --all slots; rm -rf slots/attic slots/*/lender");
    let mut found = HashSet::new();
    let mut add = |text: String| {
        found.extend(
            text.lines()
                .filter(|line| line.starts_with("work-"))
                .map(str::to_owned),
        )
    };
    add(world.sh(".", "grep -rah --exclude-dir=.git '^work-' . || true"));
    for repo in world.sh(".", REPOSITORIES).lines() {
        add(world.sh(
            repo,
            "set -o pipefail; git reflog expire --expire=now --all; git gc -q --force --prune=now; git fsck --no-dangling >&2
             git rev-list --objects --no-object-names --branches --tags --indexed-objects $(git worktree list --porcelain | sed -n 's/^HEAD //p') |
             git cat-file --batch",
        ));
        let log = world
            .run(repo, "git upkeep log --all . --json")
            .exits(0)
            .json();
        assert_eq!(log["unreadable"], Value::Array(Vec::new()));
        for entry in log["entries"].as_array().unwrap() {
            add(restore(world, repo, entry));
            world.count("entries restored", 1);
        }
    }
    found
}

/// Gives the lines in the files, the index and the history of what comes back.
fn restore(world: &World, repo: &str, entry: &Value) -> String {
    let id = entry["id"].as_str().unwrap();
    let script = match entry["kind"].as_str().unwrap() {
        "branch" => format!("git upkeep undo {id}; git log -p {} | sed 's/^+//'", entry["head"]),
        "repair" => return undo_repair(world, repo, id),
        _ => format!(
            "git upkeep undo {id} --to ~/back; cd ~/back
             grep -rah --exclude=.git '^work-' . || true; git grep -h --cached '^work-' || true; git log -p | sed 's/^+//'
             cd $LAB/{repo}; git worktree remove --force ~/back"
        ),
    };
    world.sh(repo, &script)
}

/// A repair has saved a link or a setting that no longer works. We bring that back and give it, and then put the one
/// that works in its place again, since the other entries need it.
fn undo_repair(world: &World, repo: &str, id: &str) -> String {
    let shown = world.run(repo, &format!("git upkeep show {id} --json"));
    let shown = shown.exits(0).json();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let undo = format!("git upkeep undo {id} >&2");
    let file = match shown["files"][0]["path"].as_str() {
        // The file is as the entry has it, so the undo has nothing to change.
        None => return world.sh(repo, &undo),
        Some(".git") => format!("{}/.git", text(&shown["worktree"])),
        Some(path) => format!(".git/{path}"),
    };
    let back = world.sh(
        repo,
        &format!(
            "if [ -e {file} ]; then cp {file} ~/works; fi
             {undo}; cat {file}
             if [ -e ~/works ]; then mv -f ~/works {file}; else rm -f {file}; fi"
        ),
    );
    let patch = text(&shown["patch"]);
    let changes = patch.lines().skip_while(|line| !line.starts_with("@@"));
    for line in changes.filter_map(|line| line.strip_prefix('+')) {
        assert!(back.contains(line.trim()), "{file} lacks {line}: {back}");
        world.count("lines of repairs restored", 1);
    }
    back
}
