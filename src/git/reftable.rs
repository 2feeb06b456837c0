//! The one thing that we read from a reftable ourselves: HEAD, for the hook, which may start no process.

use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;

use super::ids::ObjectId;
use crate::sys::{input, paths};

// A record starts with the length of the prefix that it shares with the one before, then the key's length times 8 plus
// the kind of value, and then the key.
const DETACHED_HEAD: &[u8] = b"\0\x21HEAD";
const SYMBOLIC_HEAD: &[u8] = b"\0\x23HEAD";

pub enum Value {
    Symbolic(Vec<u8>),
    Commit(ObjectId),
}

/// Reads HEAD from the newest table that has it. `None` means only that we could not tell.
pub fn head(git_dir: &Path) -> Option<Value> {
    let folder = git_dir.join("reftable");
    let names = input::read(&folder.join("tables.list"), input::SMALL).ok()?;
    for name in names.lines().rev() {
        let (file, _) = input::open(&folder.join(paths::from_bytes(name))).ok()?;
        let mut table = Vec::new();
        file.take(input::SMALL).read_to_end(&mut table).ok()?;
        // Version 2 has a longer header, which names the hash.
        let (header_length, hash_length) = if table.get(4) == Some(&2) {
            (28, 32)
        } else {
            (24, 20)
        };
        // Capitals sort first, so HEAD is near the start of the first block, if that block holds refs.
        let Some([b'r', high, middle, low]) = table.get(header_length..header_length + 4) else {
            continue;
        };
        let block_end = u32::from_be_bytes([0, *high, *middle, *low]) as usize;
        let block = table.get(header_length + 4..block_end)?;
        if let Some((_, mut record)) = block.split_once_str(SYMBOLIC_HEAD) {
            let _update_number = take_number(&mut record)?;
            let length = take_number(&mut record)?;
            return Some(Value::Symbolic(record.get(..length)?.to_vec()));
        }
        if let Some((_, mut record)) = block.split_once_str(DETACHED_HEAD) {
            let _update_number = take_number(&mut record)?;
            return ObjectId::try_from(record.get(..hash_length)?)
                .ok()
                .map(Value::Commit);
        }
    }
    None
}

/// Takes one of git's variable-length numbers off the front. Each byte gives seven bits, and says if more follow.
fn take_number(bytes: &mut &[u8]) -> Option<usize> {
    let mut number = 0;
    for _ in 0..4 {
        let byte = *bytes.split_off_first()?;
        number |= usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(number);
        }
        number = (number + 1) << 7;
    }
    None
}
