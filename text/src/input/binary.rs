//! Recognizes input that is not text.

/// The length of the prefix that is tested for NUL bytes: one tar header.
const PREFIX_BYTES: usize = 512;

/// An error message, if a file that starts with `bytes` is not text.
pub fn describe_binary_data(bytes: &[u8]) -> Option<String> {
    let prefix = &bytes[..bytes.len().min(PREFIX_BYTES)];
    let is_archive = prefix
        .get(257..)
        .is_some_and(|magic| magic.starts_with(b"ustar\0") || magic.starts_with(b"ustar  \0"))
        || [&b"PK\x03\x04"[..], b"7z\xbc\xaf", b"Rar!\x1a"]
            .iter()
            .any(|magic| prefix.starts_with(magic));
    // Crawled text may contain a stray NUL, so one alone counts only at the very start.
    let is_binary = prefix.iter().take(4).any(|&byte| byte == 0)
        || memchr::memchr_iter(0, prefix).count() >= 8
        || prefix.starts_with(b"%PDF-");
    let description = match () {
        () if is_archive => "an archive or an office document; extract or export its text first",
        () if is_binary => "binary data or UTF-16 with no byte-order mark; save it as UTF-8",
        () => return None,
    };
    Some(format!("the file is not text, but {description}"))
}
