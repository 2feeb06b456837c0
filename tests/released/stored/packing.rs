//! Writes a lab as the text that `archive.rs` describes and reads.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use bstr::ByteSlice;

use crate::lab::Lab;

/// The start of 2021. Only a file that was backdated is older.
const BACKDATED_BEFORE: i64 = 1_609_459_200;

fn encode(bytes: &[u8]) -> String {
    let mut text = String::new();
    for &byte in bytes {
        if byte != b'%' && (b' '..=b'~').contains(&byte) {
            text.push(byte.into());
        } else {
            text += &format!("%{byte:02x}");
        }
    }
    text
}

/// The text of the lab's root and home.
pub fn pack(lab: &Lab) -> String {
    let mut text = String::new();
    for folder in [&lab.home, &lab.root] {
        pack_path(lab, folder, &mut text);
    }
    text
}

fn pack_path(lab: &Lab, path: &Path, text: &mut String) {
    let meta = path.symlink_metadata().unwrap();
    let mode = meta.mode() & 0o7777;
    let relative = path.strip_prefix(lab.root.parent().unwrap()).unwrap();
    let name = encode(relative.as_os_str().as_encoded_bytes()).replace(' ', "%20");
    let with_placeholders = |content: &[u8]| {
        content
            .replace(lab.abs("."), "@LAB@")
            .replace(lab.bin.to_str().unwrap(), "@BIN@")
    };
    if meta.is_symlink() {
        let target = fs::read_link(path).unwrap();
        let target = with_placeholders(target.as_os_str().as_encoded_bytes());
        push_entry(text, &format!("link {name}"), &target);
    } else if meta.is_file() {
        let time = match meta.mtime() {
            time if time < BACKDATED_BEFORE => time.to_string(),
            _ => "now".into(),
        };
        let content = with_placeholders(&fs::read(path).unwrap());
        push_entry(text, &format!("file {mode:o} {time} {name}"), &content);
    } else {
        push_entry(text, &format!("folder {mode:o} {name}"), b"");
        if path.ends_with("objects") {
            return pack_objects(lab, path.parent().unwrap(), &name, text);
        }
        let mut children: Vec<PathBuf> = fs::read_dir(path)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect();
        children.sort();
        for child in children {
            pack_path(lab, &child, text);
        }
    }
}

fn pack_objects(lab: &Lab, git_dir: &Path, store: &str, text: &mut String) {
    let output = lab
        .command(".", "git")
        .arg("--git-dir")
        .arg(git_dir)
        .args(["cat-file", "--batch-all-objects", "--batch"])
        .stdout(Stdio::piped())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", git_dir.display());
    let mut rest = output.stdout.as_slice();
    while let Some((header, after)) = rest.split_once_str("\n") {
        let words: Vec<_> = header.to_str().unwrap().split(' ').collect();
        let (id, kind, size) = (words[0], words[1], words[2].parse::<usize>().unwrap());
        push_entry(text, &format!("object {kind} {id} {store}"), &after[..size]);
        rest = &after[size + 1..];
    }
}

fn push_entry(text: &mut String, heading: &str, content: &[u8]) {
    *text += &format!("{heading}\n");
    for line in content.split_inclusive(|byte| *byte == b'\n') {
        *text += &match line.strip_suffix(b"\n") {
            Some(line) => format!("|{}\n", encode(line)),
            None => format!("|{}%\n", encode(line)),
        };
    }
}
