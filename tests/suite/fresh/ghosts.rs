use super::{DELETED, GHOST_FAULT};
use crate::lab::Lab;

/// Makes `~/patch` of what `script` changes, and leaves the worktree clean.
fn patch_of(lab: &Lab, script: &str) {
    lab.sh(
        "repo",
        &format!("{script}; git add -A; git diff --cached --binary --no-renames > ~/patch; git reset -q --hard"),
    );
}

#[test]
fn catches_a_deleted_file_copied_forward_under_a_new_name() {
    let lab = Lab::with_repo(DELETED);
    patch_of(&lab, "cp ~/ghost src/helpers/parse_dt.py");
    let patches = [
        "cat ~/patch",
        r"sed 's/$/\r/' ~/patch",
        "iconv -f utf-8 -t utf-16 ~/patch",
        "grep -vE '^(diff|new|index) ' ~/patch",
        "echo '*** Begin Patch'; echo '*** Add File: src/helpers/parse_dt.py'; sed 's/^/+/' ~/ghost; echo '*** End Patch'",
    ];
    let words = "src/helpers/parse_dt.py is a copy of src/helpers/parse_date.py, deleted in";
    for patch in patches {
        lab.run("repo", &format!("({patch}) | git fresh --patch -"))
            .exits(14)
            .prints(GHOST_FAULT)
            .says(words)
            .says("on 2024-05-06");
    }
    lab.run("repo", "cp ~/ghost src/helpers/parse_dt.py; git fresh")
        .exits(11)
        .prints(GHOST_FAULT)
        .says(words);
    lab.run("repo", "git add -A; git fresh --skip dirty")
        .exits(14);
}

#[test]
fn ninety_percent_is_a_fault_and_sixty_a_warning() {
    let lab = Lab::with_repo(DELETED);
    for (kept, exit, warned) in [(19, 14, true), (14, 0, true), (8, 0, false)] {
        patch_of(
            &lab,
            &format!("(head -{kept} ~/ghost; text else {}) > new.py", 20 - kept),
        );
        let run = lab.run("repo", "git fresh --patch ~/patch");
        assert_eq!(
            run.exits(exit)
                .stderr
                .contains("% like src/helpers/parse_date.py"),
            warned,
            "{run}"
        );
    }
}

#[test]
fn tiny_files_live_content_and_moves_are_no_resurrection() {
    for (history, change) in [
        (
            "commit __init__.py 'import os'; drop __init__.py",
            "put pkg/__init__.py 'import os'",
        ),
        (r#"commit twin.py "$(cat ~/ghost)""#, "cp ~/ghost new.py"),
        (
            r#"commit now.py "$(head -15 ~/ghost)""#,
            "rm now.py; cp ~/ghost new.py",
        ),
    ] {
        let lab = Lab::with_repo(&format!("{DELETED}; {history}"));
        patch_of(&lab, change);
        lab.run("repo", "git fresh --patch ~/patch")
            .exits(0)
            .omits("deleted in");
    }
}

#[test]
fn a_binary_file_is_known_by_its_id() {
    let lab = Lab::with_repo(
        "head -c 3000000 /dev/urandom > ~/blob; cp ~/blob logo; git add logo; git commit -qm logo; drop logo",
    );
    patch_of(&lab, "cp ~/blob icon");
    lab.run("repo", "git fresh --patch ~/patch")
        .exits(14)
        .says("icon is a copy of logo");
    lab.run("repo", "cp ~/blob icon; git fresh")
        .exits(11)
        .says("icon is a copy of logo");
}

#[test]
fn a_patch_that_edits_a_deleted_path_fails() {
    let patch = r"printf '*** Begin Patch\n*** Update File: src/helpers/parse_date.py\n@@\n-a\n+b\n*** End Patch\n'";
    Lab::with_repo(DELETED)
        .run("repo", &format!("{patch} | git fresh --patch -"))
        .exits(14)
        .prints(GHOST_FAULT);
}

#[test]
fn a_ghost_that_was_committed_and_pushed_is_named() {
    let lab = Lab::with_clones(&format!("{DELETED}; git push -q; git switch -qc topic"));
    lab.sh("repo", "cp ~/ghost copy.py; cp ~/ghost src/helpers/parse_date.py; git add -A; git commit -qm back; git push -qu origin topic");
    lab.run("repo", "git fresh")
        .exits(0)
        .says("the committed file copy.py is a copy of")
        .says("parse_date.py is back");
    lab.run("repo", "git fresh --base origin/main")
        .exits(14)
        .prints(GHOST_FAULT);
}

#[test]
fn an_ignored_ghost_is_a_warning() {
    let lab = Lab::with_repo(&format!("{DELETED}; commit .gitignore 'parse_*'"));
    for (make, file, words) in [
        ("put", "parse_date.py", "is back"),
        ("cp ~/ghost", "parse_dt.py", "is a copy"),
        ("put", "parse_date.pyc", "can still be imported"),
    ] {
        lab.run(
            "repo",
            &format!("rm -f src/helpers/parse_*; {make} src/helpers/{file}; git fresh --path new"),
        )
        .exits(0)
        .says(words);
    }
}

#[test]
fn a_ticket_that_cites_a_deleted_path_fails() {
    let lab = Lab::with_repo(&format!(
        "{DELETED}; commit keep.py; drop keep.py; commit build; drop build"
    ));
    for text in [
        "Rename `src/helpers/parse_date.py`.",
        "see parse_date.py:12",
        "https://example.com/r/blob/main/src/helpers/parse_date.py#L3",
    ] {
        lab.write("ticket", text);
        lab.run("repo", "git fresh --ticket ../ticket")
            .exits(14)
            .prints(GHOST_FAULT)
            .says("the ticket cites");
    }
    lab.write("ticket", "Fix the build in src/helpers/keep.py and add src/new.py, e.g. like other/parse_date.py.bak");
    lab.run("repo", "git fresh --ticket ../ticket")
        .exits(0)
        .omits("cites");
}

#[test]
fn an_override_holds_for_its_ticket_and_its_paths_only() {
    let lab = Lab::with_repo(&format!(
        "{DELETED}; commit other.py; drop other.py; git worktree add -q ../linked"
    ));
    lab.write("ticket", "Bring back\nsrc/helpers/parse_date.py\n");
    lab.write("windows", "\u{feff}Bring back\r\nsrc/helpers/parse_date.py");
    lab.write("another", "Also src/helpers/parse_date.py\n");
    lab.run(
        "linked",
        "git fresh allow --ticket ../ticket --reason ' ' a",
    )
    .exits(2);
    lab.sh(
        "linked",
        "git fresh allow --ticket ../ticket --reason 'needed again' src/helpers/parse_date.py; git worktree remove .",
    );

    let allowed = "allowed by Test <test@example.com> on ";
    lab.run(
        "repo",
        "git fresh --ticket ../windows --path src/helpers/parse_date.py",
    )
    .exits(0)
    .says(allowed)
    .says("needed again");
    lab.run("repo", "git fresh --ticket ../ticket --path other.py")
        .exits(14)
        .prints("FAIL: planned path deleted at HEAD: other.py");
    lab.run("repo", "git fresh --ticket ../another").exits(14);
    lab.run("repo", "git fresh --path src/helpers/parse_date.py")
        .exits(14);
}
