//! Caches, and the figures of what a run has freed.

use serde_json::{Value, json};

use super::PRUNE;
use crate::lab::Lab;

const MEBIBYTE: u64 = 1 << 20;
const FILL: &str = "mkdir -p node_modules/p; head -c 2097152 /dev/urandom > node_modules/p/big";

/// `wt` is unmerged, and has two mebibytes in `node_modules`.
fn with_kept_worktree(script: &str) -> Lab {
    Lab::with_merged_worktree(&format!("commit unmerged; {FILL}; {script}"))
}

/// Rounds down, since folders and small files take a little too.
fn mebibytes(bytes: &Value) -> u64 {
    bytes.as_u64().unwrap() / MEBIBYTE
}

/// An agent in `wt` writes a file with its tool, and the hook sees it.
fn agent_writes(lab: &Lab, file: &str) {
    for event in ["PreToolUse", "PostToolUse"] {
        let input = json!({"file_path": lab.path("wt").join(file), "content": "patched\n"});
        let payload = json!({"session_id": "s", "hook_event_name": event, "cwd": lab.path("wt"), "tool_name": "Write", "tool_input": input});
        lab.write("../home/payload", payload.to_string());
        lab.sh(
            "wt",
            &format!("git wt-guard hook < ~/payload; put {file} patched"),
        );
    }
}

#[test]
fn only_the_caches_of_a_kept_worktree_go_and_they_are_named() {
    let lab = with_kept_worktree("put .env secret; put draft; put build/by-hand");
    let work = lab.files("wt", &["node_modules"]);
    assert_eq!(lab.prune("").json()["summary"]["bytes_freed"], 0);
    let estimate = lab.prune("-n --caches").json()["summary"]["bytes_freed"].clone();
    assert!(mebibytes(&estimate) == 2 && lab.exists("wt/node_modules/p/big"));

    lab.run("repo", "git -c wt-prune.caches wt-prune -q --idle 0")
        .exits(0)
        .says(&format!("Deleted caches of worktree: {}", lab.abs("wt")))
        .says("for good: node_modules (2.0 MiB)");
    assert!(!lab.exists("wt/node_modules"));
    assert_eq!(lab.files("wt", &[]), work);
}

#[test]
fn to_delete_its_caches_is_no_use_of_a_worktree() {
    let lab = with_kept_worktree("backdate .; git status -s; backdate ../repo/.git/worktrees");
    lab.sh("repo", "git wt-prune --caches");
    assert!(!lab.exists("wt/node_modules"));
    let item = lab
        .run("repo", "git wt-prune --json")
        .item("worktrees", "wt");
    assert!(item["idle_seconds"].as_u64().unwrap() > 86_400, "{item}");
}

#[test]
fn a_worktree_that_somebody_needs_keeps_its_caches() {
    let lab = with_kept_worktree("");
    for command in [
        "git wt-prune --caches",
        "cd ../wt; git wt-prune --caches --idle 0",
        "git wt-prune --caches --idle 0 --keep wt",
        "git wt-prune --caches --idle 0 --managed",
        "git worktree lock ../wt; git wt-prune --caches --idle 0; git worktree unlock ../wt",
    ] {
        lab.sh("repo", command);
        assert!(lab.exists("wt/node_modules/p/big"), "{command}");
    }
    let _user = lab.sleep_in("wt");
    assert_eq!(lab.kept_for("--caches"), "live");
    assert!(lab.exists("wt/node_modules/p/big"));
}

#[test]
fn a_tracked_or_unignored_file_is_never_a_cache() {
    let lab = with_kept_worktree(
        "put node_modules/p/vendored; git add -f node_modules/p/vendored; git commit -qm vendor
         put node_modules/q/staged; git add -f node_modules/q/staged; put .next/not-ignored
         put ../outside/file; ln -s ../../outside node_modules/link",
    );
    lab.prune("--caches").exits(0);
    for file in [
        "wt/node_modules/p/vendored",
        "wt/node_modules/q/staged",
        "wt/.next/not-ignored",
        "outside/file",
    ] {
        assert!(lab.exists(file), "{file}");
    }
}

#[test]
fn each_ecosystem_is_known_by_its_mark_and_not_by_the_name_alone() {
    let marked = [
        ("bin", "app.csproj"),
        ("obj", "app.fsproj"),
        ("build", "build.gradle.kts"),
        (".build", "Package.swift"),
        ("_build", "mix.exs"),
        ("target", "pom.xml"),
        ("vendor", "vendor/composer/installed.json"),
        ("Pods", "Pods/Manifest.lock"),
        ("out", "out/CMakeCache.txt"),
    ];
    let lab = with_kept_worktree("");
    for (number, (folder, mark)) in marked.iter().enumerate() {
        lab.write(&format!("wt/{number}/{mark}"), "");
        for place in [number.to_string(), format!("plain-{number}")] {
            lab.write(&format!("wt/{place}/.gitignore"), folder);
            lab.write(&format!("wt/{place}/{folder}/file"), "");
        }
    }
    lab.prune("--caches").exits(0);
    for (number, (folder, _)) in marked.iter().enumerate() {
        assert!(!lab.exists(&format!("wt/{number}/{folder}")), "{folder}");
        assert!(
            lab.exists(&format!("wt/plain-{number}/{folder}/file")),
            "{folder}"
        );
    }
}

#[test]
fn a_file_that_an_agent_wrote_in_a_cache_is_work() {
    for (removal, undo) in [
        (format!("{PRUNE} --caches"), "true"),
        (format!("{PRUNE} --unmerged --dirty"), "git wt-prune undo"),
        (
            "git fresh reset -y --ignored ../wt --expect HEAD".into(),
            "git -C ../wt fresh undo -y",
        ),
    ] {
        let lab = with_kept_worktree("");
        agent_writes(&lab, "node_modules/p/patched.js");
        lab.sh("repo", &format!("{removal}; {undo}"));
        assert_eq!(
            lab.read("wt/node_modules/p/patched.js"),
            "patched\n",
            "{removal}"
        );
        assert!(!lab.exists("wt/node_modules/p/big"), "{removal}");
    }
}

#[test]
fn a_dependencys_clone_keeps_a_worktree_only_if_it_has_work_of_its_own() {
    for (work, stays) in [
        ("true", false),
        ("put README edited", true),
        ("put new", true),
        ("commit own", true),
        ("put README x; git stash -q", true),
    ] {
        let lab = Lab::with_merged_worktree(&format!(
            "git clone -q ../repo node_modules/dep; cd node_modules/dep; {work}"
        ));
        lab.prune("--caches --dirty").exits(0);
        assert_eq!(lab.exists("wt/node_modules/dep/README"), stays, "{work}");
    }
}

#[test]
fn a_dependencys_clone_may_borrow_from_a_mirror_in_the_same_cache() {
    Lab::with_merged_worktree(
        "git clone -q --mirror ../repo node_modules/mirror; git clone -q --shared node_modules/mirror node_modules/dep",
    )
    .removes("");
}

#[test]
fn hard_links_count_once_and_only_with_their_last_name() {
    let lab = Lab::with_merged_worktree(&format!(
        "{FILL}; ln node_modules/p/big node_modules/p/twin
         head -c 4194304 /dev/urandom > ../store; ln ../store node_modules/from-store
         mkdir build; head -c 1048576 /dev/urandom > build/by-hand"
    ));
    for options in ["-n --dirty", "--dirty"] {
        let run = lab.prune(options);
        let summary = &run.exits(0).json()["summary"];
        let figures = [
            &run.item("worktrees", "wt")["bytes"],
            &summary["bytes_freed"],
            &summary["bytes_rescued"],
        ];
        assert_eq!(figures.map(mebibytes), [7, 2, 1], "{run}");
    }
}

#[test]
fn the_plain_log_says_what_was_freed_and_what_the_rescue_holds() {
    let lab = Lab::with_merged_worktree(&format!(
        "{FILL}; mkdir build; head -c 1048576 /dev/urandom > build/by-hand"
    ));
    let run = lab.run("repo", &format!("{PRUNE} --dirty"));
    // What the rescue keeps besides the file depends on the filesystem.
    assert_eq!(
        run.exits(0).stderr.replace("1.1 MiB", "1.0 MiB"),
        "note: freed 2.0 MiB, and the rescue holds 1.0 MiB; not rescued: node_modules (2.0 MiB)\n"
    );
}

#[test]
fn a_cache_that_can_only_partly_be_deleted_is_reported_as_it_is() {
    for (script, options, action) in [
        ("commit unmerged", "--caches", "kept"),
        ("true", "", "removed"),
    ] {
        let lab = Lab::with_merged_worktree(&format!("{script}; {FILL}"));
        let Some(nobody) = lab.as_nobody() else {
            return;
        };
        lab.sh(
            "wt",
            "mkdir node_modules/roots; head -c 1048576 /dev/urandom > node_modules/roots/file",
        );
        let run = lab.run("repo", &format!("{nobody} {PRUNE} --json {options}"));
        let item = run
            .exits(1)
            .says("1.0 MiB are left in")
            .item("worktrees", "wt");
        assert_eq!(item["action"], action, "{run}");
        assert_eq!(
            item["branch_removed"],
            !lab.exists("repo/.git/logs/refs/heads/wt") && action == "removed",
            "{run}"
        );
        assert_eq!(mebibytes(&run.json()["summary"]["bytes_freed"]), 2, "{run}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn killed_at_any_step_only_caches_have_gone() {
    let lab = with_kept_worktree("put .env secret; put draft");
    agent_writes(&lab, "node_modules/p/patched.js");
    lab.sh("wt", "put node_modules/q/other");
    let work = lab.files("wt", &["big", "q"]);
    let words = ["git-wt-prune", "--idle", "0", "--caches"];
    let is_halfway = || lab.exists("wt/node_modules/q") != lab.exists("wt/node_modules/p/big");
    lab.kill_at_every_step("repo", &words, is_halfway, |step| {
        assert_eq!(
            lab.files("wt", &["big", "q"]),
            work,
            "killed at step {step}"
        );
    });
}

#[test]
fn a_folder_in_which_cmake_has_merely_run_is_no_cache() {
    let lab = Lab::with_merged_worktree(
        "echo scratch/ >> ../repo/.git/info/exclude; put scratch/CMakeCache.txt; put scratch/repro.c",
    );
    assert_eq!(lab.kept_for("--caches"), "ignored");
    assert!(lab.exists("wt/scratch/repro.c"));
}

#[test]
fn the_rescue_is_counted_with_the_copy_in_its_stash() {
    let lab = Lab::with_merged_worktree("head -c 1048576 /dev/urandom > untracked");
    let summary = &lab.prune("--dirty").json()["summary"];
    assert_eq!(
        [&summary["bytes_freed"], &summary["bytes_rescued"]].map(mebibytes),
        [0, 2]
    );
}
