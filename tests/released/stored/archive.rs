//! A lab as text, with `@LAB@` for its folder and `@BIN@` for that of the binaries.
//!
//! Each entry is a heading, and for some kinds the content: one line behind `|` for each of its lines, in which `%`
//! and two hex digits stand for a byte. A content's last line ends in `%` if it has no newline.
//!
//! | Heading | Content |
//! |---|---|
//! | `folder MODE PATH` | |
//! | `file MODE TIME PATH` | The bytes. The time is `now`, unless the scene has backdated the file. |
//! | `link PATH` | The target |
//! | `object TYPE ID STORE` | The object's bytes, with no placeholders |

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;

use crate::lab::Lab;

/// Writes the entries of `text` into the lab. Paths start at the folder that holds its root and its home.
pub fn unpack(lab: &Lab, text: &str) {
    let top = lab.root.parent().unwrap();
    // The real folder's name may need quotes in a hook's command, and this one does not.
    let bin = top.join("bin");
    symlink(&lab.bin, &bin).unwrap();
    let fill = |content: &[u8]| {
        content
            .replace("@LAB@", lab.abs("."))
            .replace("@BIN@", bin.to_str().unwrap())
    };
    for (heading, content) in entries(text) {
        let words: Vec<_> = heading.split(' ').collect();
        let place = top.join(decode(words.last().unwrap()).to_path().unwrap());
        match words[..] {
            ["folder", mode, _] => {
                fs::create_dir_all(&place).unwrap();
                set_mode(&place, mode);
            }
            ["file", mode, time, _] => {
                fs::write(&place, fill(&content)).unwrap();
                if time != "now" {
                    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(time.parse().unwrap());
                    File::open(&place).unwrap().set_modified(time).unwrap();
                }
                set_mode(&place, mode);
            }
            ["link", _] => symlink(fill(&content).to_path().unwrap(), &place).unwrap(),
            ["object", kind, id, _] => write_object(&place, kind, id, &content),
            _ => panic!("unknown entry: {heading}"),
        }
    }
}

fn set_mode(path: &Path, octal: &str) {
    let mode = u32::from_str_radix(octal, 8).unwrap();
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// Writes a loose object, whose zlib stream has one block that is not compressed. A git for each would be slow.
fn write_object(store: &Path, kind: &str, id: &str, content: &[u8]) {
    let object = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
    let length = u16::try_from(object.len()).unwrap();
    let (mut low, mut high) = (1_u32, 0_u32);
    for byte in &object {
        low = (low + u32::from(*byte)) % 65521;
        high = (high + low) % 65521;
    }
    let mut stream = vec![0x78, 0x01, 0x01];
    stream.extend(length.to_le_bytes());
    stream.extend((!length).to_le_bytes());
    stream.extend(object);
    stream.extend((high << 16 | low).to_be_bytes());

    let folder = store.join(&id[..2]);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(&id[2..]), stream).unwrap();
}

fn entries(text: &str) -> Vec<(&str, Vec<u8>)> {
    let mut entries: Vec<(&str, Vec<u8>)> = Vec::new();
    for line in text.lines() {
        let Some(line) = line.strip_prefix('|') else {
            entries.push((line, Vec::new()));
            continue;
        };
        let content = &mut entries.last_mut().unwrap().1;
        match line.strip_suffix('%') {
            Some(line) => content.extend(decode(line)),
            None => content.extend(decode(line).iter().chain(b"\n")),
        }
    }
    entries
}

fn decode(text: &str) -> Vec<u8> {
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap().as_bytes().to_vec();
    for part in parts {
        bytes.push(u8::from_str_radix(&part[..2], 16).unwrap());
        bytes.extend(part[2..].bytes());
    }
    bytes
}
