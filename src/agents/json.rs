//! What serde does not tell about a JSON text.

/// Calls `visit` for each byte that is outside a string.
fn for_each_structural_byte(json: &[u8], mut visit: impl FnMut(u8)) {
    let mut is_in_string = false;
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' if is_in_string => {
                bytes.next();
            }
            _ if !is_in_string => visit(*byte),
            _ => {}
        }
    }
}

pub fn depth(json: &[u8]) -> usize {
    let mut depth: usize = 0;
    let mut deepest = 0;
    for_each_structural_byte(json, |byte| match byte {
        b'{' | b'[' => {
            depth += 1;
            deepest = deepest.max(depth);
        }
        b'}' | b']' => depth = depth.saturating_sub(1),
        _ => {}
    });
    deepest
}

/// Counts a key that an object has twice as two.
pub fn count_keys(json: &[u8]) -> usize {
    let mut keys = 0;
    for_each_structural_byte(json, |byte| keys += usize::from(byte == b':'));
    keys
}
