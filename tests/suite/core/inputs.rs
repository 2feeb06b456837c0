//! Typed words, saved lists, and stray files.

use super::PRUNE;
use crate::lab::Lab;

#[test]
fn a_mistyped_verb_is_refused_and_a_path_of_that_name_can_still_be_tested() {
    let lab = Lab::with_repo("mkdir status");
    lab.run("repo", "git wt-guard instal")
        .exits(2)
        .says("instal is not a verb")
        .says("`git wt-guard check instal`");
    lab.run(
        "repo",
        "git wt-guard check instal; git wt-guard status; git wt-guard ./instal",
    )
    .exits(0);
    lab.run("repo", "git fresh rest").exits(9);
    lab.run("repo", "git wt-prune udno").exits(1);
}

#[test]
fn utf16_is_read_with_its_mark_and_refused_without() {
    for name in ["plain/old.txt", "отчёты/старый.txt", "報告/古い.txt"] {
        let lab = Lab::with_repo(&format!("commit {name}; drop {name}"));
        for order in ["LE", "BE"] {
            let check = |mark: &str| {
                let list = format!("printf '{mark}{name}\\n' | iconv -f UTF-8 -t UTF-16{order}");
                lab.run("repo", &format!("{list} | git fresh"))
            };
            check("\u{feff}").exits(14);
            check("").exits(1).says("UTF-16 with no byte order mark");
        }
    }
}

#[test]
fn a_stray_file_in_any_of_our_folders_is_passed_over() {
    let lab = Lab::with_clones("git worktree add -q ../wt; git wt-prune --idle 0");
    let litter = "cd .git/upkeep; mkdir -p cache journal locks overrides
                  for folder in . */ ../worktrees; do mkdir -p $folder; printf '\\0\\1' > $folder/.DS_Store; backdate $folder/.DS_Store; done";
    lab.sh("repo", litter);
    for command in [
        PRUNE,
        "git wt-prune undo --list",
        "git wt-prune undo",
        "git fresh reset -y",
        "git wt-guard",
    ] {
        lab.run("repo", command).exits(0).omits("DS_Store");
    }
    assert!(lab.exists("wt") && lab.exists("repo/.git/upkeep/rescues/.DS_Store"));
}

#[test]
fn the_hint_after_an_audit_repairs_however_the_dry_run_was_asked_for() {
    for flags in ["-n", "--dry-run", "-nv", "-vn"] {
        let lab = Lab::with_repo("git clone -q --shared . ../borrower; cd ..; mv repo moved");
        let audit = lab.run(".", &format!("git alternates-fix {flags} --all"));
        let hint = audit.exits(1).stderr.split('`').nth(1).unwrap();
        lab.run(".", hint).exits(0).says("1 repaired");
    }
}
