//! Distinguishes the period of an abbreviation from one that ends a sentence.

use super::rules::Conventions;

/// Whether the period between `word` and `rest` is part of the word.
pub fn is_abbreviation(word: &str, rest: &str, conventions: Conventions) -> bool {
    let next = rest.trim_start_matches(' ').chars().next();
    let continues = next.is_some_and(|next| next.is_alphanumeric() || next == ',');
    if word.len() <= 3 && word.bytes().all(|byte| byte.is_ascii_digit()) {
        return conventions == Conventions::German && continues;
    }
    let is_initial = word.starts_with(char::is_uppercase) && word.chars().nth(1).is_none();
    if is_initial && next.is_some() || is_dotted(word) {
        return true;
    }
    let Some((unconditional, before_numbers)) = get_abbreviations(conventions) else {
        return next.is_some_and(char::is_lowercase) && word.chars().nth(4).is_none();
    };
    let is_listed_in =
        |list: &str| word.len() <= 7 && list.split_ascii_whitespace().any(|entry| entry == word);
    word == "etc"
        || next.is_some() && is_listed_in(unconditional)
        || next.is_some_and(|next| next.is_ascii_digit()) && is_listed_in(before_numbers)
}

/// As in `U.S`, `Ph.D` or `c.-à-d`.
fn is_dotted(word: &str) -> bool {
    word.contains('.')
        && word
            .split(['.', '-'])
            .all(|part| part.chars().nth(2).is_none() && part.chars().all(char::is_alphabetic))
}

/// Returns the abbreviations, and the words that are abbreviations only before a number.
fn get_abbreviations(conventions: Conventions) -> Option<(&'static str, &'static str)> {
    Some(match conventions {
        Conventions::English => (
            "Mr Mrs Ms Messrs Dr Prof Rev Hon Gen Col Maj Capt Lt Sgt Adm Gov Sen Rep Pres St Mt \
             Jr Sr Inc Ltd Co Corp Bros Dept Univ Ave Blvd Rd v vs cf al approx viz ibid",
            "No Nos no nos Art art Fig fig Vol vol Sec sec Ch ch para p pp ca Tel tel Jan Feb Mar \
             Apr Jun Jul Aug Sep Sept Oct Nov Dec",
        ),
        Conventions::French => (
            "MM Mme Mmes Mlle Mlles Me Mgr Dr Pr Prof St Ste Cie av apr bd boul cf Cf env ex ibid \
             p éd réf resp suiv janv févr juil oct nov déc",
            "art Art al chap fig Fig vol pp no No tél Tél par avr sept",
        ),
        Conventions::German => (
            "Dr Prof Hr Hrn Fr Dipl Ing St Str Nr Abs Abb Abt Anm Bd Bsp Co Jh Mio Mrd Tsd Tel Std \
             bzw bzgl ca evtl ggf inkl zzgl exkl sog usw usf vgl Vgl geb gest gem lt max mind z d \
             h u a o s v f ff Feb Aug Sept Okt Nov Dez",
            "Art Kap Tab Ziff Jan Apr",
        ),
        Conventions::Spanish => (
            "Sr Sra Srta Sres Sras Dr Dra Dña Prof Lic Ing Gral Excmo Excma Ilmo Ud Uds Vd Vds Sto \
             Sta Av Avda Cía Dpto EE UU aprox ej p cf admón",
            "art Art núm Núm pág págs pp cap fig vol tel Tel",
        ),
        Conventions::Eliding
        | Conventions::Japanese
        | Conventions::Chinese
        | Conventions::General => return None,
    })
}
