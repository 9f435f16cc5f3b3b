//! Runs a script on a report in headless Chromium.

use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use assert_cmd::Command;
use serde_json::Value;

use crate::support::Sandbox;

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--virtual-time-budget=10000",
    "--dump-dom",
];

/// Opens `page` in a window of `width` pixels, runs `script` as the body of an async function, and
/// returns its result. An error in any script of the page fails the test.
pub fn evaluate_script(sandbox: &Sandbox, page: &str, width: u32, script: &str) -> Value {
    let error_handler =
        "<head><script>const errors = []; onerror = (text) => errors.push(text);</script>";
    let driver = format!(
        "<script>(async () => {{ {script} }})().catch((error) => errors.push(`${{error}}`)).then(
            (value) => document.documentElement.replaceChildren(
                'RESULT' + JSON.stringify({{ value, errors }}).replace(
                    /[<>&\\xa0]/g, (c) => '\\\\u00' + c.charCodeAt(0).toString(16))));</script>"
    );
    sandbox.write("driven.html", sandbox.read(page).replacen("<head>", error_handler, 1) + &driver);

    let mut chromium = Command::new("chromium");
    chromium.args(FLAGS).arg(format!("--window-size={width},900"));
    chromium.arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
    // Chromium refuses to start its sandbox as root.
    if sandbox.path("driven.html").metadata().unwrap().uid() == 0 {
        chromium.arg("--no-sandbox");
    }
    let run = chromium.arg(sandbox.path("driven.html")).timeout(Duration::from_secs(300)).unwrap();
    let page = String::from_utf8(run.stdout).unwrap();
    let (_, result) = page.split_once(">RESULT").expect("the script finishes");
    let mut result: Value = serde_json::from_str(result.split('<').next().unwrap()).unwrap();
    assert_eq!(result["errors"], Value::Array(Vec::new()));
    result["value"].take()
}
