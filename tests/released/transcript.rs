//! Runs commands in a lab, and compares all that they print with a committed file.
//!
//! A file has one paragraph for each command: the command, its exit status, and then each line that it printed behind
//! `out|` or `err|`. A JSON document is behind `out:` or `err:` instead. The order of its keys and
//! its layout do not count, and it may have keys that the file lacks.

use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::lab::Lab;
use crate::varying::Varying;

pub struct Transcript {
    pub lab: Lab,
    varying: Varying,
    paragraphs: Vec<Paragraph>,
    is_compared: bool,
}

struct Paragraph {
    heading: String,
    code: i32,
    stdout: String,
    stderr: String,
}

impl Transcript {
    /// Starts in a new lab, in which `scene` has run.
    pub fn of(scene: &str) -> Self {
        let lab = Lab::with_default_formats();
        let varying = Varying::new(&lab);
        lab.sh(".", scene);
        Self {
            lab,
            varying,
            paragraphs: Vec::new(),
            is_compared: false,
        }
    }

    /// Changes the scene, and records nothing.
    pub fn given(&self, dir: &str, script: &str) {
        self.lab.sh(dir, script);
    }

    /// Records a command just as it is written.
    pub fn once(&mut self, dir: &str, command: &str) {
        let run = self.lab.run(dir, command);
        self.paragraphs.push(Paragraph {
            heading: format!("{dir}$ {command}"),
            code: run.code,
            stdout: self.varying.replace(&run.stdout),
            stderr: self.varying.replace(&run.stderr),
        });
    }

    /// Records a command that leaves the scene as it is, without and with `--json`.
    pub fn reads(&mut self, dir: &str, command: &str) {
        self.once(dir, command);
        self.once(dir, &with_flag(command, "--json"));
    }

    /// Records a command without and with `--json`, each from the same scene. The plain run's changes stay.
    pub fn writes(&mut self, dir: &str, command: &str) {
        self.given("..", "mkdir saved; cp -a lab home saved");
        self.once(dir, &with_flag(command, "--json"));
        self.given("..", "rm -rf lab home; mv saved/* .; rmdir saved");
        self.once(dir, command);
    }

    /// Records a command first as a dry run, and then as [`Transcript::writes`] does.
    pub fn changes(&mut self, dir: &str, command: &str) {
        self.reads(dir, &with_flag(command, "-n"));
        self.writes(dir, command);
    }

    /// Compares with the file that is named after the running test.
    pub fn compare(mut self) {
        self.is_compared = true;
        let test = std::thread::current().name().unwrap().replace("::", "/");
        let file = PathBuf::from(env!("CARGO_MANIFEST_DIR"))
            .join(format!("tests/released/expected/{test}.txt"));
        if std::env::var_os("UPKEEP_TEST_RECORD").is_some() {
            let texts: Vec<_> = self.paragraphs.iter().map(|it| it.render("")).collect();
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(&file, texts.join("\n\n") + "\n").unwrap();
        }

        let text = std::fs::read_to_string(&file)
            .unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        let expected: Vec<_> = text.trim_end_matches('\n').split("\n\n").collect();
        let mut differences = String::new();
        for (paragraph, expected) in self.paragraphs.iter().zip(&expected) {
            let actual = paragraph.render(expected);
            if actual != *expected {
                differences += &format!("\n--- released\n{expected}\n--- now\n{actual}\n");
            }
        }
        assert!(differences.is_empty(), "{}{differences}", file.display());
        assert_eq!(self.paragraphs.len(), expected.len(), "number of commands");
    }
}

impl Drop for Transcript {
    fn drop(&mut self) {
        assert!(
            self.is_compared || std::thread::panicking(),
            "the transcript was never compared"
        );
    }
}

/// Adds a flag after our own arguments.
fn with_flag(command: &str, flag: &str) -> String {
    match command.split_once(" -- ") {
        Some((ours, theirs)) => format!("{ours} {flag} -- {theirs}"),
        None => format!("{command} {flag}"),
    }
}

impl Paragraph {
    /// The paragraph's text, without the JSON keys that were added since `released` was written.
    fn render(&self, released: &str) -> String {
        let mut lines = vec![self.heading.clone(), format!("exit {}", self.code)];
        lines.extend(render_stream("out", &self.stdout, released));
        lines.extend(render_stream("err", &self.stderr, released));
        lines.join("\n")
    }
}

fn render_stream(name: &str, text: &str, released: &str) -> Vec<String> {
    // A document starts at the start of a line, and ends the stream.
    let start = if text.starts_with('{') {
        0
    } else {
        text.find("\n{").map_or(text.len(), |newline| newline + 1)
    };
    let Ok(Value::Object(mut document)) = serde_json::from_str(&text[start..]) else {
        return render_text(name, text);
    };
    let prefix = format!("{name}: ");
    let released: String = released
        .lines()
        .filter_map(|line| line.strip_prefix(&prefix))
        .collect();
    if let Ok(Value::Object(released)) = serde_json::from_str(&released) {
        document = released_keys(&document, &released);
    }
    let mut lines = render_text(name, &text[..start]);
    for line in layout(&document).lines() {
        lines.push(format!("{prefix}{line}"));
    }
    lines
}

fn render_text(name: &str, text: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for line in text.split_terminator('\n') {
        match line {
            "" => lines.push(format!("{name}|")),
            _ => lines.push(format!("{name}| {}", line.replace('\x1b', "[ESC]"))),
        }
    }
    if !text.is_empty() && !text.ends_with('\n') {
        lines.push(format!("{name} has no final newline"));
    }
    lines
}

/// Keeps the keys that `released` has too, at every depth and in its order.
fn released_keys(now: &Map<String, Value>, released: &Map<String, Value>) -> Map<String, Value> {
    let mut kept = Map::new();
    for (key, old) in released {
        if let Some(new) = now.get(key) {
            kept.insert(key.clone(), released_part(new, old));
        }
    }
    kept
}

fn released_part(now: &Value, released: &Value) -> Value {
    match (now, released) {
        (Value::Object(now), Value::Object(released)) => released_keys(now, released).into(),
        (Value::Array(now), Value::Array(released)) if now.len() == released.len() => now
            .iter()
            .zip(released)
            .map(|(new, old)| released_part(new, old))
            .collect(),
        _ => now.clone(),
    }
}

/// Gives each key a line, and each item of a list.
fn layout(document: &Map<String, Value>) -> String {
    let mut members = Vec::new();
    for (key, value) in document {
        match value {
            Value::Array(items) if !items.is_empty() => {
                let items: Vec<_> = items.iter().map(Value::to_string).collect();
                members.push(format!("\"{key}\": [\n   {}]", items.join(",\n   ")));
            }
            _ => members.push(format!("\"{key}\": {value}")),
        }
    }
    format!("{{{}}}", members.join(",\n "))
}

#[test]
fn json_may_gain_a_key_and_may_change_in_no_other_way() {
    let render = |stdout: &str, released: &str| {
        let paragraph = Paragraph {
            heading: "command".into(),
            code: 0,
            stdout: stdout.into(),
            stderr: String::new(),
        };
        paragraph.render(released)
    };
    let released = render(r#"{"a": null, "list": [{"b": 1}]}"#, "");
    for (now, is_allowed) in [
        (r#"{"list": [{"b": 1}], "a": null}"#, true),
        (r#"{"a": null, "list": [{"b": 1, "c": 2}], "d": 3}"#, true),
        (r#"{"list": [{"b": 1}]}"#, false),
        (r#"{"a": null, "list": [{}]}"#, false),
        (r#"{"a": null, "list": [{"b": "1"}]}"#, false),
        (r#"{"a": null, "list": [{"b": 1}, {"b": 1}]}"#, false),
        (r#"{"a": null, "list": []}"#, false),
        (r#"{"a": null, "list": [{"b": 1}]} {}"#, false),
    ] {
        assert_eq!(render(now, &released) == released, is_allowed, "{now}");
    }
}
