//! Names that differ only in case or in Unicode form.

use bstr::ByteSlice;
use unicode_normalization::UnicodeNormalization;

/// Gives what is left of a name once case and Unicode form do not count.
pub fn fold(name: &[u8]) -> Vec<u8> {
    match name.to_str() {
        Ok(text) if !text.is_ascii() => text.to_lowercase().nfc().collect::<String>().into(),
        _ => name.to_ascii_lowercase(),
    }
}

/// Whether two names differ at most in case and Unicode form.
pub fn are_alike(a: &[u8], b: &[u8]) -> bool {
    if a.is_ascii() && b.is_ascii() {
        return a.eq_ignore_ascii_case(b);
    }
    fold(a) == fold(b)
}
