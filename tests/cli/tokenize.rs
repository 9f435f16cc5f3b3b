use crate::support::Sandbox;

#[test]
fn the_file_name_selects_the_language() {
    let sandbox = Sandbox::new();
    sandbox.write("text.fr", "L'eau, dit-il.\r\n\n50%");
    assert_eq!(sandbox.run(&["tokenize", "text.fr"]), "L' eau , dit -il .\n\n50 ￭%\n");
}

#[test]
fn detokenizing_restores_irregular_spacing() {
    let (sandbox, text) = (Sandbox::new(), "Řekl „ne“ ,ale ( snad) %s/%d …\nไป 2วัน นะ\n");
    let tokens = sandbox.pipe(&["tokenize", "--lang", "cs"], text);
    assert_eq!(sandbox.pipe(&["tokenize", "--lang", "cs", "--detokenize"], tokens), text);
}
