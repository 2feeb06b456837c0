//! The man pages and completions: that the committed ones are current, and that they work behind `git`.

use std::path::Path;

use crate::lab::{Lab, bin_dir, skip};

/// Each folder of the project, and where its files are installed.
const PLACES: [(&str, &str); 5] = [
    ("man", "man/man1"),
    ("completions/bash", "bash-completion/completions"),
    ("completions/zsh", "zsh/site-functions"),
    ("completions/fish", "fish/vendor_completions.d"),
    ("completions/fish-conf", "fish/vendor_conf.d"),
];

#[test]
fn the_committed_files_are_current() {
    let lab = Lab::new();
    lab.sh(".", "git fresh --install-manual prefix");
    for (committed, installed) in PLACES {
        let committed = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(committed)
            .display()
            .to_string();
        if std::env::var_os("UPKEEP_TEST_UPDATE").is_some() {
            lab.sh(
                ".",
                &format!("mkdir -p '{committed}'; cp prefix/share/{installed}/* '{committed}'"),
            );
        }
        let run = lab.run(
            ".",
            &format!("diff -ru '{committed}' prefix/share/{installed}"),
        );
        assert_eq!(
            run.code, 0,
            "stale; run `UPKEEP_TEST_UPDATE=1 cargo test manual`\n{run}"
        );
    }
    for page in lab.files("prefix/share/man", &[]).values() {
        assert!(
            [
                "DESCRIPTION",
                "EXAMPLES",
                "EXIT STATUS",
                "SETTINGS",
                "FILES"
            ]
            .iter()
            .all(|section| page.contains(section))
        );
    }
}

/// As after `cargo install`, with nothing else set up. `None` where `needed` fails.
fn installed(needed: &str) -> Option<Lab> {
    let lab = Lab::with_repo("");
    if lab.run(".", needed).code != 0 {
        skip(&format!("it needs `{needed}` to succeed"));
        return None;
    }
    let built = bin_dir().display();
    lab.sh(
        ".",
        &format!(
            "mkdir -p ~/.cargo/bin; cp '{built}/git-wt-prune' ~/.cargo/bin; ~/.cargo/bin/git-wt-prune --install-manual"
        ),
    );
    Some(lab)
}

/// Types each line with a tab at its end, and expects its completion.
fn completes(lab: &Lab, shell: &str) {
    for (typed, completed) in [
        ("git wt-prune --keep-b", "--keep-branches"),
        ("git -C . fresh reset --ign", "--ignored"),
        ("git wt-guard unins", "uninstall"),
        ("git wt-guard install --agent ge", "gemini"),
        ("git alternates-fix --rep", "--repack"),
    ] {
        lab.sh(".", "rm -f ~/ran");
        let mut terminal = lab.terminal("repo", shell);
        terminal.shows("ready>");
        // The shell does not echo, so the finished line is made into a command that records it.
        terminal
            .press(&format!("{typed}\t\x01echo \x05 > ~/ran; exit\r"))
            .exits(0);
        assert!(
            lab.read("../home/ran").trim().ends_with(completed),
            "{shell}: {typed}: {}",
            lab.read("../home/ran")
        );
    }
}

#[test]
fn help_opens_the_man_page() {
    let Some(lab) = installed("man -w man") else {
        return;
    };
    lab.run(".", "PATH=~/.cargo/bin:$PATH git fresh --help")
        .exits(0)
        .says("EXIT STATUS")
        .says("--paths-from");
}

#[test]
fn bash_completes() {
    let Some(lab) = installed(
        "ls /usr/share/bash-completion/bash_completion /usr/share/bash-completion/completions/git",
    ) else {
        return;
    };
    lab.write(
        "../home/.bashrc",
        ". /usr/share/bash-completion/bash_completion; PS1='ready>'",
    );
    completes(&lab, "bash -i");
}

#[test]
fn zsh_completes() {
    let Some(lab) = installed("command -v zsh") else {
        return;
    };
    lab.write(
        "../home/.zshrc",
        "fpath+=(~/.local/share/zsh/site-functions); autoload -U compinit; compinit -u; bindkey -e; PS1='ready>'",
    );
    completes(&lab, "zsh -di");
}

#[test]
fn fish_completes() {
    let Some(lab) = installed("command -v fish") else {
        return;
    };
    for (typed, offered) in [
        ("git wt-prune --keep-b", "--keep-branches"),
        ("git -C . fresh reset --ign", "--ignored"),
        ("git wt-guard ", "uninstall"),
    ] {
        lab.run("repo", &format!("fish -c 'complete -C \"{typed}\"'"))
            .exits(0)
            .says(offered);
    }
}

/// The first `sh` block after a heading of a page in `docs/`.
fn recipe(page: &str, heading: &str) -> String {
    let text =
        std::fs::read_to_string(format!("{}/docs/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    text.split_once(heading)
        .unwrap()
        .1
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("sh")
        .unwrap()
        .to_owned()
}

#[test]
fn the_job_wrapper_of_the_recipes_works() {
    let lab = Lab::with_clones(
        "commit job.sh '#!/bin/sh\nls'; chmod +x job.sh; git commit -qam mode; put leftover",
    );
    lab.sh(".", "put ticket.md 'Add a file'");
    let job = format!(
        "checkout=repo; commit={}; {}",
        lab.head("repo"),
        recipe("recipes.md", "## A job wrapper")
    );
    assert_eq!(lab.sh(".", &job), "README\njob.sh");
}

#[test]
fn plain_git_brings_back_a_removed_worktree_as_the_manual_says() {
    let lab = Lab::with_repo(
        "commit .gitignore .env; git worktree add -q ../wt; cd ../wt; put .env; put new; put README edited",
    );
    let before = lab.files("wt", &[".git"]);
    let removal =
        "git wt-prune --idle 0 --dirty; id=$(ls .git/upkeep/rescues); R=.git/upkeep/rescues/$id";
    lab.sh(
        "repo",
        &format!(
            "{removal}; {}",
            recipe("changes.md", "## A rescue with plain git")
        ),
    );
    assert_eq!(lab.files("rescued", &[".git"]), before);
}

#[test]
fn plain_git_reads_a_checkpoint_as_the_manual_says() {
    let lab = Lab::with_repo("put README edited; put dir/new; git upkeep save");
    let commit = &lab.run("repo", "git upkeep log --json").json()["entries"][0]["commit"];
    let script = recipe("changes.md", "## A checkpoint with plain git");
    lab.sh("repo", &format!("GIT=$PWD/.git commit={commit}; {script}"));
    assert_eq!(lab.sh("saved", "cat README dir/new"), "edited\ndir/new");
}

/// Gives a heading as it stands after the `#` of a link.
fn anchor_of(heading: &str) -> String {
    let mut anchor = heading.trim_start_matches('#').trim().to_lowercase();
    anchor.retain(|letter| letter.is_alphanumeric() || " -".contains(letter));
    anchor.replace(' ', "-")
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut pages = vec![project.join("README.md")];
    let docs = std::fs::read_dir(project.join("docs")).unwrap();
    pages.extend(docs.map(|entry| entry.unwrap().path()));
    for page in pages {
        let text = std::fs::read_to_string(&page).unwrap();
        for rest in text.split("](").skip(1) {
            let (link, _) = rest.split_once(')').unwrap();
            if link.starts_with("https://") {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            assert!(target.exists(), "{page:?} links to {link}");
            if !anchor.is_empty() {
                let text = std::fs::read_to_string(target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(
                    headings.any(|heading| anchor_of(heading) == anchor),
                    "{page:?} links to {link}"
                );
            }
        }
    }
}
