//! File names derived from users' text.

/// At most 200 bytes of UTF-8, which leaves room for affixes under the usual limit of 255.
const MAX_CHAR_COUNT: usize = 50;

/// Returns one path component: the first 50 characters of `text`, with `-` in place of all but
/// letters, digits and dots. Different texts may give the same name.
pub fn sanitize_file_name(text: &str) -> String {
    let sanitize = |character: char| {
        if character.is_alphanumeric() || character == '.' { character } else { '-' }
    };
    let name: String = text.chars().take(MAX_CHAR_COUNT).map(sanitize).collect();
    if matches!(&*name, "" | "." | "..") { "-".into() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_is_one_short_path_component() {
        let names = ["../a b/tést.de", "..", ""].map(sanitize_file_name);
        assert_eq!(names, ["..-a-b-tést.de", "-", "-"]);
        assert_eq!(sanitize_file_name(&"語".repeat(99)), "語".repeat(50));
    }
}
