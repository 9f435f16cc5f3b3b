use unicode_normalization::UnicodeNormalization;

use super::*;

fn tokenize(language: &str, text: &str) -> String {
    let mut tokens = String::new();
    Tokenizer::new(&language.parse().unwrap()).tokenize(text, &mut tokens);
    tokens
}

fn detokenize(language: &str, tokens: &str) -> String {
    Tokenizer::new(&language.parse().unwrap())
        .detokenize(&crate::split_words(tokens).collect::<Vec<_>>())
}

#[test]
fn tokenizing_and_detokenizing_are_inverse() {
    let cases = [
        (
            "en",
            "Dr. O'Neil can't stay, i.e. he's gone.",
            "Dr. O'Neil can 't stay , i.e. he 's gone .",
        ),
        ("en", "No. See No. 5 in the U.S.", "No . See No. 5 in the U.S."),
        (
            "en",
            "The states' 'plan' costs $1,250.50...",
            "The states ￭' '￭ plan ￭' costs $￭ 1,250.50 ...",
        ),
        ("en", "It is over,\" she said.", "It is over , ￭\" she said ."),
        ("en", "a|b < c & d[0] != -3 and/or AT&T", "a ￭|￭ b < c & d ￭[ 0 ] != -3 and ￭/￭ or AT&T"),
        ("en", "(See https://x.org/a_(b)?q=1&r=2).", "( See https://x.org/a_(b)?q=1&r=2 ) ."),
        ("en", "See <a href=\"x\">it</a>", "See <a▁href=\"x\">￭ it ￭</a>"),
        ("en", "Is %s 5% of %1$d?", "Is %s 5 % of %1$d ?"),
        ("en", "Mail <b>jo+x@y.fr</b> ||| <s>", "Mail <b>￭ jo+x@y.fr ￭</b> ||| <s>"),
        ("fr", "Qu'a-t-il dit aujourd'hui ?", "Qu' a -t-il dit aujourd'hui ?"),
        ("fr", "M. Roy : « l'eau vaut 12 500,50 € »", "M. Roy : « l' eau vaut 12▁500,50 € »"),
        ("de", "Am 3. Mai, z. B. „heute“, um 9.", "Am 3. Mai , z. B. „ heute “ , um 9 ."),
        ("es", "¿Vino la Sra. Ruiz? ¡Sí!", "¿ Vino la Sra. Ruiz ? ¡ Sí !"),
        ("hi", "यह हिन्दी है।", "यह हिन्दी है ।"),
        ("zh", "Tom Li有3.5个“朋友”。", "Tom Li 有 3.5 个 “ 朋友 ” 。"),
        ("zh", "Tom 有 朋友", "Tom ▁ 有 ▁ 朋友"),
        ("cs", "Řekl „ne“ a šel.", "Řekl „ ne ￭“ a šel ."),
        ("sv", "Han sa ”nej” då.", "Han sa ”￭ nej ” då ."),
        ("fr", "Oui: l' eau «ici» , là", "Oui ￭: l'▁ eau «￭ ici ￭» ▁, là"),
        ("en", "Ann' s {name}'s ￭ ▁", "Ann '▁s {name} 's \\￭uFFED \\￭u2581"),
        ("am", "ሰላም ነው።", "ሰላም ነው ።"),
        ("ur", "یہ گھر ہے۔", "یہ گھر ہے ۔"),
        ("he", "ד״ר ג׳ון", "ד״ר ג׳ון"),
        ("th", "ฉันกินข้าว แมวนอน", "ฉัน กิน ข้าว ▁ แมว นอน"),
        ("ja", "私は学校へ行く。", "私 は 学校 へ 行く 。"),
    ];
    for (language, text, tokens) in cases {
        assert_eq!(tokenize(language, text), tokens);
        assert_eq!(detokenize(language, tokens), text);
    }
}

fn mask_words(language: &str, text: &str) -> String {
    Tokenizer::new(&language.parse().unwrap()).mask_line(&[text]).words
}

#[test]
fn a_model_sees_one_form_of_typographic_variants() {
    for text in [
        "L'été d'aujourd'hui : 10 000 !",
        "L’e\u{301}te\u{301} d’aujourd’hui\u{a0}: 10\u{202f}000\u{a0}!",
        " L' é\u{ad}té\td' aujourd' hui:\u{2028}10 000! ",
    ] {
        assert_eq!(mask_words("fr", text), "L' été d' aujourd'hui : 10▁000 !");
    }
    assert_eq!(mask_words("en", "the Commission' s ‘plan’ ."), "the Commission 's ‘ plan ’ .");
    assert_eq!(mask_words("en", "said: ' Yes'"), mask_words("en", "said: 'Yes'"));
    assert_eq!(mask_words("ar", "٣٫٥ ৪৭ 𝟗"), "3.5 47 9");
}

#[test]
fn codes_are_recognized_whole() {
    let tokenizer = Tokenizer::new(&"en".parse().unwrap());
    let codes_by_class: [(_, &[_]); 5] = [
        (
            CodeClass::Placeholder,
            &[
                "%s",
                "%.*s",
                "%-10.3lld",
                "%2$S",
                "%(user)s",
                "% d",
                "%@",
                "%1",
                "%HOME%",
                "{0}",
                "{}",
                "{a:>3}",
                "{{a}}",
                "${a}",
                "%{a}",
                "$HOME",
                "{ $a  }",
                "{ \"}\" }",
                "{n, plural, one {#} other {# e\u{301}}}",
            ],
        ),
        (CodeClass::Escape, &["\\n", "\\u00e9", "\\x41", "\\\"", "\\\\"]),
        (CodeClass::Entity, &["&nbsp;", "&#x41;", "&app.name;", "%%"]),
        (
            CodeClass::Path,
            &[
                "/usr/bin",
                "~/.cache",
                "../a",
                "src/main.rs",
                "C:\\new\\table",
                "C:\\Program Files\\App",
                "\\\\host\\share",
                "https://x.org/a_(b)?q=1&r=2",
                "x.org/a",
            ],
        ),
        (CodeClass::Option, &["--dry-run", "--out=a.txt", "-o", "-xzf"]),
    ];
    for (class, codes) in codes_by_class {
        for text in codes {
            let line = format!("Use ({text}), then {text}.");
            let expected = [2, 6].map(|word_index| Code { text, class, word_index });
            assert_eq!(tokenizer.mask_line(&[&line]).codes, expected, "{line}");
        }
    }
    for prose in [
        "5 % de plus",
        "10%-os",
        "50%of",
        "%25",
        "and/or",
        "US$5",
        "a<b and c>d",
        "AT&T",
        "-I see",
        "a - b",
    ] {
        let line = tokenizer.mask_line(&[prose]);
        assert!(line.codes.is_empty() && line.tags.is_empty(), "{prose}");
    }
    assert_eq!(
        ["%s", "{}", "%1$s", "%(a)s", "{0}"].map(is_unnumbered_placeholder),
        [true, true, false, false, false]
    );
}

#[test]
fn tags_are_removed_and_words_keep_their_offsets() {
    let line =
        Tokenizer::new(&"en".parse().unwrap()).mask_line(&["a <b x=\">\">%s</b>, c<br/>d ", "e"]);
    assert_eq!(line.words, "a {placeholder} , c d e");
    let tags: Vec<_> = line
        .tags
        .iter()
        .map(|tag| (tag.word_index, tag.space_before, tag.replaces_space))
        .collect();
    assert_eq!(tags, [(1, true, false), (2, false, false), (4, false, true)]);
    assert_eq!(
        mask_words("en", "a <a %(link)s>b</a> c<i hidden>d</i> <input disabled>"),
        "a b c d"
    );
    assert_eq!(line.segment_starts, [0, 5]);
    assert_eq!(line.compute_offsets(), [0, 9, 15, 16, 22, 23]);
}

#[test]
fn orthography_is_learned_from_the_corpus() {
    let language = "und".parse().unwrap();
    let pairs =
        [("+ka t+ka+ a|b १२ ।", "dog a|b 12."), ("ma:la x:y 7 ३४ ।", "cat 7 34.")].repeat(10);
    let orthography = Orthography::learn(&pairs, &language);
    assert_eq!(
        orthography,
        Orthography { letters: "+:".into(), zero_digit: '०', punctuation: vec!["▁।".into()] }
    );
    let tokenizer = Tokenizer::for_model(&language, Some(&orthography));
    assert_eq!(tokenizer.mask_line(&["+ka+ a:b: 1 + 1"]).words, "+ka+ a:b : 1 + 1");
    assert_eq!(
        ["+ka+", "+"].map(|token| tokenizer.extract_literal(token).is_some()),
        [false, true]
    );
    assert_eq!(["3.5", "A4", "।"].map(|word| orthography.apply(word)), ["३.५", "A4", "▁।"]);
}

#[test]
fn numbers_addresses_and_symbols_are_literals() {
    for token in ["1996", "3,5", "-5", "A4-0123/96", "www.x.org", "jo@y.fr", "|", "&", "[", "€"] {
        assert_eq!(extract_literal(token).as_deref(), Some(token));
    }
    for (token, expected) in [("21st", "21"), ("$￭", "$"), ("২৫তম", "25"), ("mid-1990s", "1990")]
    {
        assert_eq!(extract_literal(token).as_deref(), Some(expected));
    }
    for token in
        ["house", "well-known", "l'", "U.S.", "...", ",", "(", "%", "￭/￭", "朋友", "。", "።", "۔"]
    {
        assert_eq!(extract_literal(token), None, "{token}");
    }
}

#[test]
fn only_chinese_tokens_have_tags() {
    assert_eq!((tag_chinese_word("朋友"), tag_chinese_word("friend")), (Some("n"), None));
}

#[test]
fn random_unicode_text_round_trips() {
    let pieces: Vec<_> = "l qu s t il é A 1 000 www 好 の ก ข้าว 。 😀 \u{200d} \u{301} \u{a0} . , ' ’ \" “ ” „ « » - / \\ : < > \
        & ; ( ] ! ? = @ % { } $ ￭ ▁ <b> :// C:\\"
        .split(' ')
        .chain([" "; 12])
        .collect();
    let canonicalize = |text: &str| {
        text.nfc()
            .collect::<String>()
            .replace('’', "'")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let tokenizers = ["en", "fr", "de", "it", "zh", "ja", "th"]
        .map(|code| Tokenizer::new(&code.parse().unwrap()));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100_000 {
        let generate_piece = |_| match random.u8(..10) {
            0 => random.char('\0'..'\u{3400}').to_string(),
            1 => random.char(..).to_string(),
            _ => pieces[random.usize(..pieces.len())].to_owned(),
        };
        let text: String = (0..12).map(generate_piece).collect();
        let (tokenizer, mut tokens) =
            (&tokenizers[random.usize(..tokenizers.len())], String::new());
        tokenizer.tokenize(&text, &mut tokens);
        let restored = tokenizer.detokenize(&crate::split_words(&tokens).collect::<Vec<_>>());
        assert_eq!(canonicalize(&restored), canonicalize(&text), "{text:?} as {tokens:?}");
        let line = tokenizer.mask_line(&[&text]);
        assert_eq!(
            line.compute_offsets().len(),
            crate::split_words(&line.words).count(),
            "{text:?}"
        );
    }
}
