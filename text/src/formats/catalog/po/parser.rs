//! Parses PO syntax into entries that keep their byte ranges.

use std::ops::Range;

use polyseme_storage::Result;

use crate::formats::source_file::SourceFile;

/// Each escape letter with the character that it stands for.
pub const ESCAPES: [(u8, u8); 9] = [
    (b'n', b'\n'),
    (b't', b'\t'),
    (b'r', b'\r'),
    (b'a', 0x07),
    (b'b', 0x08),
    (b'v', 0x0b),
    (b'f', 0x0c),
    (b'"', b'"'),
    (b'\\', b'\\'),
];

/// A keyword with its concatenated strings.
pub struct Field<'a> {
    pub keyword: &'a str,
    pub value: String,
    /// From the keyword to the last closing quote.
    pub range: Range<usize>,
}

#[derive(Default)]
pub struct Entry<'a> {
    /// Each comment line with its offset.
    pub comments: Vec<(usize, &'a str)>,
    /// In the order `msgctxt`?, `msgid`, then `msgstr`, or `msgid_plural` and `msgstr[N]`.
    pub fields: Vec<Field<'a>>,
}

impl<'a> Entry<'a> {
    pub fn get_value(&self, keyword: &str) -> Option<&str> {
        Some(&self.fields.iter().find(|field| field.keyword == keyword)?.value)
    }

    pub fn list_targets(&self) -> &[Field<'a>] {
        let start = self.fields.iter().position(|field| field.keyword.starts_with("msgstr"));
        &self.fields[start.unwrap_or(self.fields.len())..]
    }

    pub fn iter_flags(&self) -> impl Iterator<Item = &'a str> {
        let lines = self.comments.iter().filter_map(|(_, line)| line.strip_prefix("#,"));
        lines.flat_map(|line| line.split(',')).map(str::trim)
    }

    /// The keyword that may follow the last field, and whether the entry may end instead.
    fn get_next_keyword(&self) -> (String, bool) {
        match self.fields.last().map(|field| field.keyword) {
            None | Some("msgctxt") => ("msgid".into(), false),
            Some("msgid") => ("msgstr".into(), false),
            Some("msgid_plural") => ("msgstr[0]".into(), false),
            Some("msgstr") => ("msgid".into(), true),
            Some(_) => (format!("msgstr[{}]", self.list_targets().len()), true),
        }
    }
}

/// Whether the first lines of `prefix` after any comments are a `msgid` and its `msgstr`.
pub fn is_po(prefix: &[u8]) -> bool {
    let lines = prefix.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let mut lines = lines.filter(|line| !matches!(line.first(), None | Some(b'#' | b'"')));
    let mut has_keyword = |keywords: [&[u8]; 2]| {
        lines.next().is_some_and(|line| {
            line.ends_with(b"\"") && keywords.iter().any(|keyword| line.starts_with(keyword))
        })
    };
    has_keyword([b"msgid", b"msgctxt"]) && has_keyword([b"msgid", b"msgstr"])
}

/// Obsolete entries (`#~`) are omitted.
pub fn parse_entries(file: &SourceFile) -> Result<Vec<Entry<'_>>> {
    let (mut entries, mut entry, mut line_start) = (Vec::new(), Entry::default(), 0);
    for full_line in file.text.split_inclusive('\n') {
        let unindented = full_line.trim_start_matches([' ', '\t', '\u{feff}']);
        let (offset, line) =
            (line_start + full_line.len() - unindented.len(), unindented.trim_end());
        line_start += full_line.len();
        if line.is_empty() {
            continue;
        }
        let create_error = |message: String| file.create_error(offset, message);
        let (keyword, strings) = line.split_at(line.find('"').unwrap_or(line.len()));
        let (keyword, is_comment) = (keyword.trim_end(), line.starts_with('#'));
        if !keyword.is_empty() {
            let (expected, may_end) = entry.get_next_keyword();
            if may_end && (is_comment || matches!(keyword, "msgid" | "msgctxt")) {
                entries.push(std::mem::take(&mut entry));
            }
            let is_valid = match entry.fields.last().map(|field| field.keyword) {
                None => is_comment || matches!(keyword, "msgid" | "msgctxt"),
                Some(last) => keyword == expected || (last, keyword) == ("msgid", "msgid_plural"),
            };
            if !is_valid {
                let found = String::from_iter(line.chars().take(40));
                let message =
                    format!("invalid PO syntax: expected `{expected} \"...\"`, found `{found}`");
                return Err(create_error(message));
            }
            if line.starts_with("#~") {
                entry.comments.clear();
                continue;
            } else if is_comment {
                entry.comments.push((offset, line));
                continue;
            }
            entry.fields.push(Field { keyword, value: String::new(), range: offset..offset });
        }
        let field = (entry.fields.last_mut()).ok_or_else(|| {
            create_error("invalid PO syntax: this string follows no keyword".into())
        })?;
        let (value, remainder) = parse_strings(strings)
            .map_err(|message| create_error(format!("invalid PO syntax: {message}")))?;
        field.value.push_str(&value);
        field.range.end = offset + line.len() - remainder.len();
    }
    match entry.get_next_keyword() {
        (_, true) => entries.push(entry),
        _ if entry.fields.is_empty() => {}
        (expected, _) => {
            let message = format!("the file ends before `{expected}`; it is truncated");
            return Err(file.create_error(file.text.trim_end().len(), message));
        }
    }
    Ok(entries)
}

/// Returns the value of the adjacent C strings in `text`, and the comment after them.
fn parse_strings(text: &str) -> Result<(String, &str), &'static str> {
    const UNTERMINATED: &str = "the string has no closing quote";
    let (mut value, mut rest) = (Vec::new(), text.as_bytes());
    rest = rest.strip_prefix(b"\"").ok_or("expected a quoted string after the keyword")?;
    loop {
        let byte = *rest.split_off_first().ok_or(UNTERMINATED)?;
        match (byte, rest.trim_ascii_start()) {
            (b'"', [] | [b'#', ..]) => break,
            (b'"', [b'"', next_string @ ..]) => rest = next_string,
            (b'"', _) => return Err("text follows the closing quote; write a quote as \\\""),
            (b'\\', []) => return Err(UNTERMINATED),
            (b'\\', _) => value.push(parse_escape(&mut rest).ok_or("unknown escape sequence")?),
            _ => value.push(byte),
        }
    }
    Ok((String::from_utf8_lossy(&value).into(), &text[text.len() - rest.len()..]))
}

/// Consumes the part of an escape sequence that follows its backslash.
fn parse_escape(rest: &mut &[u8]) -> Option<u8> {
    if let Some(&(_, byte)) = ESCAPES.iter().find(|(letter, _)| rest.first() == Some(letter)) {
        *rest = &rest[1..];
        return Some(byte);
    }
    let (digits, radix, max_count) =
        rest.strip_prefix(b"x").map_or((*rest, 8, 3), |digits| (digits, 16, 2));
    let is_digit = |byte: &&u8| char::from(**byte).is_digit(radix);
    let (digits, tail) =
        digits.split_at(digits.iter().take(max_count).take_while(is_digit).count());
    *rest = tail;
    u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}
