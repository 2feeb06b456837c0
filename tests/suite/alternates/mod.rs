mod audit;
#[cfg(target_os = "linux")]
mod faults;
mod layouts;
mod recovery;
mod release;
mod repair;

use crate::lab::{Lab, Outcome};

const FIX: &str = "git alternates-fix";

impl Lab {
    /// `lender`, with packed and loose objects, and its borrower `clone` with a commit of its own. `script` then runs.
    fn with_borrower(script: &str) -> Self {
        let lab = Self::new();
        lab.sh(
            ".",
            "git init -q lender; cd lender; commit a; commit dir/b; git gc -q; commit c",
        );
        lab.sh(".", &format!("git clone -q --shared lender clone; (cd clone; commit own); A=$LAB/clone/.git/objects/info/alternates; {script}"));
        lab
    }

    fn fix(&self, arguments: &str) -> Outcome {
        self.run(".", &format!("{FIX} --json {arguments}"))
    }

    #[track_caller]
    fn state_of(&self, repo: &str) -> String {
        let run = self.fix("--all -n");
        let state = run.item("repos", repo)["state"]
            .as_str()
            .unwrap()
            .to_owned();
        assert!(
            run.code == 1 || state == "borrowing" || state == "self-contained",
            "{run}"
        );
        state
    }

    /// Every object that the repository can read.
    fn objects(&self, repo: &str) -> std::collections::BTreeSet<String> {
        self.sh(
            repo,
            "git cat-file --batch-all-objects --batch-check='%(objectname)'",
        )
        .lines()
        .map(str::to_owned)
        .collect()
    }

    #[track_caller]
    fn stands_alone(&self, repo: &str) {
        self.run(
            repo,
            "[ ! -e $(git rev-parse --git-path objects/info/alternates) ]; git fsck --no-dangling --no-progress",
        )
        .is_silent();
        assert_eq!(
            self.sh(
                repo,
                "cd $(git rev-parse --git-common-dir); find . -name upkeep -prune -o \\( -name 'tmp_upkeep*' -o -name '*.lock' -o -name gc.pid \\) -print"
            ),
            ""
        );
    }
}

fn slots() -> Lab {
    let lab = Lab::new();
    lab.sh(".", "git init -q slots/115/work; (cd slots/115/work; commit a; git gc -q; commit b); mkdir slots/attic");
    lab.sh(
        ".",
        "git clone -q --shared slots/115/work slots/130/work-work; cd slots/130/work-work; commit own; put unsaved",
    );
    lab
}

#[test]
fn mends_a_clone_whose_lender_was_archived() {
    let (lab, clone) = (slots(), "slots/130/work-work");
    let before = lab.files(clone, &["objects", "upkeep"]);
    lab.run(
        ".",
        &format!("mv slots/115 slots/attic; git -C {clone} log"),
    )
    .exits(128)
    .says("unable to normalize alternate object path");

    let run = lab.fix("--all");
    let item = run.exits(0).item("repos", clone);
    assert_eq!(
        (&item["state"], &item["action"], &item["depth"]),
        (&"broken".into(), &"repaired".into(), &"deep".into())
    );
    assert_eq!(
        item["entries"][0]["found_at"],
        lab.abs("slots/attic/115/work/.git/objects")
    );

    lab.sh(".", "rm -rf slots/attic");
    lab.stands_alone(clone);
    assert_eq!(lab.files(clone, &["objects", "upkeep"]), before);
    assert!(
        lab.sh(clone, "cat .git/objects/info/alternates.upkeep-*")
            .ends_with("slots/115/work/.git/objects")
    );
}

#[test]
fn a_release_beforehand_prevents_the_break() {
    let lab = slots();
    lab.run(
        ".",
        &format!("{FIX} -y --release slots/115 && rm -rf slots/115"),
    )
    .exits(0)
    .says("can be moved");
    lab.stands_alone("slots/130/work-work");
}

/// `-l` means "leave the borrowed objects out", so the usual recipe takes nothing in. This is why we never run it.
#[test]
fn repack_with_l_destroys_the_repository() {
    let lab = slots();
    lab.sh(
        "slots/130/work-work",
        "git repack -q -a -d -l; rm .git/objects/info/alternates",
    );
    lab.run("slots/130/work-work", "git log").exits(128);
}

#[test]
fn the_terminal_shows_a_tree_explains_the_error_and_asks() {
    let lab = Lab::with_borrower(
        "git clone -q --shared clone inner; git clone -q --shared lender other; mv lender moved",
    );
    for (keys, exit) in [("\r", 1), ("y", 0)] {
        let mut terminal = lab.terminal(".", &format!("{FIX} --all --color=never"));
        let tree = terminal.shows("Repair 3 repositories, with no new disk?");
        for words in [
            "lender (gone)\n├─ clone  broken",
            "│  └─ inner  broken",
            "└─ other  broken",
            "found objects at moved",
            "nothing is corrupt",
        ] {
            assert!(tree.contains(words), "{tree}");
        }
        terminal.press(keys).exits(exit);
    }
}
