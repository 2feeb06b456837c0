//! The one thing that we read from a reftable ourselves: HEAD, for the hook, which may start no process.

use std::path::Path;

use bstr::ByteSlice;

use super::ObjectId;
use super::refs::{BRANCHES, Head};
use crate::sys::{input, paths};

/// HEAD's record starts with no shared prefix, the key's length times 8 plus the kind of value, and the key.
const DETACHED: &[u8] = b"\0\x21HEAD";
const SYMBOLIC: &[u8] = b"\0\x23HEAD";

/// From the newest table that has it. `None` means only that we could not tell.
pub fn head(git_dir: &Path) -> Option<Head> {
    let dir = git_dir.join("reftable");
    let names = input::read(&dir.join("tables.list"), input::SMALL).ok()?;
    for name in names.lines().rev() {
        let table = input::read(&dir.join(paths::from_bytes(name)), input::SMALL).ok()?;
        // Version 2 has a longer header, which names the hash.
        let (header, hash_length) = if table.get(4) == Some(&2) {
            (28, 32)
        } else {
            (24, 20)
        };
        // Capitals sort first, so HEAD is near the start of the first block, if that holds refs.
        let Some([b'r', high, middle, low]) = table.get(header..header + 4) else {
            continue;
        };
        let block =
            table.get(header + 4..u32::from_be_bytes([0, *high, *middle, *low]) as usize)?;
        if let Some((_, record)) = block.split_once_str(SYMBOLIC) {
            let (length, target) = number(number(record)?.1)?;
            let branch = target.get(..length)?.strip_prefix(BRANCHES.as_bytes())?;
            return Some(Head {
                branch: Some(branch.to_str_lossy().into()),
                commit: None,
            });
        } else if let Some((_, record)) = block.split_once_str(DETACHED) {
            return Some(Head {
                branch: None,
                commit: ObjectId::try_from(number(record)?.1.get(..hash_length)?).ok(),
            });
        }
    }
    None
}

/// Git's variable-length number, and what follows it.
fn number(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let (digits, rest) =
        bytes.split_at(bytes.iter().take(4).position(|byte| byte & 0x80 == 0)? + 1);
    let value = digits[1..]
        .iter()
        .fold(usize::from(digits[0] & 0x7f), |value, byte| {
            (value + 1) << 7 | usize::from(byte & 0x7f)
        });
    Some((value, rest))
}
