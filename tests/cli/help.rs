//! Help texts and shell completions.

use crate::support::Sandbox;

/// Checks the help of a command and of its subcommands.
fn assert_examples(sandbox: &Sandbox, command: &[&str]) {
    let help = sandbox.run(&[command, &["--help"]].concat());
    assert!(help.contains("Example"), "`polyseme {}` has no example", command.join(" "));
    let listing = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    for line in listing.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "))
    {
        let name = line.split_whitespace().next().unwrap();
        if name != "help" {
            assert_examples(sandbox, &[command, &[name]].concat());
        }
    }
}

#[test]
fn every_command_shows_an_example() {
    assert_examples(&Sandbox::new(), &[]);
}

#[test]
fn completions_list_the_flags() {
    assert!(Sandbox::new().run(&["completions", "bash"]).contains("--threads"));
}

#[test]
fn a_usage_error_exits_with_2() {
    Sandbox::new().command(&["completions"]).assert().code(2);
}
