//! The front door: `status`, `mend` and `setup`, and the move that `git alternates-fix --to` makes.

mod mend;
mod moves;
mod relocation;
mod remotes;
mod schedule;
mod setup;
mod status;

use std::collections::BTreeSet;

use serde_json::Value;

use crate::lab::Lab;

impl Lab {
    /// Gives "KIND PATH" for each item of a JSON list, with the path as it reads from the lab.
    fn kinds_in(&self, list: &Value) -> BTreeSet<String> {
        let top = format!("{}/", self.abs("."));
        let describe = |item: &Value| {
            let path = item["path"].as_str().unwrap();
            format!(
                "{} {}",
                item["kind"].as_str().unwrap(),
                path.strip_prefix(&top).unwrap_or(path)
            )
        };
        list.as_array().unwrap().iter().map(describe).collect()
    }

    /// `words` follow `git upkeep`.
    #[track_caller]
    fn finds(&self, dir: &str, words: &str, expected: &[&str]) {
        let run = self.run(dir, &format!("git upkeep {words} --json"));
        assert_eq!(
            self.kinds_in(&run.json()["findings"]),
            set_of(expected),
            "{run}"
        );
    }

    /// Runs `mend`, which has to repair just `cured` and leave just `left`. Its dry run has to say the same and write
    /// nothing, and a second run has to find nothing to do.
    #[track_caller]
    fn mends(&self, dir: &str, words: &str, cured: &[&str], left: &[&str]) {
        let before = self.files("..", &[]);
        let dry = self.run(dir, &format!("git upkeep mend {words} --json -n"));
        assert_eq!(self.files("..", &[]), before, "{dry}");
        let real = self.run(dir, &format!("git upkeep mend {words} --json"));
        for (run, action) in [(&dry, "would-mend"), (&real, "mended")] {
            let document = run.json();
            assert_eq!(self.kinds_in(&document["repairs"]), set_of(cured), "{run}");
            assert_eq!(self.kinds_in(&document["findings"]), set_of(left), "{run}");
            let mut repairs = document["repairs"].as_array().unwrap().iter();
            assert!(repairs.all(|repair| repair["action"] == action), "{run}");
        }
        dry.exits(real.code);

        let after = self.files(".", &[]);
        let again = self.run(dir, &format!("git upkeep mend {words}"));
        again.exits(real.code).says("Nothing to mend");
        assert_eq!(self.files(".", &[]), after);
    }

    /// Undoes the newest entry of a repository's timeline that a repair of `file` has made.
    fn undo_repair_of(&self, dir: &str, file: &str) {
        let id = self.sh(
            dir,
            &format!("git upkeep log --all . | grep -F 'replaced {file}' | head -1 | cut -f1"),
        );
        self.sh(dir, &format!("git upkeep undo -y '{id}'"));
    }
}

fn set_of(items: &[&str]) -> BTreeSet<String> {
    items.iter().map(|item| item.to_string()).collect()
}
