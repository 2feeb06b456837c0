//! What a command did, with assertions that show all of it when they fail.

use serde_json::Value;

pub struct Outcome {
    script: String,
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "$ {}\nexit {}\n--- stdout\n{}--- stderr\n{}",
            self.script, self.code, self.stdout, self.stderr
        )
    }
}

impl Outcome {
    pub fn of(script: &str, output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let outcome = Self {
            script: script.into(),
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        };
        assert!(!outcome.stderr.contains("panicked at"), "{outcome}");
        outcome
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "{self}");
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "expected {text:?}\n{self}"
        );
        self
    }

    #[track_caller]
    pub fn omits(&self, text: &str) -> &Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "did not expect {text:?}\n{self}"
        );
        self
    }

    /// As a whole line of stdout.
    #[track_caller]
    pub fn prints(&self, line: &str) -> &Self {
        assert!(
            self.stdout.lines().any(|printed| printed == line),
            "expected the line {line:?}\n{self}"
        );
        self
    }

    /// The command in the hint that follows `words`: the last one in backticks.
    #[track_caller]
    pub fn hint_after(&self, words: &str) -> String {
        let said = format!("{}{}", self.stderr, self.stdout);
        let rest = &said[said
            .find(words)
            .unwrap_or_else(|| panic!("expected {words:?}\n{self}"))..];
        let line = rest
            .lines()
            .find(|line| line.contains("hint: ") && line.contains('`'));
        let command = line.and_then(|line| line.rsplit('`').nth(1));
        command
            .unwrap_or_else(|| panic!("no hint follows {words:?}\n{self}"))
            .into()
    }

    #[track_caller]
    pub fn is_silent(&self) -> &Self {
        assert!(
            self.code == 0 && self.stdout.is_empty() && self.stderr.is_empty(),
            "expected silence\n{self}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let document: Value =
            serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{self}"));
        assert_eq!(document["schema"], 1, "{self}");
        document
    }

    /// The item of a JSON list whose `path` ends in `name`.
    #[track_caller]
    pub fn item(&self, list: &str, name: &str) -> Value {
        let document = self.json();
        let has_name = |item: &&Value| {
            item["path"]
                .as_str()
                .is_some_and(|path| std::path::Path::new(path).ends_with(name))
        };
        document[list]
            .as_array()
            .into_iter()
            .flatten()
            .find(has_name)
            .unwrap_or_else(|| panic!("no {name}\n{self}"))
            .clone()
    }
}

pub fn strings(list: &Value) -> Vec<&str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item.as_str().unwrap())
        .collect()
}
